"""One task's card, and the form that starts a case."""

import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import pytest
from playwright.async_api import expect

from casehub import Principal
from casehub.forms import fill
from tests.definitions import case_with, task
from tests.forms.models import filled_in
from tests.server.browser.visits import MARKUP, button, enter, in_browser, poll, watched_page
from tests.server.claims import ASSESSMENT, Assessment, claim, claim_case
from tests.server.running import ANALYST, OPERATOR, STRANGER, running

pytestmark = in_browser

COLLEAGUE = Principal("bob", groups={"analysts"})
PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}


@dataclass
class Desk:
    page: Any
    server: Any
    case: Any
    task: Any

    def field(self, label):
        return self.page.get_by_label(label).first

    async def told(self):
        await expect(self.page.get_by_text("Your answer is in")).to_be_visible()
        return (await self.case.view()).working["assess"]

    async def stored(self):
        return await self.page.evaluate("JSON.stringify([localStorage, sessionStorage])")

    async def sign_in(self, person):
        token = await self.server.tokens.create(person)
        await self.page.get_by_label("Token").fill(token)
        await button(self.page, "Sign in").click()
        await expect(self.field("Note")).to_be_visible()
        await self.page.wait_for_load_state()
        return token


@asynccontextmanager
async def desk(browser, definition=None, *, person=ANALYST, place="/tasks/{task}", **options):
    async with (
        running(":memory:", definitions=[definition or claim_case()]) as server,
        watched_page(browser, server.url, **options) as page,
    ):
        case = await server.hub.start("claim", claim(by="ana"))
        [opened] = await server.hub.tasks(case_id=case.id)
        place = place.format(task=opened.id, case=case.id)
        if person:
            code = await server.tokens.create_link(person)
            await page.request.get(f"/signin?code={code}", max_redirects=0)
        await page.goto(place)
        yield Desk(page, server, case, opened)


async def test_a_nested_model_is_filled_in_without_json_and_read_back(browser):
    async with desk(browser, timezone_id="Asia/Tokyo") as at:
        page = at.page
        await at.field("Cause").select_option("water damage")
        await at.field("Amount").fill("2,190.50")
        await at.field("Seen At").fill("2026-01-31T09:00")
        await button(page, "Add line").click()
        await expect(at.field("Article")).to_be_focused()
        await page.keyboard.type("AB-123")
        await at.field("Price").fill("19,99")
        await at.field("Kind").select_option("Voucher")
        await at.field("Valid Until").fill("2026-06-30")
        await button(page, "Add entry").click()
        await at.field("Name").fill("damp")
        await at.field("Value").fill("-3")
        await button(page, "Accepted").click()

        assert Assessment(**await at.told()) == Assessment(
            cause="water damage",
            amount=2190.5,
            seen_at="2026-01-31T09:00+09:00",
            lines=[{"sku": "AB-123", "price": "19.99"}],
            payout={"by": "voucher", "valid_until": "2026-06-30"},
            readings={"damp": -3},
        )
        await expect(page.locator("[data-receipt]")).to_contain_text("Amount2\u202f190.5")


@pytest.mark.parametrize("seed", [3, 14])
async def test_a_random_model_comes_back_equal_through_the_browser(browser, seed):
    """The browser is handed what was typed as a draft, so every text passes through its control."""
    model, value, typed = filled_in(seed, fill)
    definition = claim_case({**model.model_json_schema(), "type": "object"}, outcomes=[])
    async with desk(browser, definition) as at:
        keep = """async (fields) => {
            const drafts = await import(new URL("drafts.js", document.scripts[0].src));
            drafts.keepDraft(document.querySelector("[data-form]").dataset, fields);
        }"""
        await at.page.evaluate(keep, typed)
        await at.page.reload()
        await expect(at.page.get_by_text("What you typed earlier is back")).to_be_visible()
        await button(at.page, "Complete").click()
        assert model.model_validate_json(json.dumps(await at.told())) == value


