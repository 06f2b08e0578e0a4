"""A real Chromium, driven by Playwright. `CASEHUB_TEST_CHROMIUM` names one that is not on PATH."""

import asyncio
import os
import shutil
from contextlib import asynccontextmanager, suppress

from playwright.async_api import async_playwright

from tests.services.availability import unavailable

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


def find_chromium():
    chosen = os.environ.get("CASEHUB_TEST_CHROMIUM")
    names = [chosen] if chosen else _NAMES
    return next(filter(None, map(shutil.which, names)), None) or unavailable(
        f"No Chromium was found as {', '.join(names)}. Install one (apt-get install chromium), "
        "or name it in CASEHUB_TEST_CHROMIUM."
    )


@asynccontextmanager
async def chromium():
    path = find_chromium()
    async with async_playwright() as playwright:
        # No name resolves, so neither the browser nor a page reaches past this machine.
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = await playwright.chromium.launch(executable_path=path, args=[only_loopback])
        async with closing_in_time(browser):
            yield browser


@asynccontextmanager
async def closing_in_time(page_or_browser):
    """Closing may never return while a page is loading anew. What is left ends with Playwright."""
    try:
        yield page_or_browser
    finally:
        with suppress(TimeoutError):
            await asyncio.wait_for(page_or_browser.close(), 5)
