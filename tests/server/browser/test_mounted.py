"""The pages under a path of a FastAPI application, for someone whom its cookie signs in."""

from playwright.async_api import expect

from tests.server.browser.visits import button, in_browser, watched_page
from tests.server.running import ANALYST, running
from tests.services.chromium import closing_in_time

pytestmark = in_browser


def mounted():
    def authenticate(request):
        return ANALYST if request.cookies.get("company") == "ana" else None

    return running(":memory:", mount="/back/office", authenticate=authenticate)


async def sign_in(page, server):
    await page.context.add_cookies([{"name": "company", "value": "ana", "url": server.url}])


async def test_an_analyst_answers_and_sees_the_case_finish(browser):
    # A request for anything outside the mount fails the test.
    async with mounted() as server, watched_page(browser, f"{server.url}/") as page:
        case, _ = await server.waiting_case()
        await page.goto("")
        await expect(page.get_by_role("heading", name="You are not signed in")).to_be_visible()
        await sign_in(page, server)
        await page.reload()
        await page.locator(f'a[href$="/cases/{case.id}"]').first.click()
        await expect(button(page, "Sign out")).to_have_count(0)

        async with page.expect_response(lambda response: "/stream" in response.url) as stream:
            await page.reload()
        await button(page, "Approved").click()

        await expect(page.locator("#status")).to_have_text("Completed")
        assert (await stream.value).ok
        assert (await case.view()).working["review"]["completedBy"] == "ana"


async def test_a_form_of_another_origin_answers_nothing_although_the_cookie_is_sent(browser):
    async with (
        mounted() as server,
        running(":memory:") as neighbour,
        closing_in_time(await browser.new_page()) as page,
    ):
        case, task = await server.waiting_case()
        await sign_in(page, server)
        action = f"{server.url}/tasks/{task.id}"
        form = f'<form method=post action="{action}"><button name=outcome value=APPROVED>Go'
        await page.route(
            f"{neighbour.url}/", lambda route: route.fulfill(body=form, content_type="text/html")
        )
        await page.goto(f"{neighbour.url}/")

        await button(page, "Go").click()

        await expect(page.locator("main")).to_contain_text("sent from another site")
        assert "review" not in (await case.view()).working
