from datetime import timedelta

import pytest

from tests.definitions import case_with, task, work
from tests.hub.stage import giving

HOURLY = {"schedule": {"every": "PT1H"}}


async def test_a_schedule_fires_on_each_tick_at_which_its_guard_holds(stage):
    poll = giving("poll")
    definition = case_with(work("poll", ".go", on=HOURLY), limits={"maxFirings": 2})
    case = await stage.start(definition, {"go": True}, poll)
    await stage.advance(minutes=59)
    assert poll.inputs == []
    await stage.advance(hours=3)
    await case.signal("go", False)
    await stage.advance(hours=2)
    await case.after("go", True)
    assert len(poll.inputs) == 3
    await stage.advance(hours=1)
    assert len(poll.inputs) == 4


async def test_a_tick_passes_by_while_the_item_is_live(stage):
    case = await stage.start(case_with(task("check", "true", on=HOURLY)))
    await stage.advance(hours=3)
    await case.answer()
    assert await case.fired() == ["check"]


async def test_ticks_missed_while_suspended_become_one(stage):
    case = await stage.start(case_with(work("poll", "true", on=HOURLY)), {}, giving("poll"))
    await case.suspend()
    await stage.advance(hours=5, minutes=30)
    await case.resume()
    await case.settled()
    assert await case.fired() == ["poll"]
    await stage.advance(minutes=30)
    assert await case.fired() == ["poll", "poll"]


async def test_after_needs_the_guard_to_hold_without_a_break(stage):
    case = await stage.start(case_with(work("a", ".go", after="PT3H")), {"go": True})
    await stage.advance(hours=2)
    await case.signal("go", False)
    await case.signal("go", True)
    await stage.advance(hours=2)
    await case.signal("unrelated", 1)
    assert await case.fired() == []
    await stage.advance(hours=1)
    assert await case.fired() == ["a"]


async def test_a_break_while_the_case_is_suspended_counts(stage):
    case = await stage.start(case_with(work("a", ".go", after="PT3H")), {"go": True})
    await stage.advance(hours=2)
    await case.suspend()
    await case.signal("go", False)
    await case.signal("go", True)
    await case.resume()
    await stage.advance(hours=2)
    assert await case.fired() == []


async def test_an_expired_task_stays_open_and_opens_to_those_it_escalates_to(stage):
    definition = case_with(
        task("review", candidateGroups=["clerks"], escalateTo=["leads"], expiresIn="PT4H"),
        work("page", ".system.workItemEscalated.review != null"),
    )
    case = await stage.start(definition)
    lead, due = stage.person("ana", "leads"), stage.clock.now() + timedelta(hours=4)
    assert (await lead.tasks(), (await case.task()).due) == ([], due)
    await stage.advance(days=1)
    [overdue] = await lead.tasks()
    view = await case.view()
    assert (overdue.overdue, overdue.candidate_groups) == (True, ["clerks", "leads"])
    assert (view.system["workItemEscalated"], view.working) == (
        {"review": {"at": due.isoformat()}},
        {},
    )
    assert await stage.person("bo", "clerks").tasks() == [overdue]
    assert await case.fired() == ["review", "page"]
    await lead.complete_task(overdue.id)


async def test_expiry_faults_the_case_where_the_policy_says_so(stage):
    review = task("review", expiresIn="PT1H", outcomePolicy={"onExpired": "FAULT"})
    case = await stage.start(case_with(review, done=".review"))
    await stage.advance(hours=1)
    assert "has passed its deadline" in (await case.view()).fault
    await case.answer()
    await case.retry()
    assert (await case.view()).status == "COMPLETED"


async def test_a_task_answered_in_time_never_expires(stage):
    case = await stage.start(case_with(task("review", expiresIn="PT1H")))
    await case.answer()
    await stage.advance(days=1)
    assert await case.logged("TaskExpired") == []


async def test_a_deadline_may_come_from_the_context(stage):
    good = await stage.start(case_with(task("review", expiresInExpression=".sla")), {"sla": "P2D"})
    bad = await stage.another({"sla": "2 days"})
    assert (await good.task()).due == stage.clock.now() + timedelta(days=2)
    assert 'an ISO 8601 duration such as PT4H, not "2 days"' in (await bad.view()).fault


