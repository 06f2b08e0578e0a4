"""Tasks of one fan-out that put one question to several people."""

import asyncio

import pytest

from casehub import Conflict, PermissionDenied
from tests.definitions import case_with, task

SEATS = {"forEach": '["a", "b", "c"]', "itemKey": ".", "inputMapping": "{doc}", "evidence": ".doc"}
ONE_EACH = {"notBy": "vote"}


async def voting(stage, **keys):
    case = await stage.start(case_with(task("vote", **{**SEATS, **keys})), {"doc": 1})
    return case, (await case.tasks())[0].id


async def voters(case):
    votes = (await case.view()).working.get("vote", {})
    return {seat: vote["completedBy"] for seat, vote in votes.items()}


@pytest.mark.parametrize("rule", [ONE_EACH, {"excludeUsers": "[.vote[]?.completedBy]"}])
async def test_a_person_sees_one_seat_and_any_free_one_takes_their_answer(stage, rule):
    case, first = await voting(stage, **rule)
    people = [stage.person(name) for name in ("ana", "bo", "cy", "di")]
    for person in people:
        assert [each.id for each in await person.tasks()] == [first]
        assert await person.tasks(case_id=case.id) == await person.tasks(order="urgency")
        assert await person.tasks(after=first) == []
    answers = (person.complete_task(first, "YES") for person in people)
    results = await asyncio.gather(*answers, return_exceptions=True)
    assert len(set((await voters(case)).values())) == 3
    assert sum(isinstance(each, Conflict) for each in results) == 1


@pytest.mark.parametrize("again", ["ana", "ANA"])
async def test_answering_twice_takes_no_second_seat(stage, again):
    case, first = await voting(stage, **ONE_EACH)
    await stage.person("bo").complete_task(first, "YES")
    for _ in range(2):
        await stage.person("ana").complete_task(first, "YES", key="once")
    with pytest.raises(Conflict, match="is closed"):
        await stage.person(again).complete_task(first, "YES")
    assert await voters(case) == {"a": "bo", "b": "ana"}
    assert await stage.person(again).replacement_task(first) is None
    assert (await stage.person("cy").replacement_task(first)).key == "c"


async def test_each_claim_of_one_seat_gets_its_own_until_none_is_free(stage):
    case, first = await voting(stage, **ONE_EACH)
    ana, bo, cy, di = (stage.person(name) for name in ("ana", "bo", "cy", "di"))
    assert [(await each.claim_task(first)).key for each in (ana, bo, bo)] == ["a", "b", "b"]
    [mine], [free] = await bo.tasks(), await cy.tasks()
    assert (mine.key, free.key) == ("b", "c")
    with pytest.raises(PermissionDenied, match="one person may not answer both"):
        await bo.claim_task(free.id)
    await cy.complete_task(first)
    with pytest.raises(Conflict, match='"ana" already has'):
        await di.claim_task(first)
    await bo.complete_task(first)
    assert await voters(case) == {"b": "bo", "c": "cy"}


async def test_an_answer_about_earlier_evidence_takes_no_seat(stage):
    case, first = await voting(stage, **ONE_EACH, inputMapping="{}")
    await stage.person("ana").complete_task(first)
    await case.signal("doc", 2)
    with pytest.raises(Conflict, match="is closed"):
        await stage.person("bo").complete_task(first)


@pytest.mark.parametrize(
    "keys",
    [
        {**ONE_EACH, "inputMapping": "$item"},
        {**ONE_EACH, "title": "Vote #{$key}"},
        {**ONE_EACH, "evidence": "$key"},
        {},
    ],
    ids=["input", "title", "evidence", "one may answer all"],
)
async def test_tasks_that_differ_in_more_than_their_seat_stay_apart(stage, keys):
    _, first = await voting(stage, **keys)
    bo = stage.person("bo")
    assert [each.key for each in await bo.tasks()] == ["a", "b", "c"]
    await stage.person("ana").complete_task(first)
    with pytest.raises(Conflict, match="is closed"):
        await bo.complete_task(first)