async def test_every_mistake_is_told_at_its_field_and_the_first_has_the_focus(browser):
    async with desk(browser, **PHONE) as at:
        await at.field("Cause").select_option("Fire")
        await at.field("Amount").fill("0")
        await button(at.page, "Add line").click()
        await at.field("Article").fill("sofa")

        await button(at.page, "Accepted").click()

        await expect(at.field("Amount")).to_be_focused()
        await expect(at.field("Amount")).to_be_in_viewport()
        for label, problem in [
            ("Amount", "What to pay, in euros. Enter more than 0."),
            ("Article", "Write it like AA-000."),
            ("Price", "Fill this in."),
            ("Reason", ""),
        ]:
            await expect(at.field(label)).to_have_accessible_description(problem)
        assert await at.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        await at.field("Article").fill("AB-123")
        await expect(at.field("Article")).to_have_accessible_description("")


async def test_a_phone_whose_keypad_has_no_minus_can_enter_a_negative_number(browser):
    form = {"properties": {"change": {"type": "number"}}, "type": "object"}
    async with desk(browser, claim_case(form), **PHONE) as at:
        await at.field("Change").fill("2,5")
        await button(at.page, "Change the sign").tap()
        await button(at.page, "Accepted").tap()
        assert (await at.told())["change"] == -2.5


async def test_a_number_that_can_be_read_in_two_ways_is_asked_about_and_read_back(browser):
    async with desk(browser) as at:
        await expect(at.field("Amount")).to_have_attribute("inputmode", "decimal")
        await at.field("Cause").select_option("Fire")
        await at.field("Amount").fill("7.190")
        await expect(at.page.get_by_text("Do you mean 7\u202f190 or 7.19?")).to_be_visible()
        await button(at.page, "Accepted").click()
        await expect(at.page.get_by_text("Nothing was sent")).to_be_visible()

        await button(at.page, "7\u202f190").click()

        await expect(at.page.get_by_text("= 7\u202f190")).to_be_visible()
        await button(at.page, "Accepted").press("Enter")
        assert (await at.told())["amount"] == 7190


async def test_a_date_that_is_half_typed_does_not_pass_for_a_blank(browser):
    form = {"properties": {"day": {"type": "string", "format": "date"}}, "type": "object"}
    async with desk(browser, claim_case(form)) as at:
        await at.field("Day").press_sequentially("12")
        await button(at.page, "Accepted").click()
        await expect(at.field("Day")).to_be_focused()
        await at.field("Day").fill("2026-12-01")
        await button(at.page, "Accepted").click()
        assert (await at.told())["day"] == "2026-12-01"


async def test_a_field_named_outcome_is_kept(browser):
    form = {"properties": {"outcome": {"type": "string"}}, "type": "object"}
    async with desk(browser, claim_case(form, outcomes=[])) as at:
        await at.field("Outcome").fill("Repaired on site")
        await button(at.page, "Complete").click()
        assert (await at.told())["outcome"] == "Repaired on site"


@pytest.mark.parametrize("place", ["/tasks/{task}", "/cases/{case}"])
async def test_changed_evidence_is_told_at_once_and_the_new_task_has_the_text(browser, place):
    async with desk(browser, place=place) as at:
        page = at.page
        await at.field("Reason").fill("Not covered")

        await at.case.signal("claim.estimate", 9000)

        await expect(page.get_by_text("This task has changed.")).to_be_in_viewport()
        await expect(page.locator("[data-was='was 2400']")).to_have_text("9000")
        await expect(button(page, "Denied")).to_be_disabled()
        await page.keyboard.type(", at all")
        await button(page, "I have seen the change").click()
        await expect(page.locator("[data-task]")).to_have_count(1)
        await button(page, "Denied").click()
        assert (await at.told())["reason"] == "Not covered, at all"
        assert "Not covered" not in await at.stored()


async def test_an_answer_that_crosses_a_change_on_its_way_goes_to_no_task(browser):
    async with desk(browser) as at:

        async def change_first(route):
            await at.case.signal("claim.estimate", 9000)
            await route.continue_()

        await at.page.route(f"**/tasks/{at.task.id}", change_first)
        await at.field("Reason").fill("Not covered")
        await button(at.page, "Denied").click()

        await expect(at.page.get_by_text("This task has changed.")).to_be_visible()
        await expect(at.field("Reason")).to_have_value("Not covered")
        assert "assess" not in (await at.case.view()).working


