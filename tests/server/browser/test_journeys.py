"""Whole errands, as people go through them."""

from playwright.async_api import expect

from casehub import Principal
from tests.server.browser.visits import button, enter, in_browser
from tests.server.payments import payment
from tests.server.running import ANALYST, OPERATOR

pytestmark = in_browser


async def test_an_analyst_finds_a_case_reads_why_answers_and_sees_it_finish(page, server):
    await server.paid_case(id=1)
    case, _ = await server.waiting_case(id=2)
    await page.goto(f"/signin?code={await server.tokens.create_link(ANALYST)}")
    assert page.url == f"{server.url}/tasks"
    await page.get_by_role("link", name="Cases").click()
    await page.get_by_role("link", name="Waiting").click()
    await page.get_by_role("link", name="Payment 2 of c1").click()
    await expect(page.locator("#why")).to_contain_text('waiting for an answer to "analyst"')
    await page.evaluate("window.neverReloaded = true")

    await page.get_by_label("Note").fill("A known customer")
    await button(page, "Approved").click()

    await expect(page.locator("#status")).to_have_text("Completed")
    await expect(page.locator("#timeline")).to_contain_text("pay completed by bank")
    await expect(page.locator(".across [data-state=reached]")).to_contain_text("paid")
    await expect(page.locator("[data-task]")).to_have_count(0)
    assert await page.evaluate("window.neverReloaded")
    assert (await case.view()).working["review"]["note"] == "A known customer"


async def test_a_change_from_elsewhere_shows_and_spares_what_is_being_typed(page, server):
    case, _ = await server.waiting_case()
    await enter(page, server, Principal("ada", roles={"admin"}), f"/cases/{case.id}")
    await page.get_by_label("Note").fill("Half a thought")
    await page.get_by_text("Send a signal").click()
    await page.get_by_label("Path").fill("half.a")

    await case.suspend()

    await expect(button(page, "Resume")).to_be_visible()
    await expect(page.get_by_label("Note")).to_have_value("Half a thought")
    await expect(page.get_by_label("Path")).to_have_value("half.a")
    await expect(page.get_by_label("Path")).to_be_focused()


async def test_the_second_click_of_a_double_click_answers_no_task(page, server):
    case, _ = await server.waiting_case()
    await enter(page, server, ANALYST, f"/cases/{case.id}")
    await button(page, "Approved").hover()
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)

    await button(page, "Rejected").click()

    await expect(page.locator("#status")).to_have_text("Failed")


async def test_the_keyboard_alone_signs_in_and_works_through_the_inbox(page, server):
    (first, _), _ = await server.waiting_case(id=1), await server.waiting_case(id=2)
    await page.goto("/tasks")
    await expect(page.get_by_label("Token")).to_be_focused()
    await page.keyboard.insert_text(await server.tokens.create(ANALYST))
    await page.keyboard.press("Enter")
    await page.wait_for_url("**/tasks")
    await expect(page.get_by_role("heading", name="Check payment 1")).to_be_visible()
    await page.wait_for_load_state()

    # Past the frame, the search, a link and Claim to the note, where Enter must choose no outcome.
    for key in (
        "Tab",
        "Enter",
        *["Tab"] * 3,
        "Tab",
        "Tab",
        "Tab",
        "x",
        "Enter",
        "Tab",
        "Tab",
        "Enter",
    ):
        await page.keyboard.press(key)
    await expect(page.get_by_role("link", name="Next task")).to_be_focused()
    await page.keyboard.press("Enter")

    await expect(page.get_by_role("heading", name="Check payment 2")).to_be_visible()
    review = (await first.view()).working["review"]
    assert (review["outcome"], review["note"]) == ("REJECTED", "x")


async def test_an_operator_mends_a_fault_from_the_page(page, server):
    case = await server.hub.start("fraud-check", payment(amount=-20))
    await case.settle()
    await enter(page, server, OPERATOR, f"/cases/{case.id}")
    await page.get_by_text("Send a signal").click()
    await page.get_by_label("Path").fill("payment.amount")
    await page.get_by_label("Value").fill("[20")
    await button(page, "Send").click()
    await expect(page.get_by_role("alert")).to_contain_text("not JSON")

    await page.get_by_label("Value").fill("20")
    await button(page, "Send").click()
    await expect(page.locator("#timeline")).to_contain_text("Signal from olga")
    await button(page, "Retry").click()

    await expect(page.locator("#status")).to_have_text("Waiting")


async def test_revoking_the_token_takes_an_open_page_back_to_signing_in(page, server):
    (case, _), token = await server.waiting_case(), await server.tokens.create(ANALYST)
    await page.goto(f"/cases/{case.id}")
    await page.get_by_label("Token").fill(token)
    await button(page, "Sign in").click()
    await expect(page.locator("#status")).to_have_text("Waiting")
    await page.wait_for_load_state()
    await server.revoke(token)
    await expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
