"""What an earlier release stored opens whole, and its cases can be finished."""

from datetime import datetime, timedelta

import pytest

from casehub import CaseEnded, Principal, Status, observer, open_hub
from casehub.memory import MemoryQuery
from casehub.testing import ManualClock
from tests.releases.story import approve, payer, read, shown

FORMATS = ["format-1", "format-2"]


@pytest.fixture(params=FORMATS)
def release(request):
    return request.param


@pytest.fixture
def clock(told):
    return ManualClock(datetime.fromisoformat(told["now"]))


async def test_every_case_looks_as_it_did(db, told, clock):
    ids = told["ids"]
    async with open_hub(db, clock=clock) as hub:
        views = await shown(hub)
        for case_id in views:
            events = await hub.case(case_id).events()
            assert [event.seq for event in events] == list(range(1, len(events) + 1))
        assert (await hub.find("claim", "long")).id == ids["long"]
        await hub.case(ids["failed"]).signal("review", {"outcome": "REJECTED"}, key="verdict")
        acme = hub.acting_as(Principal("ana", tenant="acme", groups={"adjusters"}))
        assert [task.case_id for task in await acme.tasks()] == [ids["foreign"]]
    assert views == told["views"]
    assert {view["status"] for view in views.values()} == set(Status)


async def test_what_was_learned_is_still_there(db, told, clock):
    query = MemoryQuery(entity_ids=["customer:c1"], domain="claims", tenant_id="default")
    async with open_hub(db, clock=clock) as hub:
        assert [memory.text for memory in await hub.memory.query(query)] == ["A claim."] * 2
        trust = {score.worker: score.trust for score in await hub.trust()}
        receipt = await hub.erase_subject("customer:c1", dry_run=True)
    assert trust["pay"] < 0.5 < trust["read"]
    assert (receipt.held, receipt.counts["precedents"]) == ([told["ids"]["failed"]], 2)


async def test_every_open_case_can_be_finished(db, told, clock):
    ended = []

    @observer(CaseEnded)
    async def audit(event):
        ended.append(event.case_id)

    async with open_hub(db, workers=[read, payer()], observers=[audit], clock=clock) as hub:
        cases = {part: hub.case(case_id) for part, case_id in told["ids"].items()}
        await clock.advance(timedelta(days=2))
        assert "review" in (await cases["long"].view()).system["workItemEscalated"]
        await cases["faulted"].retry()
        await cases["suspended"].resume()
        await cases["stalled"].signal("amount", 5)
        await approve(hub, cases["long"], 1)
        await cases["long"].signal("amount", 7)
        assert "review" not in (await cases["long"].view()).working

        left = {"faulted": 0, "gated": 1, "waiting for a child": 2}
        left |= dict.fromkeys(["overdue", "stalled", "suspended", "running"], 3)
        for part, approvals in left.items():
            await approve(hub, cases[part], approvals)
            view = await cases[part].view()
            assert (part, view.status) == (part, "COMPLETED")
            assert view.panels["extracted"] == {"pages": {"0": {"length": 2}, "1": {"length": 1}}}
    assert cases["unobserved"].id in ended


async def test_its_tasks_are_listed_by_urgency_claimed_and_answered(db, told, clock):
    async with open_hub(db, clock=clock) as hub:
        ana, bo = (hub.acting_as(Principal(name, roles={"admin"})) for name in ("ana", "bo"))
        oldest_first = await ana.tasks()
        claimed = await bo.claim_task(oldest_first[1].id)
        rest = [task for task in oldest_first if task.id != claimed.id]
        expected = sorted(rest, key=lambda task: (not task.overdue, task.due is None, task.due))
        assert expected != rest
        assert await ana.tasks(order="urgency", after=expected[0].id) == expected[1:]
        assert await ana.tasks(order="urgency") == expected
        assert await ana.tasks(order="urgency", assignee="bo") == [claimed]
        await bo.complete_task(claimed.id, "APPROVED")
        assert await ana.tasks(assignee="bo") == []


async def test_its_tasks_are_found_by_their_titles_claimed_or_not(db, told, clock):
    async with open_hub(db, clock=clock) as hub:
        ana = hub.acting_as(Principal("ana", roles={"admin"}))
        tasks = await ana.tasks()
        await ana.claim_task(tasks[0].id)
        for task in tasks:
            assert task.id in [each.id for each in await ana.tasks(search=task.title)]


async def test_its_cases_are_found(db, told, clock):
    parts = {case_id: part for part, case_id in told["ids"].items()}
    async with open_hub(db, clock=clock) as hub:

        async def found(**filters):
            return {parts.get(case.id, "child"): case for case in await hub.summaries(**filters)}

        assert list(await found(search=told["ids"]["long"][:8])) == ["long"]
        assert list(await found(search="waiting for a child")) == ["waiting for a child"]
        assert await found(search="foreign") == {}
        assert await found(search="customer:c1") == await found(subject="customer:c1") != {}
        [child] = (await found(parent=told["ids"]["gated"])).values()
        assert (child.parent_binding, child.parent_key) == ("audit", None)
        assert list(await found(fault="bank is down")) == ["faulted"]
        assert [group.count for group in await hub.fault_groups()] == [1]
        assert {part: case.attention for part, case in (await found(attention=True)).items()} == {
            "faulted": ["faulted"],
            "running": ["no worker"],
        }


async def test_a_list_shows_its_faults_and_a_retry_finds_them(db, told, clock):
    async with open_hub(db, clock=clock) as hub:
        [faulted] = await hub.summaries(status="faulted")
        assert faulted.fault == told["views"][faulted.id]["fault"]
        assert (await hub.act_on_cases("retry", definition="claim")).changed == 1
