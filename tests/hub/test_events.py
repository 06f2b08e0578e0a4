"""The log, subscriptions and observers."""

import asyncio
from contextlib import aclosing

import pytest

from casehub import (
    CaseEnded,
    Decline,
    InvalidInput,
    PlanItemCompleted,
    PlanItemDeclined,
    PlanItemFailed,
    Principal,
    observer,
)
from casehub.storage.tables.log import Log
from tests.definitions import case_with, task, work
from tests.hub.stage import giving, hearing, soon

ONE = case_with(work("a", input="{x}"), done=".done", panels=["notes"])


async def take(count, events):
    async with aclosing(events):
        return [await soon(anext(events)) for _ in range(count)]


async def test_the_log_is_numbered_without_gaps_and_read_in_pages(play):
    case = await play.start(ONE, {"x": 1}, giving("a"))
    await case.settled()
    await case.signal("done", True)
    await play.interlude()
    events = await case.events()
    types = ["CaseStarted", "PlanItemOpened", "PlanItemCompleted", "Signalled", "CaseEnded"]
    assert [(event.seq, event.type) for event in events] == list(enumerate(types, 1))
    assert {(each.case_id, each.tenant, each.at) for each in events} == {
        (case.id, "default", play.clock.now())
    }
    for after in range(7):
        assert await case.events(after=after, limit=2) == events[after : after + 2]


async def test_a_past_input_is_derived_as_it_was_at_the_firing(play):
    case = await play.start(
        case_with(task("t", inputMapping="{x}"), work("a", input=".")), {"x": 1}
    )
    await asyncio.gather(*(case.signal("padding", f"{n:100}") for n in range(300)))
    await case.answer()
    await case.signal("x", 2)
    await play.restart(workers=[giving("a")])
    await case.settled()
    await play.interlude()
    done = await case.logged("PlanItemCompleted")
    assert [(each.via, each.input) for each in done] == [("task", {"x": 1}), ("worker", {"x": 1})]


async def test_a_case_is_followed_from_its_start_to_its_end(stage):
    async def follow(**options):
        return [event async for event in stage.hub.subscribe(case_id=case.id, **options)]

    case = await stage.start(ONE, {}, giving("a"))
    following = asyncio.ensure_future(follow())
    await case.after("notes.n", 1)
    await case.signal("done", True)
    events = await soon(following)
    assert events == await case.events()
    assert await follow(after=events[1].cursor) == await follow(after=2) == events[2:]
    assert [event.type for event in await follow(panel="notes")] == ["CaseStarted", "Signalled"]


async def test_a_tenant_is_followed_from_now_on_and_sees_no_other(stage):
    old = await stage.start(ONE)
    events = stage.hub.subscribe(panel="notes")
    await stage.hub.acting_as(Principal("svc", tenant="acme", roles=["operator"])).start("case")
    await old.signal("x", 1)
    await old.signal("notes.n", 1)
    new = await stage.another()
    heard = [(event.case_id, event.type) for event in await take(2, events)]
    assert heard == [(old.id, "Signalled"), (new.id, "CaseStarted")]


async def test_every_cursor_goes_on_with_the_next_event_even_within_a_commit(play):
    await play.open(case_with(task("a"), task("b"), done=".done"))
    cases = [await play.another(), await play.another()]
    await cases[0].signal("done", True)
    events = await take(8, play.hub.subscribe(after=0))
    await play.interlude()
    for position, event in enumerate(events[:-1], 1):
        rest = await take(8 - position, play.hub.subscribe(after=event.cursor))
        assert rest == events[position:]


