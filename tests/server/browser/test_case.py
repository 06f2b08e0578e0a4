"""One case's page: steering it, and reading it when it is large or in trouble."""

import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.definitions import case_with, task, work
from tests.server import orders
from tests.server.browser.visits import button, enter, in_browser, poll
from tests.server.running import ADMIN, OPERATOR, VIEWER
from tests.server.scenery import SCREENS, fact, running_all, settled

pytestmark = in_browser

MAIL = case_with(
    task("send", '.contacts["a@x.org"].ok == true and .lines[0].sku == "B 7"'), name="mail"
)
WIDE = case_with(*(task(f"check{n}", ".go") for n in range(40)), work("last"), name="wide")
SEATS = case_with(task("vote", forEach=".seats", title="Vote"), name="seats")
VOTE = case_with(
    task("vote", forEach="[1, 2, 3]", inputMapping="{}", outcomes=["YES", "NO"], notBy=["vote"]),
    name="vote",
)


@pytest_asyncio.fixture(loop_scope="session")
async def server():
    async with running_all(definitions=[MAIL, WIDE, SEATS, VOTE]) as server:
        yield server


async def signal(page, path, value):
    if not await page.get_by_label("Path").is_visible():
        await page.get_by_text("Send a signal").click()
    await page.get_by_label("Path").fill(path)
    await page.get_by_label("Value").fill(value)
    await button(page, "Send").click()


async def test_one_vote_of_three_is_in_and_no_other_is_said_to_have_closed(page, server):
    case = await settled(server.hub, "vote")
    await enter(page, server, VIEWER, f"/cases/{case.id}")

    await button(page, "Yes").click()

    await expect(page.locator("#why")).to_contain_text("2 asking, 1 done")
    await expect(page.locator("#tasks article")).to_have_count(1)
    await expect(page.locator("#tasks")).to_contain_text("Your vote is in: Yes.")
    await expect(page.locator("main")).not_to_contain_text("closed")


@pytest.mark.parametrize("count", [1, 2], ids=["two clicks", "a double click"])
async def test_a_second_click_presses_no_button_that_has_come_under_the_pointer(
    page, server, count
):
    case, _ = await server.waiting_case()
    await page.clock.install()
    await enter(page, server, OPERATOR, f"/cases/{case.id}")
    box = await button(page, "Suspend").bounding_box()
    # The page takes the two clicks to be 300 ms apart, however slow this machine is.
    await page.clock.set_fixed_time(1000)
    await button(page, "Suspend").click()
    await expect(page.locator("#status")).to_have_text("Suspended")
    await page.clock.set_fixed_time(1000.3)
    await button(page, "Resume").evaluate(
        """(button, {x, y, width, height}) => Object.assign(button.style, {position: "fixed",
            left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px`})""",
        box,
    )

    await page.mouse.down(click_count=count)
    await page.mouse.up(click_count=count)

    await page.get_by_label("Comment").fill("Still suspended.")
    await button(page, "Post").click()
    await expect(page.locator(".comment")).to_have_text("Still suspended.")
    assert (await case.view()).status == "SUSPENDED"
    await button(page, "Resume").click()
    await expect(page.locator("#status")).to_have_text("Waiting")


async def test_cancelling_warns_of_sub_cases_and_then_says_who_did_it(page, server):
    case = await settled(server.hub, "order", orders.order(3))
    await enter(page, server, OPERATOR, f"/cases/{case.id}")
    await page.get_by_text("Cancel the case").click()
    await expect(page.get_by_text("It also cancels 3 sub-cases")).to_be_visible()

    await button(page, "Cancel it").click()

    await expect(page.locator("#why")).to_contain_text("This case was cancelled by olga.")
    await expect(page.locator("#timeline")).to_contain_text("Cancelled by olga")
    await expect(page.get_by_text("Say how it turned out")).to_have_count(0)


