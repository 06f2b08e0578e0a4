"""The inbox by urgency: overdue first, then priority, then due time."""

import random

from tests.definitions import case_with, task

KEYS = {"priority": "$item.priority", "expiresInExpression": "$item.patience"}
FOR_STAFF = task("check", forEach=".jobs", candidateGroups="staff", **KEYS)
FOR_ANYONE = task("note", forEach=".notes", **KEYS)


def jobs(rng, count):
    return [
        {
            "priority": rng.choice([None, -1, 0, 0.5, 7]),
            "patience": rng.choice([None, "PT1H", "PT2H", "P2D", "P3D"]),
        }
        for _ in range(count)
    ]


def urgency(task):
    return not task.overdue, -task.priority, task.due is None, task.due


async def paged(person, size, **wanted):
    found = []
    while page := await person.tasks(
        order="urgency", limit=size, after=found[-1].id if found else None, **wanted
    ):
        found += page
    return found


async def test_pages_of_any_size_give_every_task_once_in_order(stage):
    rng = random.Random(1)
    await stage.open(case_with(FOR_STAFF, FOR_ANYONE))
    for _ in range(3):
        case = await stage.another({"jobs": jobs(rng, 6), "notes": jobs(rng, 4)})
    ana, bo = stage.person("ana", "staff"), stage.person("bo", "staff")
    for each in rng.sample(await ana.tasks(), 10):
        await rng.choice([ana, bo]).claim_task(each.id)
    await stage.advance(days=1)

    for wanted in ({}, {"case_id": case.id}, {"assignee": "bo"}, {"assigned": True}):
        oldest_first = await ana.tasks(**wanted)
        expected = sorted(oldest_first, key=urgency)
        assert expected != oldest_first
        for size in (1, 4, 100):
            assert await paged(ana, size, **wanted) == expected
    assert {each.overdue for each in await ana.tasks()} == {True, False}


async def test_a_page_goes_on_after_a_task_that_has_been_answered(stage):
    notes = [{"priority": priority} for priority in (1, 3, 2)]
    case = await stage.start(case_with(FOR_ANYONE), {"notes": notes})
    _, second = await stage.hub.tasks(order="urgency", limit=2)
    await stage.hub.complete_task(second.id)
    for case_id in (None, case.id):
        rest = await stage.hub.tasks(order="urgency", after=second.id, case_id=case_id)
        assert [each.priority for each in rest] == [1]
