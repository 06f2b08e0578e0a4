"""What the browser tests do alike."""

from contextlib import asynccontextmanager

import pytest

in_browser = pytest.mark.asyncio(loop_scope="session")

MARKUP = "\"'></textarea></title></script><img id=planted src=x onerror=planted=1>{{7*7}}"


@asynccontextmanager
async def watched_page(browser, url, **options):
    """A test fails if its page throws, breaks its own policy, or asks any other host."""
    page, faults = await browser.new_page(base_url=url, **options), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda asked: asked.url.startswith(url) or faults.append(asked.url))
    try:
        yield page
    finally:
        await page.close()
    assert faults == []


async def enter(page, server, person, place):
    await page.goto(f"/signin?code={await server.tokens.create_link(person)}")
    await page.goto(place)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)