async def test_the_paths_in_why_can_be_signalled_and_text_needs_no_quotes(page, server):
    case = await settled(server.hub, "mail", {"lines": [{"n": 1}]})
    await enter(page, server, OPERATOR, f"/cases/{case.id}")
    paths = ['.contacts["a@x.org"].ok', ".lines[0].sku"]
    for path in paths:
        await expect(page.locator("#why")).to_contain_text(path)

    await signal(page, "contacts.a@x.org.ok", "true")
    await expect(page.get_by_role("alert")).to_contain_text(f"The case reads {paths[0]}")
    await signal(page, paths[1], '"B 7')
    await expect(page.get_by_role("alert")).to_contain_text("not JSON")
    await expect(page.get_by_role("alert")).not_to_contain_text("shell")
    await signal(page, paths[0], "true")
    await expect(page.get_by_label("Path")).to_be_hidden()
    await signal(page, paths[1], "B 7")

    await expect(page.locator("#status")).to_have_text("Waiting")
    working = {"contacts": {"a@x.org": {"ok": True}}, "lines": [{"n": 1, "sku": "B 7"}]}
    assert (await case.view()).working == working


async def test_a_case_whose_worker_no_process_offers_needs_attention(page, server):
    case = await settled(server.hub, "unserved")
    await enter(page, server, VIEWER, "/cases?attention=true")
    await expect(page.locator(f"#case-{case.id}")).to_contain_text("No worker")

    await page.get_by_role("link", name="unserved").click()

    await expect(page.locator("#attention")).to_contain_text('one that offers "translate"')
    await expect(page.locator("#status")).to_have_text("No worker Needs attention")
    await expect(page.locator("#why")).not_to_contain_text("working", ignore_case=True)


async def test_of_200_sub_cases_the_faulted_one_is_first_and_all_fit_a_phone(page, server):
    parent = await settled(server.hub, "order", orders.order(200, faulty=[171]))
    await page.set_viewport_size(SCREENS["phone"])
    await page.clock.install()
    await enter(page, server, OPERATOR, f"/cases/{parent.id}")
    rows = page.locator("#sub-cases tbody tr")
    keys = await rows.locator("a").all_text_contents()
    assert keys == ["sku-171", *(f"sku-{n}" for n in range(1, 201) if n != 171)]
    await expect(rows.first).to_contain_text("Shelf sku-171 is empty")
    assert await page.evaluate("document.body.scrollHeight") < 4 * SCREENS["phone"]["height"]

    [first] = await server.hub.summaries(parent=parent.id, search="sku-200")
    await server.hub.case(first.id).suspend()
    await page.clock.fast_forward(5000)

    await expect(rows.last).to_contain_text("Suspended")
    await page.get_by_role("link", name="sku-171").click()
    await expect(page.get_by_role("heading", name="0 × sku-171")).to_be_visible()


@pytest.mark.parametrize(
    ("name", "given", "live"),
    [("chain", orders.chain(22), "step23"), ("wide", {}, "last")],
    ids=["in a row", "side by side"],
)
async def test_a_case_of_40_bindings_opens_on_what_is_live(page, server, name, given, live):
    case = await settled(server.hub, name, given)
    await enter(page, server, VIEWER, f"/cases/{case.id}")
    await expect(page.locator(".standings li").first).to_contain_text(live)
    for screen in SCREENS.values():
        await page.set_viewport_size(screen)
        label = page.locator("#picture svg:visible .name").get_by_text(live, exact=True)
        await expect(label).to_be_in_viewport(ratio=1)
        assert (await label.bounding_box())["height"] >= 12
        assert (await page.locator("#picture").bounding_box())["height"] < 500

    await page.get_by_role("link", name="Show all").click()

    await expect(page.locator("#picture svg:visible .name").nth(39)).to_be_attached()


async def test_a_fan_out_of_200_tasks_shows_a_few_and_leads_to_the_rest(page, server):
    case = await settled(server.hub, "seats", {"seats": [{"n": n} for n in range(200)]})
    await page.set_viewport_size(SCREENS["phone"])
    await enter(page, server, VIEWER, f"/cases/{case.id}")
    assert await page.evaluate("document.body.scrollHeight") < 6 * SCREENS["phone"]["height"]
    await expect(page.get_by_role("link", name="All your tasks in this case")).to_be_visible()