async def test_an_observer_hears_of_its_kinds_of_event_with_their_details(stage):
    audit = hearing(PlanItemCompleted, PlanItemDeclined, PlanItemFailed, CaseEnded)
    workers = [
        giving("a", Decline("busy"), name="first"),
        giving("a", OSError("down"), name="second", attempts=1),
        giving("a", 7, name="third"),
    ]
    case = await stage.start(ONE, {"x": 1}, *workers, observers=[audit])
    await case.settled()
    await case.after("done", True)
    declined, failed, completed, ended = sorted(audit.events, key=lambda event: event.seq)
    assert (type(declined), declined.actor, declined.reason) == (PlanItemDeclined, "first", "busy")
    assert (type(failed), failed.actor, failed.reason) == (
        PlanItemFailed,
        "second",
        "OSError: down",
    )
    assert (completed.actor, completed.output) == ("third", {"a": 7})
    for each in (declined, failed, completed):
        assert (each.binding, each.capability, each.via, each.input) == (
            "a",
            "a",
            "worker",
            {"x": 1},
        )
    assert (completed.changed_panels, ended.status) == (("working", "episodic"), "COMPLETED")


async def test_an_observer_is_called_after_the_commit_with_a_hub_of_the_events_tenant(stage):
    @observer(CaseEnded)
    def follow_up(event, hub):
        view = asyncio.run(hub.case(event.case_id).view())
        asyncio.run(hub.start("case", {"after": view.status}))

    await stage.open(ONE, observers=[follow_up])
    acme = stage.hub.acting_as(Principal("svc", tenant="acme", roles=["operator"]))
    await (await acme.start("case", {"done": True})).settle()
    assert [view.working for view in await acme.cases()] == [{"after": "COMPLETED"}, {"done": True}]


async def test_a_failing_observer_is_retried_then_parked_until_retry(play):
    audit, other = hearing(CaseEnded, attempts=2, backoff=10), hearing(CaseEnded, name="other")
    audit.error = OSError("mail is down")
    case = await play.start(ONE, {"done": True}, observers=[audit, other])
    await play.advance(seconds=9)
    assert len(audit.events) == 1
    await play.interlude()
    await play.advance(days=1)
    assert (len(audit.events), (await case.settled()).status) == (2, "COMPLETED")
    assert {each.name: each.parked for each in await play.hub.roster()} == {"audit": 1, "other": 0}
    assert "mail is down" in str(await case.explain())
    await play.interlude()
    audit.error = None
    await case.retry()
    await case.settled()
    assert (len(audit.events), len(other.events)) == (3, 1)
    assert [(each.waiting, each.parked) for each in await play.hub.roster()] == [(0, 0), (0, 0)]


async def test_an_observer_that_hangs_is_timed_out(stage):
    @observer(CaseEnded, timeout=0.01, attempts=1)
    async def hung(event):
        await asyncio.Future()

    await (await stage.start(ONE, {"done": True}, observers=[hung])).settled()
    assert [each.parked for each in await stage.hub.roster()] == [1]


@pytest.mark.parametrize("events", [(), (len,), ("CaseEnded",)])
def test_an_observer_must_name_classes_of_event(events):
    with pytest.raises(InvalidInput, match=r"as in @observer\(PlanItemCompleted\)"):
        observer(*events)


@pytest.mark.parametrize(
    "read",
    [
        lambda hub, id, count: hub.case(id).events(limit=count),
        lambda hub, id, count: take(count, hub.subscribe(case_id=id)),
        lambda hub, id, count: take(count, hub.subscribe(after=0)),
    ],
    ids=["log", "case", "tenant"],
)
async def test_an_erasure_that_overtakes_a_reader_leaves_no_gap(stage, monkeypatch, read):
    case = await stage.start(
        case_with(work("a"), subjects=['"ana"'], done=".a"), {}, giving("a", 1)
    )
    count, commits = (await case.settled()).seq, Log.commits

    async def overtaken(*arguments):
        monkeypatch.undo()
        await stage.hub.erase_subject("ana")
        return await commits(*arguments)

    monkeypatch.setattr(Log, "commits", overtaken)
    events = await read(stage.hub, case.id, count)
    assert [(each.seq, each.data) for each in events] == [(n + 1, {}) for n in range(count)]
