"""What the browser tests do alike."""

from contextlib import asynccontextmanager

import pytest
from playwright.async_api import Error

from tests.services.chromium import closing_in_time

in_browser = pytest.mark.asyncio(loop_scope="session")

MARKUP = "\"'></textarea></title></script><img id=planted src=x onerror=planted=1>{{7*7}}"


@asynccontextmanager
async def watched_page(browser, url, **options):
    """A test fails if its page throws, breaks its own policy, or asks any other host."""
    page, faults = await browser.new_page(base_url=url, **options), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda asked: asked.url.startswith(url) or faults.append(asked.url))
    async with closing_in_time(page):
        yield page
    assert faults == []


async def enter(page, server, person, place):
    """The page shares its cookies with `request`, which spares loading the page to land on."""
    code = await server.tokens.create_link(person)
    await page.request.get(f"{server.url}/signin?code={code}", max_redirects=0)
    await page.goto(place)


async def poll(page):
    """What happens every few seconds, and when a person comes back to the tab."""
    try:
        await page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    except Error as error:
        # The page may have heard the news by itself, and be loading anew.
        if "context was destroyed" not in error.message:
            raise


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)
