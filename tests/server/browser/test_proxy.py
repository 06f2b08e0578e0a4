"""The pages as they are deployed: two servers on one PostgreSQL, one behind nginx with TLS."""

import asyncio
import re
import ssl
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from subprocess import PIPE

import httpx
from playwright.async_api import expect

from tests.server import payments
from tests.server.browser.visits import button, in_browser, watched_page
from tests.server.running import ANALYST, running
from tests.services.nginx import Nginx

pytestmark = in_browser

GUIDE = Path(__file__).parents[3] / "docs/how-to/serve.md"


@asynccontextmanager
async def serving(db):
    """`casehub serve` in a process of its own. Gives its address."""
    command = Path(sys.executable).with_name("casehub"), "serve", payments.DEFINITION
    process = await asyncio.create_subprocess_exec(*command, "--db", db, "--port", "0", stdout=PIPE)
    try:
        yield (await process.stdout.readline()).decode().partition("/signin")[0]
    finally:
        process.terminate()
        await process.wait()


def as_the_guide_says(upstream):
    [locations] = re.findall(r"```nginx\n(.*?)```", GUIDE.read_text(), re.DOTALL)
    return Nginx(locations.replace("http://127.0.0.1:8000", upstream))


async def test_pages_stay_live_through_the_proxy_until_the_other_server_revokes(
    browser, postgres_url
):
    async with running(postgres_url) as other, serving(postgres_url) as upstream:
        (case, _), token = await other.waiting_case(), await other.tokens.create(ANALYST)
        with as_the_guide_says(upstream) as proxy:
            async with watched_page(browser, proxy.url, ignore_https_errors=True) as page:
                # With no polling, only the stream can bring news.
                await page.add_init_script("window.setInterval = () => 0")
                await page.goto(f"/cases/{case.id}")
                await page.get_by_label("Token").fill(token)
                await button(page, "Sign in").click()
                await expect(page.locator("#status")).to_have_text("Waiting")
                assert [each["secure"] for each in await page.context.cookies()] == [True]

                await case.comment("From the other server.")
                await expect(page.locator(".comment")).to_have_text("From the other server.")
                await page.get_by_label("Comment").fill("Through the proxy.")
                await button(page, "Post").click()
                await expect(page.locator(".comment").first).to_have_text("Through the proxy.")
                assert await statuses(token, proxy, other) == [200, 200]

                await other.revoke(token)

                await expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
                assert await statuses(token, proxy, other) == [401, 401]


async def statuses(token, proxy, other):
    trust = ssl.create_default_context(cafile=proxy.certificate)
    headers = {"Authorization": f"Bearer {token}"}
    async with httpx.AsyncClient(verify=trust, trust_env=False, headers=headers) as client:
        return [(await client.get(f"{each.url}/api/v1/me")).status_code for each in (proxy, other)]
