"""Finding cases, and acting on all that are found."""

import asyncio
from itertools import count

import pytest_asyncio
from playwright.async_api import expect

from casehub.hub import bulk
from tests.server import orders
from tests.server.browser.visits import button, enter, in_browser, watched_page
from tests.server.payments import payment
from tests.server.running import OPERATOR, VIEWER, running
from tests.server.scenery import running_all, settled

pytestmark = in_browser


@pytest_asyncio.fixture(loop_scope="session")
async def server():
    async with running_all() as server:
        yield server


def listed(page):
    return page.locator("tbody .whole-row")


async def test_a_payment_is_found_by_its_label_and_narrowed_by_a_field(page, server):
    for id, customer, amount in [("p120", "ann", 50), ("p123", "ann", 500), ("p9", "bo", 500)]:
        await server.waiting_case(id=id, customer=customer, amount=amount)
    await enter(page, server, VIEWER, "/cases")
    await page.get_by_label("Search cases").fill(" P12 ")
    await page.keyboard.press("Enter")
    await expect(listed(page)).to_have_text(["Payment p123 of ann", "Payment p120 of ann"])

    await page.get_by_text("Filters").click()
    await page.get_by_label("Where", exact=True).fill("amuont>100")
    await button(page, "Apply").click()
    await expect(page.get_by_role("alert")).to_contain_text("The fields are amount and country")
    await page.get_by_label("Where", exact=True).fill("amount>100")
    await button(page, "Apply").click()

    await expect(listed(page)).to_have_text(["Payment p123 of ann"])
    await expect(page.get_by_role("link", name="Cancel…")).to_have_count(0)
    await page.get_by_role("link", name="Remove the filter Where").click()
    await expect(listed(page)).to_have_count(2)


async def test_thirty_faults_of_one_cause_are_retried_in_three_clicks(page, server):
    hub = server.hub
    await settled(hub, "order", orders.order(30, faulty=range(1, 31)))
    other = await settled(hub, "fraud-check", payment(amount=-1))
    lines = [hub.case(row.id) for row in await hub.summaries(definition="line")]
    for line in lines:
        await line.signal("quantity", 1)
    await enter(page, server, OPERATOR, "/cases")

    await page.get_by_role("link", name="Needs attention").click()
    await expect(page.locator("#causes strong")).to_have_text(["30", "1"])
    await page.locator("#causes").get_by_role("link", name="Retry…").first.click()
    await button(page, "Retry 30 cases").click()

    await expect(page.get_by_role("heading", name="Retried 30 cases")).to_be_visible()
    await expect(page.get_by_role("progressbar")).to_have_count(0)
    for line in lines:
        await line.settle()
    assert [row.id for row in await hub.summaries(attention=True)] == [other.id]


async def test_resuming_many_cases_shows_how_far_it_is_while_it_runs(browser, monkeypatch):
    monkeypatch.setattr(bulk, "_AT_ONCE", 2)
    asked, seen = count(1), asyncio.Event()

    async def authenticate(request):
        # An act asks as it begins, and again after each step that it has told of.
        if request.method == "POST" and next(asked) == 3:
            await seen.wait()
        return OPERATOR

    async with (
        running(":memory:", authenticate=authenticate) as server,
        watched_page(browser, server.url) as page,
    ):
        for _ in range(3):
            case, _ = await server.waiting_case()
            await case.suspend()
        await page.goto("/cases?status=SUSPENDED")
        await page.get_by_role("link", name="Resume…").click()
        await button(page, "Resume 3 cases").click()

        await expect(page.get_by_role("progressbar")).to_have_attribute("value", "2")
        await expect(page.get_by_text("2 of 3.")).to_be_visible()
        await expect(page.get_by_text("0 of 3.")).to_be_hidden()
        seen.set()

        await expect(page.get_by_role("heading", name="Resumed 3 cases")).to_be_visible()
        assert await server.hub.count(status="WAITING") == 3


async def test_an_act_spares_a_case_that_started_after_the_dry_run(page, server):
    seen, _ = await server.waiting_case()
    await enter(page, server, OPERATOR, "/cases?status=WAITING")
    await page.get_by_role("link", name="Cancel…").click()
    await expect(page.get_by_text("It cannot be undone.")).to_be_visible()
    later, _ = await server.waiting_case()

    await button(page, "Cancel 1 case").click()

    await expect(page.get_by_role("heading", name="Cancelled 1 case")).to_be_visible()
    assert [(await each.view()).status for each in (seen, later)] == ["CANCELLED", "WAITING"]
