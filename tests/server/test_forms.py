"""Tasks' forms and the start form, as a browser without scripts sends them."""

import html
import re

import pytest

from tests.definitions import case_with, task
from tests.server.running import ANALYST, OPERATOR, VIEWER, running

CLAIM = {
    "type": "object",
    "required": ["amount"],
    "properties": {
        "amount": {"type": "integer", "minimum": 1},
        "isUrgent": {"type": "boolean"},
        "grade": {"enum": [1, "1", None]},
        "note": {"type": "string"},
        "tags": {"type": "array", "items": {"type": "string"}},
    },
}


class Visit:
    def __init__(self, client, page):
        self.client, self.page = client, page

    def _found(self, pattern):
        return [tuple(map(html.unescape, each)) for each in re.findall(pattern, self.page.text)]

    async def press(self, label, **written):
        """Send the hidden fields, and what is `written` under labels."""
        names = self._found(r'<label for="\w+-([^"]+)"[^>]*>([^<]+)')
        by_label = {text.strip().replace(" ", "_"): name for name, text in names}
        fields = dict(self._found(r'type="hidden" name="([^"]+)" value="([^"]*)"'))
        fields |= {by_label[each]: text for each, text in written.items()}
        [(_, attributes)] = self._found(rf"<(button)([^>]*)>{label}<")
        fields |= dict(re.findall(r'name="(\w+)" value="([^"]*)"', attributes))
        [(action, _)] = self._found(r'<form method="post" action="([^"]+)"( novalidate)')
        self.page = await self.client.post(action, data=fields)
        return self.page


async def visit(server, person, place):
    client = await server.client_of(person)
    return Visit(client, await client.get(place))


async def answer(form, button, outcomes=("YES", "NO"), **written):
    """The last page, and what the case was told."""
    asking = case_with(task("ask", outcomes=outcomes, form=form))
    async with running(":memory:", definitions=[asking]) as server:
        case = await server.hub.start("case")
        page = await (await visit(server, VIEWER, "/tasks")).press(button, **written)
        return page, (await case.view()).working.get("ask")


async def test_what_is_typed_arrives_exactly_and_as_the_type_that_the_form_asks_for():
    written = {"Amount": str(2**64 + 1), "Is_urgent": "false", "Grade": '"1"', "Note": " 12\r\né "}
    _, told = await answer(CLAIM, "Yes", **written)
    assert told == {
        "amount": 2**64 + 1,
        "isUrgent": False,
        "grade": "1",
        "note": " 12\né ",
        "outcome": "YES",
        "completedBy": "vic",
    }


@pytest.mark.parametrize(
    ("amount", "cause"), [("", "Fill this in."), ("0", "Enter 1 or more."), ("1.5", "whole number")]
)
async def test_a_refused_answer_says_why_and_keeps_what_was_typed(amount, cause):
    page, told = await answer(CLAIM, "Yes", Amount=amount, Note="A long thought.")
    assert (page.status_code, told) == (422, None)
    assert cause in page.text and "A long thought.</textarea>" in page.text


async def test_adding_a_row_answers_nothing_and_keeps_what_was_typed():
    page, told = await answer(CLAIM, "Add item", Note="A long thought.")
    assert (page.status_code, told) == (200, None)
    assert "Item 1" in page.text and "A long thought.</textarea>" in page.text


async def test_each_outcome_asks_for_its_own_fields():
    form = {"NO": {"type": "object", "required": ["reason"]}}
    assert (await answer(form, "Yes", Reason="Unsure"))[1] == {
        "outcome": "YES",
        "completedBy": "vic",
    }
    assert (await answer(form, "No"))[1] is None
    assert (await answer(form, "No", Reason="Too dear"))[1]["reason"] == "Too dear"


async def test_what_only_the_hub_can_refuse_is_shown_with_what_was_typed():
    form = {**CLAIM, "unevaluatedProperties": False, "propertyNames": {"maxLength": 4}}
    page, told = await answer(form, "Yes", Amount="1", Note="A long thought.")
    assert (page.status_code, told) == (422, None)
    assert "does not fit the form" in page.text and "A long thought.</textarea>" in page.text


async def test_a_form_answers_the_task_that_took_its_place_only_once_that_has_been_seen(server):
    case, _ = await server.waiting_case()
    ana = await visit(server, ANALYST, "/tasks")
    await case.signal("payment.amount", 900_000)
    await case.settle()

    page = await ana.press("Approved", Note="Small enough")

    assert page.status_code == 409 and "900000" in page.text and "Small enough" in page.text
    assert (await ana.press("Approved")).status_code == 409
    await ana.press("I have seen the change")
    assert (await ana.press("Approved")).status_code == 303


async def test_a_request_that_names_no_question_never_answers_another_task(server):
    case, old = await server.waiting_case()
    await case.signal("payment.amount", 900_000)
    await case.settle()
    client = await server.client_of(ANALYST)
    assert (await client.post(f"/tasks/{old.id}", data={"outcome": "APPROVED"})).status_code == 409
    assert "review" not in (await case.view()).working


async def test_an_answer_to_a_closed_task_shows_why_and_what_was_typed(server):
    _, open_task = await server.waiting_case()
    ana = await visit(server, ANALYST, "/tasks")
    await server.hub.complete_task(open_task.id, "REJECTED")

    page = await ana.press("Approved", Note="A long thought.")

    assert page.status_code == 409 and "A long thought." in page.text
    [cause] = re.findall(r"This task is closed:</strong> (.*)</p>", page.text)
    assert "local" in cause and open_task.id not in cause and "Only" not in cause


async def test_an_answer_leads_to_no_other_site(server):
    (_, open_task), client = await server.waiting_case(), await server.client_of(ANALYST)
    fields = {"outcome": "APPROVED", "back": "//elsewhere.invalid"}
    response = await client.post(f"/tasks/{open_task.id}", data=fields)
    assert response.headers["location"].startswith("/tasks?")


async def test_a_start_form_that_is_sent_twice_starts_one_case():
    async with running(":memory:", definitions=[case_with(task("ask"), input=CLAIM)]) as server:
        olga = await visit(server, OPERATOR, "/start?definition=test/case")
        again = Visit(olga.client, olga.page)
        first, second = [await each.press("Start the case", Amount="5") for each in (olga, again)]
        [view] = await server.hub.cases()
    assert first.headers["location"] == second.headers["location"] == f"/cases/{view.id}"
    assert view.working == {"amount": 5}


async def test_a_start_key_that_is_taken_is_refused_and_the_input_is_kept():
    async with running(":memory:", definitions=[case_with(task("ask"), input=CLAIM)]) as server:
        await server.hub.start("case", {"amount": 1}, key="order 7")
        olga = await visit(server, OPERATOR, "/start?definition=case")
        page = await olga.press("Start the case", Amount="5", Note="Mine", Start_key="order 7")
    assert page.status_code == 409
    assert "has that key already" in page.text and "Mine</textarea>" in page.text
