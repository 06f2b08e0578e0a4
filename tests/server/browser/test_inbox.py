"""The inbox: what is most urgent, whose it is, and working through it."""

import asyncio
from datetime import timedelta

import pytest
import pytest_asyncio
from playwright.async_api import expect

from casehub import Principal
from casehub.testing import ManualClock
from tests.definitions import case_with, task
from tests.server.browser.visits import button, enter, in_browser, watched_page
from tests.server.running import VIEWER, running
from tests.server.scenery import SCREENS

pytestmark = in_browser

BEN = Principal("ben")


def refunds(name, expires):
    asking = task(
        "check",
        title="Check #{n}",
        outcomes=["APPROVED", "REJECTED"],
        priority=".priority // 0",
        expiresIn=expires,
    )
    return case_with(asking, name=name, label="Refund for #{customer}")


@pytest.fixture
def clock():
    return ManualClock()


@pytest_asyncio.fixture(loop_scope="session")
async def server(clock):
    definitions = [refunds("refund", "P7D"), refunds("hurried", "PT1H")]
    async with running(":memory:", definitions=definitions, clock=clock) as server:
        yield server


async def start(server, n, name="refund", **more):
    case = await server.hub.start(name, {"n": n, "customer": f"c{n}", **more})
    [opened] = await server.hub.tasks(case_id=case.id)
    return opened


def queue(page):
    return page.locator(".queue .whole-row")


async def test_the_most_urgent_task_is_first_and_a_search_finds_any(page, server, clock):
    await start(server, 1)
    await start(server, 2, priority=5)
    await start(server, 3, "hurried")
    await clock.advance(timedelta(hours=2))
    await enter(page, server, VIEWER, "/")
    await expect(queue(page)).to_have_text(["Check 3", "Check 2", "Check 1"])
    await expect(page.locator(".queue li").first).to_contain_text("Overdue")
    await expect(page.get_by_text("Priority 5", exact=True)).to_be_visible()

    await page.get_by_label("Order").select_option("Oldest")
    await button(page, "Show").click()
    await expect(queue(page)).to_have_text(["Check 1", "Check 2", "Check 3"])
    await page.get_by_label("Search tasks").fill("c2")
    await page.keyboard.press("Enter")

    await expect(queue(page)).to_have_text(["Check 2"])
    await expect(page.locator(".queue li")).to_contain_text("Refund for c2")


async def test_tasks_are_listed_by_who_has_them(page, server):
    mine, bens, _ = [await start(server, n) for n in (1, 2, 3)]
    await server.hub.acting_as(VIEWER).claim_task(mine.id)
    await server.hub.acting_as(BEN).claim_task(bens.id)
    await enter(page, server, VIEWER, "/tasks")
    for tab, numbers in [
        ("Yours", [1]),
        ("Free", [3]),
        ("For you", [1, 3]),
        ("Taken", [1, 2]),
        ("With ben", [2]),
    ]:
        await page.get_by_role("link", name=tab, exact=True).click()
        await expect(queue(page)).to_have_text([f"Check {n}" for n in numbers])


@pytest.mark.parametrize("scripts", [True, False], ids=["with scripts", "without"])
async def test_an_answer_on_page_5_stays_there_with_no_button_under_the_pointer(
    browser, server, scripts
):
    await asyncio.gather(*(start(server, n, priority=-n) for n in range(1, 106)))
    async with watched_page(browser, server.url, java_script_enabled=scripts) as page:
        await enter(page, server, VIEWER, "/tasks")
        for first in (26, 51, 76, 101):
            await page.get_by_role("link", name="Next page").click()
            await expect(queue(page).first).to_have_text(f"Check {first}")
        await page.get_by_role("link", name="Check 103").click()
        await expect(page.get_by_role("heading", name="Check 103")).to_be_visible()
        colour = "button => getComputedStyle(button).backgroundColor"
        approve, reject = button(page, "Approved"), button(page, "Rejected")
        assert await approve.evaluate(colour) != await reject.evaluate(colour)

        await approve.click()

        await expect(page.get_by_text("Your answer is in")).to_be_visible()
        await expect(page.locator(".open button")).to_have_count(0)
        await expect(queue(page)).to_have_text([f"Check {n}" for n in (101, 102, 104, 105)])
        await page.get_by_role("link", name="Next task").click()
        await expect(page.get_by_role("heading", name="Check 104")).to_be_visible()
        await expect(queue(page).first).to_have_text("Check 101")


async def test_a_phone_shows_the_list_and_then_one_task(page, server):
    await start(server, 1)
    await page.set_viewport_size(SCREENS["phone"])
    await enter(page, server, VIEWER, "/tasks")
    await expect(button(page, "Approved")).to_be_hidden()

    await queue(page).click()

    await expect(button(page, "Approved")).to_be_in_viewport()
    await page.get_by_role("link", name="All tasks").click()
    await expect(queue(page)).to_be_visible()
