"""One Chromium serves every test in this folder, so they all run on the session's event loop.

Each file says so with `pytestmark = in_browser`.
"""

import pytest_asyncio
from playwright.async_api import expect

from tests.server.browser.visits import watched_page
from tests.server.running import running
from tests.services.chromium import chromium

expect.set_options(timeout=20_000)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser():
    async with chromium() as browser:
        yield browser


@pytest_asyncio.fixture(loop_scope="session")
async def server():
    async with running(":memory:") as server:
        yield server


@pytest_asyncio.fixture(loop_scope="session")
async def page(browser, server):
    async with watched_page(browser, server.url) as page:
        yield page