@pytest.mark.parametrize(("hours", "overdue"), [(3, False), (4, True)])
async def test_a_milestones_clock_runs_from_its_entry(stage, hours, overdue):
    milestone = {
        "name": "m",
        "entryCriteria": ".begun",
        "condition": ".done",
        "slaDuration": "PT4H",
    }
    case = await stage.start(case_with(milestones=[milestone]))
    await stage.advance(days=1)
    await case.signal("begun", True)
    await stage.advance(hours=hours)
    await case.signal("done", True)
    await stage.advance(days=1)
    view = await case.view()
    assert (view.episodic["milestones"], "milestoneOverdue" in view.system) == (["m"], overdue)


async def test_timers_fire_in_the_order_of_their_times(stage):
    case = await stage.start(case_with(work("late", after="PT2H"), work("early", after="PT1H")))
    await case.suspend()
    await stage.advance(days=1)
    await case.resume()
    await case.settled()
    assert await case.fired() == ["early", "late"]


async def test_scheduled_work_that_new_evidence_cuts_short_begins_again_at_once(stage):
    binding = work("poll", "true", input=".x", on=HOURLY, evidence=".x")
    case = await stage.start(case_with(binding), {"x": 1})
    await stage.advance(hours=1)
    await case.signal("x", 2)
    assert await case.fired() == ["poll", "poll"]


@pytest.mark.parametrize("schedule", [{"every": "PT1H"}, {"cron": "0 * * * *"}])
async def test_ticks_under_a_false_guard_stop_and_later_go_on_in_step(stage, schedule):
    case = await stage.start(case_with(task("check", ".go", on={"schedule": schedule})))
    await stage.advance(days=30, minutes=20)
    assert len(await case.events()) == 3
    await case.signal("go", True)
    await stage.advance(minutes=39)
    assert await case.fired() == []
    await stage.advance(minutes=1)
    assert await case.fired() == ["check"]


async def test_a_schedule_that_has_stopped_is_still_what_its_case_waits_for(stage):
    case = await stage.start(case_with(task("check", ".go", on=HOURLY)))
    await stage.advance(hours=3, minutes=20)
    assert len(await case.logged("ScheduleStopped")) == 1
    why = await case.explain()
    assert (why.stalled, (await case.view()).stalled) == (False, False)
    assert await stage.hub.cases(stalled=True) == []
    in_step = stage.hub.now() + timedelta(minutes=40)
    assert [(each.kind, each.binding, each.due) for each in why.waits] == [
        ("timer", "check", in_step)
    ]


FROM_GUARD = {"schedule": {"every": "PT1H", "from": "guard"}}


async def test_a_schedule_from_its_guard_counts_anew_each_time_that_it_holds(stage):
    remind = giving("remind")
    case = await stage.start(case_with(work("remind", ".go", on=FROM_GUARD)), {}, remind)
    await stage.advance(days=30, minutes=20)
    assert len(await case.events()) == 1
    for holds in (True, False, True):
        await case.signal("go", holds)
        await stage.advance(minutes=50)
    assert remind.inputs == []
    await stage.advance(minutes=70)
    assert len(remind.inputs) == 2
    await case.signal("go", False)
    assert [wait.kind for wait in (await case.explain()).waits] == []


async def test_a_delay_that_ends_with_a_tick_lets_it_count(stage):
    case = await stage.start(case_with(task("check", on=FROM_GUARD, after="PT2H")))
    await stage.advance(hours=1)
    assert await case.fired() == []
    await stage.advance(hours=1)
    assert await case.fired() == ["check"]


async def test_a_migration_drops_a_stopped_schedule_that_it_changes(stage):
    case = await stage.start(case_with(task("check", ".go", on=HOURLY)))
    await stage.advance(minutes=90)
    await case.migrate(case_with(task("check", ".go", on=FROM_GUARD)))
    await case.signal("go", True)
    await stage.advance(minutes=59)
    assert await case.fired() == []