async def test_a_draft_outlasts_a_reload_a_link_and_a_change_of_its_task(browser):
    async with desk(browser) as at:
        await button(at.page, "Add line").click()
        await at.field("Article").fill("AB-1")

        await at.page.reload()
        await expect(at.field("Article")).to_have_value("AB-1")
        await at.page.get_by_role("link", name="Memory").click()
        await at.case.signal("claim.estimate", 9000)
        await at.page.go_back()

        await expect(at.field("Article")).to_have_value("AB-1")
        await expect(at.page.get_by_text("This task has changed.")).to_be_visible()
        await button(at.page, "Discard it").click()
        await expect(at.page.get_by_label("Article")).to_have_count(0)
        assert "AB-1" not in await at.stored()


async def test_what_is_typed_before_the_script_has_loaded_is_a_draft_too(browser):
    async with desk(browser, place="/healthz") as at:
        held = asyncio.Future()
        await at.page.route("**/forms.js", lambda route: held.set_result(route))
        await at.page.goto("/tasks", wait_until="commit")
        await at.field("Note").fill("Quick off the mark")
        await (await held).continue_()
        await at.page.wait_for_function("() => localStorage.length")
        assert "Quick off the mark" in await at.stored()


async def test_a_draft_outlasts_the_session_for_its_author_only(browser):
    async with desk(browser, person=None) as at:
        token = await at.sign_in(ANALYST)
        await at.field("Note").fill("Ana's doubts")

        await at.server.revoke(token)
        token = await at.sign_in(COLLEAGUE)
        await button(at.page, "Add line").click()
        await expect(at.field("Article")).to_be_visible()
        await expect(at.field("Note")).to_have_value("")
        await at.server.revoke(token)
        await at.page.reload()
        await at.sign_in(ANALYST)

        await expect(at.field("Note")).to_have_value("Ana's doubts")
        at.page.once("dialog", lambda dialog: dialog.accept())
        await button(at.page, "Sign out").click()
        await expect(at.page.get_by_label("Token")).to_be_visible()
        assert "doubts" not in await at.stored()


@pytest.mark.parametrize("place", ["/tasks/{task}", "/cases/{case}"])
async def test_an_erasure_takes_a_draft_from_the_open_page_and_from_storage(browser, place):
    async with desk(browser, place=place) as at:
        await at.field("Note").fill("Lives at number 12")
        assert "number 12" in await at.stored()

        await at.server.hub.erase_subject("customer:c1")

        await expect(at.page.locator("[data-task], textarea")).to_have_count(0)
        await expect(at.page.locator("main")).not_to_contain_text("2400")
        assert "number 12" not in await at.stored()


async def test_any_page_drops_the_draft_of_a_case_that_was_erased_meanwhile(browser):
    async with desk(browser) as at:
        await at.field("Note").fill("Lives at number 12")
        await at.page.goto("about:blank")
        await at.server.hub.erase_subject("customer:c1")
        async with at.page.expect_response("**/drafts/cases?*"):
            await at.page.goto("/trust")
        await at.page.wait_for_function("() => localStorage.length === 0")


@pytest.mark.parametrize(
    "person", [Principal("vic"), ANALYST], ids=["of another group", "excluded"]
)
async def test_a_task_that_is_not_yours_has_no_buttons_and_says_why(browser, person):
    async with desk(browser, claim_case(excludeUsers=".claim.by"), person=person) as at:
        card = at.page.locator("[data-task]")
        refusal = (await at.server.hub.acting_as(person).task(at.task.id)).refusal
        await expect(card).to_contain_text(refusal)
        assert ".claim" not in refusal
        await expect(card.get_by_role("button")).to_have_count(0)
        await expect(card.get_by_role("textbox")).to_have_count(0)


async def test_a_task_is_claimed_released_and_assigned_without_losing_its_text(browser):
    async with desk(browser) as at:
        page, hub = at.page, at.server.hub
        await at.field("Note").fill("For Bob to finish")
        for name, assignee in [("Claim", "ana"), ("Release", None), ("Claim", "ana")]:
            await button(page, name).press("Enter")
            await expect(button(page, name)).to_have_count(0)
            assert (await hub.task(at.task.id)).assignee == assignee

        await page.get_by_text("Assign…").click()
        await at.field("Assign to").fill("bob")
        await page.reload()
        await expect(at.field("Assign to")).to_have_value("bob")
        await at.field("Assign to").press("Enter")

        await expect(page.locator(".holder")).to_contain_text("bob has this task.")
        await expect(button(page, "Accepted")).to_have_count(0)
        await expect(at.field("Note")).to_have_value("For Bob to finish")