async def test_a_revision_takes_the_right_solution_and_keeps_it_for_the_next(page, server):
    case = await server.paid_case()
    await enter(page, server, OPERATOR, f"/cases/{case.id}")
    solution = page.get_by_label("The right solution")
    await page.get_by_text("Say how it turned out").click()
    await expect(solution).to_have_accessible_description("The case's own is APPROVED.")
    await solution.fill("REJECTED")
    await button(page, "It was wrong").click()
    await expect(page.locator("#revision")).to_contain_text('The right solution is "REJECTED"')

    await page.get_by_text("Say how it turned out").click()
    await expect(solution).to_have_value("REJECTED")
    await page.get_by_label("Note").fill("A stolen card.")
    await button(page, "It was right").click()
    await expect(page.get_by_role("alert")).to_contain_text("its solution was not REJECTED")
    await button(page, "It was wrong").click()

    await expect(page.locator("#timeline")).to_contain_text("A stolen card.")
    assert (await case.outcome()).right_solution == "REJECTED"


async def test_a_hold_needs_a_reason_and_shows_on_the_sub_cases(page, server):
    case = await settled(server.hub, "order", orders.order(1))
    await enter(page, server, ADMIN, f"/cases/{case.id}")
    await page.get_by_text("Keep from erasure").click()
    await page.get_by_label("Reason").fill("  ")
    await button(page, "Hold").click()
    await expect(page.get_by_role("alert")).to_contain_text("reason is blank")

    await page.get_by_label("Reason").fill("An audit.")
    await button(page, "Hold").click()

    await expect(page.locator("#sub-cases tbody tr")).to_contain_text("Held")
    await page.get_by_role("link", name="sku-1").click()
    await expect(page.locator("#banners")).to_have_text("On hold with Order 7: An audit.")


async def test_a_recalled_memory_leads_to_its_entity_and_to_its_source(page, server):
    source = await server.paid_case(id=1)
    await server.hub.memory.store(fact("A chargeback.", case_id=source.id))
    case, _ = await server.waiting_case(id=2)
    await enter(page, server, VIEWER, f"/cases/{case.id}")
    memory = page.locator(".entry", has_text="A chargeback.")

    await memory.get_by_role("link", name="customer:c1").click()
    await expect(page.get_by_label("Entity")).to_have_value("customer:c1")
    await page.go_back()
    await memory.get_by_role("link", name=source.id[:8]).click()

    await expect(page.get_by_role("heading", name="Payment 1 of c1")).to_be_visible()


async def test_anyone_may_comment_and_a_draft_outlasts_the_comments_of_others(page, server):
    case, _ = await server.waiting_case()
    await enter(page, server, VIEWER, f"/cases/{case.id}?comments=1")
    await page.get_by_label("Comment").fill("Mine,\nin two lines.")
    await case.comment("Theirs.")
    await expect(page.get_by_text("Theirs.")).to_be_visible()
    await expect(page.get_by_label("Comment")).to_be_focused()

    await button(page, "Post").click()

    await expect(page.locator("#timeline .entry").first).to_contain_text("vic")
    await expect(page.get_by_label("Comment")).to_have_value("")
    assert [each.text for each in await case.comments()] == ["Theirs.", "Mine,\nin two lines."]


async def test_an_unsent_comment_waits_for_its_author_until_it_is_posted_or_erased(page, server):
    case = await server.paid_case(customer="Zorba")
    comment, here = page.get_by_label("Comment"), f"/cases/{case.id}"
    await enter(page, server, VIEWER, here)
    await comment.fill("Half a thought")

    await enter(page, server, OPERATOR, here)
    await expect(comment).to_have_value("")
    await enter(page, server, VIEWER, here)
    await expect(comment).to_have_value("Half a thought")
    await button(page, "Post").click()
    await expect(comment).to_have_value("")
    assert await page.evaluate("localStorage.length") == 0

    await comment.fill("The other half")
    assert await page.evaluate("localStorage.length") == 1
    await server.hub.erase_subject("customer:Zorba")
    await page.goto("/cases")
    await page.wait_for_function("() => localStorage.length === 0")


@pytest.mark.parametrize("place", ["/cases/{case}", "/tasks/{task}", "/tasks", "/cases"])
async def test_an_erased_customer_goes_from_an_open_page(page, server, place):
    case, asked = await server.waiting_case(customer="Zorba")
    await enter(page, server, ADMIN, place.format(case=case.id, task=asked.id))
    await expect(page.locator("main")).to_contain_text("Zorba")

    await server.hub.erase_subject("customer:Zorba")
    await poll(page)

    await expect(page.locator("html")).not_to_contain_text("Zorba")
    assert "Zorba" not in await page.title()
