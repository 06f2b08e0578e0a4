"""People, deadlines and votes, each with and without restarts in between."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from casehub import Conflict, PermissionDenied
from casehub.testing import ManualClock
from tests.definitions import case_with, sub_case, task, work
from tests.hub.stage import giving, held

APPROVED = '.approve.outcome == "APPROVED"'
APPROVE = task("approve", candidateGroups=["leads"], excludeUsers=".author", evidence=".sha")
MERGE = work("merge", f"{APPROVED} and .merge == null", input=".sha")
REVIEW = case_with(APPROVE, MERGE, done=".merge")
PULL_REQUEST = {"sha": "a", "author": "ana"}


async def test_each_answer_reaches_its_own_of_two_open_approvals(play):
    case = await play.start(case_with(task("legal"), task("finance")))
    legal, finance = await case.tasks()
    await play.interlude()
    await play.person("fay").complete_task(finance.id, "REJECTED")
    await play.interlude()
    assert await case.tasks() == [legal]
    await play.person("lee").complete_task(legal.id, "APPROVED")
    assert (await case.view()).working == {
        "finance": {"outcome": "REJECTED", "completedBy": "fay"},
        "legal": {"outcome": "APPROVED", "completedBy": "lee"},
    }


@pytest.mark.parametrize("answered", [True, False], ids=["approved", "still open"])
async def test_a_new_commit_voids_the_approval_and_its_task(play, answered):
    case = await play.start(case_with(APPROVE), PULL_REQUEST)
    old = await case.task()
    if answered:
        await case.answer("APPROVED")
    await play.interlude()
    await case.signal("sha", "b")
    await play.interlude()
    with pytest.raises(Conflict, match="is closed"):
        await play.hub.complete_task(old.id, "APPROVED")
    assert "approve" not in (await case.view()).working
    assert [each.id != old.id for each in await play.hub.tasks()] == [True]


async def test_the_author_cannot_approve_though_in_the_approvers_group(play):
    case = await play.start(REVIEW, PULL_REQUEST)
    await play.interlude()
    approval = await case.task()
    with pytest.raises(PermissionDenied, match=r'"ana".*excluded by excludeUsers \(\.author\)'):
        await play.person("ana", "leads").complete_task(approval.id, "APPROVED")
    assert await play.person("bo", "leads").tasks() == [approval]


async def test_of_two_who_answer_at_once_one_wins_and_the_other_is_told_who(play):
    case = await play.start(case_with(task("approve")))
    id = (await case.task()).id
    await play.interlude()
    answers = [play.person(name).complete_task(id, name.upper()) for name in ("ana", "bo")]
    outcomes = await asyncio.gather(*answers, return_exceptions=True)
    [lost] = [each for each in outcomes if isinstance(each, Conflict)]
    winner = "ana" if outcomes[1] is lost else "bo"
    assert winner in str(lost)
    assert (await case.view()).working["approve"]["outcome"] == winner.upper()
    await play.interlude()
    with pytest.raises(Conflict, match=winner):
        await play.hub.complete_task(id)


async def test_a_deadline_that_passes_while_down_fires_once_and_approves_nothing(play):
    pay = giving("pay")
    case = await play.start(case_with(work("pay", gate={"expiresIn": "PT1H"})), {}, pay)
    await play.close()
    await play.advance(days=2)
    await play.restart()
    assert list((await case.settled()).system["workItemEscalated"]) == ["pay"]
    await play.interlude()
    await play.advance(days=2)
    assert len(await case.logged("TaskExpired")) == 1
    assert ((await case.task()).overdue, pay.inputs) == (True, [])


async def test_ticks_missed_while_down_become_one(play):
    poll = giving("poll")
    hourly = work("poll", "true", on={"schedule": {"every": "PT1H"}})
    case = await play.start(case_with(hourly), {}, poll)
    await play.close()
    await play.advance(hours=9, minutes=30)
    await play.restart()
    await case.settled()
    assert len(poll.inputs) == 1
    await play.interlude()
    await play.advance(minutes=30)
    assert len(poll.inputs) == 2


async def test_a_second_gated_action_is_gated_again(play):
    pay = giving("pay")
    definition = case_with(work("pay", "true", input=".invoice", gate={"title": "Pay?"}))
    case = await play.start(definition, {"invoice": 1}, pay)
    await case.answer("APPROVED")
    await case.settled()
    await play.interlude()
    view = await case.after("invoice", 2)
    assert (pay.inputs, "actionGateApproved" in view.system) == ([1], False)
    await play.interlude()
    await case.answer("APPROVED")
    await case.settled()
    assert pay.inputs == [1, 2]


@pytest.mark.parametrize(("rest", "third"), [("KEEP", "WAITING"), ("CANCEL", "CANCELLED")])
async def test_two_of_three_sub_cases_suffice(play, rest, third):
    group = {"groupId": "g", "totalInGroup": 3, "requiredCount": 2, "onThresholdReached": rest}
    votes = [sub_case(name, "ballot", outputMapping=f"{{{name}: .v}}", **group) for name in "abc"]
    definition = case_with(*votes, done="[.a, .b, .c | values] | length >= 2")
    case = await play.start(definition, children=[case_with(name="ballot", done=".v")])
    await case.settled()
    a, b, c = await case.children()
    await a.signal("v", "yes")
    await play.interlude()
    assert (await case.settled()).status == "WAITING"
    await c.signal("v", "no")
    await play.interlude()
    view = await case.settled()
    assert (view.status, view.working) == ("COMPLETED", {"a": "yes", "c": "no"})
    assert (await b.view()).status == third


@pytest.mark.parametrize(
    ("eve", "hours_in_utc"),
    [
        (datetime(2026, 3, 27, 12, tzinfo=UTC), [1, 1, 0]),
        (datetime(2026, 10, 23, 12, tzinfo=UTC), [0, 0, 1]),
    ],
    ids=["skipped", "repeated"],
)
async def test_a_cron_time_in_a_daylight_saving_change_fires_once(play, eve, hours_in_utc):
    play.clock = ManualClock(start=eve)
    nightly = {"schedule": {"cron": "30 2 * * *", "timezone": "Europe/Berlin"}}
    case = await play.start(case_with(work("a", "true", on=nightly)), {}, giving("a"))
    # The stops fall before, inside and after the hour of the change.
    for minutes in (36 * 60 + 15, 30, 30, 30, 24 * 60):
        await play.advance(minutes=minutes)
        await play.interlude()
    fired = [event.at for event in await case.logged("PlanItemOpened")]
    assert [at.day - eve.day for at in fired] == [1, 2, 3]
    assert [at.hour for at in fired] == hours_in_utc


async def test_a_new_commit_cancels_the_merge_that_an_approval_allowed(play):
    merge = held("merge")
    case = await play.start(REVIEW, PULL_REQUEST, merge)
    await case.answer("APPROVED")
    calls = [await merge.call()]
    await play.interlude()
    if play.restarts:
        calls.append(await merge.call())
    await case.signal("sha", "b")
    await calls[-1].cancelled()
    await play.interlude()
    view = await case.settled()
    assert (view.status, view.working) == ("WAITING", {**PULL_REQUEST, "sha": "b"})
    assert merge.count == len(calls)


async def test_a_merge_that_finishes_despite_its_cancellation_does_not_complete_the_case(play):
    begun = asyncio.Event()

    async def stubbornly(sha):
        begun.set()
        with suppress(asyncio.CancelledError):
            await asyncio.Future()
        return "merged"

    case = await play.start(REVIEW, PULL_REQUEST, giving("merge", stubbornly))
    await play.interlude()
    await case.answer("APPROVED")
    await begun.wait()
    await case.signal("sha", "b")
    await case.until("ResultRefused")
    await play.interlude()
    assert (await case.settled()).status == "WAITING"


@pytest.mark.parametrize(
    ("path", "value"), [("approve", {"outcome": "APPROVED"}), ("approve.outcome", "APPROVED")]
)
async def test_the_excluded_author_cannot_signal_the_approval(play, path, value):
    case = await play.start(REVIEW, PULL_REQUEST)
    await play.interlude()
    with pytest.raises(PermissionDenied, match="excluded"):
        await play.person("ana", "leads", roles=["admin"]).case(case.id).signal(path, value)
    assert (await case.view()).working == PULL_REQUEST


async def test_freezing_an_account_withdraws_the_gate_of_its_payment(play):
    pay = giving("pay")
    definition = case_with(work("pay", ".frozen != true and .pay == null", gate={"title": "Pay?"}))
    case = await play.start(definition, {}, pay)
    gate = await case.task()
    await play.interlude()
    await case.signal("frozen", True)
    await play.interlude()
    with pytest.raises(Conflict, match="its guard no longer holds"):
        await play.hub.complete_task(gate.id, "APPROVED")
    assert (await play.hub.tasks(), pay.inputs) == ([], [])


async def test_only_the_request_that_stays_unanswered_gets_its_reminder(play):
    remind = giving("remind")
    definition = case_with(work("remind", ".asked > .answered", input=".asked", after="P3D"))
    case = await play.start(definition, {"asked": 1, "answered": 0}, remind)
    await play.advance(days=2)
    await case.signal("answered", 1)
    await play.interlude()
    await play.advance(hours=12)
    await case.signal("asked", 2)
    await play.advance(days=2, hours=23)
    await play.interlude()
    assert remind.inputs == []
    await play.advance(hours=1)
    assert remind.inputs == [2]
    await play.interlude()
    await play.advance(days=30)
    assert remind.inputs == [2]