async def test_a_name_in_the_assign_box_leaves_no_draft_once_it_has_the_task(browser):
    async with desk(browser, person=OPERATOR) as at:
        await at.page.get_by_text("Assign…").click()
        await at.field("Assign to").fill("bob")
        assert "bob" in await at.stored()
        await button(at.page, "Assign").click()
        await expect(at.page.locator(".holder")).to_contain_text("bob has this task.")
        assert await at.page.evaluate("localStorage.length") == 0


async def test_a_task_that_a_colleague_answers_says_so_and_keeps_the_text_in_sight(browser):
    async with desk(browser, place="/cases/{case}") as at:
        await at.field("Note").fill("Half a thought")
        bob = at.server.hub.acting_as(COLLEAGUE)
        await bob.complete_task(at.task.id, "DENIED", data={"reason": "Late"})
        await expect(at.page.locator("[data-news]")).to_contain_text("bob")
        await expect(button(at.page, "Accepted")).to_be_disabled()
        await expect(at.field("Note")).to_have_value("Half a thought")


async def test_an_operator_starts_a_case_from_its_input_schema(browser):
    starting = case_with(task("ask"), name="survey", input=ASSESSMENT)
    async with (
        running(":memory:", definitions=[starting]) as server,
        watched_page(browser, server.url) as page,
    ):
        await enter(page, server, OPERATOR, "/start")
        await page.get_by_role("link", name="survey").click()
        await page.get_by_label("Amount").fill("12,5")
        await page.reload()
        await expect(page.get_by_label("Amount")).to_have_value("12,5")
        await button(page, "Start the case").click()
        await expect(page.get_by_label("Cause")).to_be_focused()
        await page.get_by_label("Cause").select_option("n/a")
        await button(page, "Start the case").click()

        await page.wait_for_url("**/cases/*")
        [view] = await server.hub.cases()
        assert Assessment(**view.working) == Assessment(cause="n/a", amount=12.5)
        assert await page.evaluate("sessionStorage.length") == 0


async def test_any_erasure_empties_a_start_form_that_is_open_or_is_come_back_to(page, server):
    start, key = "/start?definition=fraud-check", page.get_by_label("Start key")
    holds = "name => (JSON.stringify(sessionStorage) + document.body.innerHTML).includes(name)"
    await enter(page, server, OPERATOR, start)
    await button(page, "Add entry").click()
    await page.get_by_label("Name").fill("Zorba")
    await key.fill("for Zorba")
    await server.hub.acting_as(STRANGER).erase_subject("customer:Zorba")
    await page.reload()
    await expect(key).to_have_value("for Zorba")

    await server.hub.erase_subject("customer:Zorba")
    await poll(page)

    await expect(page.get_by_role("alert")).to_contain_text("This form has been emptied")
    await expect(key).to_have_value("")
    assert not await page.evaluate(holds, "Zorba")

    await key.fill("for Yannis")
    await page.goto("/healthz")
    assert await page.evaluate(holds, "Yannis")
    await server.hub.erase_subject("customer:Yannis")
    await page.goto("/trust")
    await page.wait_for_function("() => sessionStorage.length === 0")


async def test_markup_stays_text_in_a_form_its_draft_and_its_receipt(browser):
    described = {"title": MARKUP, "description": MARKUP}
    properties = {
        MARKUP: {"type": "string", **described},
        "choice": {"enum": [MARKUP], "default": "none"},
        "code": {"type": "string", "pattern": "<", "examples": [MARKUP]},
        "rows": {"type": "array", "items": {"type": "string", **described}, "default": [MARKUP]},
    }
    definition = claim_case({"type": "object", "properties": properties}, outcomes=[MARKUP])
    async with desk(browser, definition) as at:
        page = at.page
        await page.locator("textarea").first.fill(MARKUP)
        await at.field("Choice").select_option(index=1)
        await at.field("Code").fill("x")
        await button(page, MARKUP).click()
        await expect(page.locator(".problem")).to_have_text(f"Write it like {MARKUP}.")
        await at.field("Code").fill(MARKUP)
        await page.reload()
        await expect(at.field("Code")).to_have_value(MARKUP)
        await button(page, MARKUP).click()

        told = await at.told()
        assert [told[key] for key in properties] == [MARKUP, MARKUP, MARKUP, [MARKUP]]
        assert await page.locator("#planted").count() == 0
