"""Things that go wrong around a case rather than in it."""

import asyncio
import threading
from contextlib import aclosing
from datetime import datetime

import pytest

from casehub import (
    CasehubError,
    InvalidInput,
    Limits,
    PlanItemCompleted,
    Principal,
    observer,
    open_hub,
    worker,
)
from casehub.memory.backends.sqlite import InProcessBackend
from casehub.storage.tables import log_rows
from tests.definitions import case_with, sub_case, work


async def test_a_once_thread_that_outlasts_its_time_out_is_not_started_again(db):
    calls, may_finish = [], threading.Event()

    @worker("pay", timeout=0.05, backoff=0)
    def pay(input):
        calls.append(input)
        may_finish.wait()

    async with open_hub(db, definitions=[case_with(work("pay", once=True))], workers=[pay]) as hub:
        view = await (await hub.start("case")).wait()
        may_finish.set()
    assert (len(calls), "may still act" in view.fault) == (1, True)


async def test_a_worker_that_fails_because_the_hub_closes_resumes_at_the_next_opening(db):
    started = asyncio.Event()

    @worker("step", attempts=1)
    async def step(input):
        if started.is_set():
            return "done"
        started.set()
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            raise ConnectionError from None

    given = {"definitions": [case_with(work("step"), done=".step")], "workers": [step], "drain": 0}
    async with open_hub(db, **given) as hub:
        case = await hub.start("case")
        await started.wait()
    async with open_hub(db, **given) as hub:
        assert (await hub.case(case.id).wait()).status == "COMPLETED"


async def test_a_sub_case_that_cannot_start_faults_its_parent(db):
    child = case_with(name="child", semanticData={"table": "x" * 2000})
    definitions = [case_with(sub_case("part", "child")), child]
    async with open_hub(db, definitions=definitions, limits=Limits(context_bytes=1000)) as hub:
        view = await (await hub.start("case")).wait()
    assert "could not start" in view.fault
    assert "context_bytes" in view.fault


async def test_observing_a_fan_out_replays_its_log_about_once(monkeypatch):
    folded, heard, apply = [], [], log_rows.apply
    monkeypatch.setattr(log_rows, "apply", lambda *step: folded.append(None) or apply(*step))

    @worker("read")
    async def read(input):
        return input

    @observer(PlanItemCompleted)
    async def audit(event):
        heard.append(event.input)

    given = {"workers": [read], "observers": [audit]}
    definition = case_with(work("read", input=None, forEach=".documents"))
    async with open_hub(":memory:", definitions=[definition], **given) as hub:
        view = await (await hub.start("case", {"documents": list(range(400))})).settle()
    assert sorted(heard) == list(range(400))
    assert len(folded) < 2 * view.seq


async def test_a_quiet_tenants_subscriber_moves_past_other_tenants_commits(db, monkeypatch):
    async with open_hub(db, definitions=[case_with()]) as hub:
        quiet = hub.acting_as(Principal("svc", tenant="quiet", roles={"operator"}))
        feed, has_read, cursors = hub._services.storage.feed, asyncio.Event(), []
        changes = feed.changes

        async def watched(tenant, after, limit):
            cursors.append(after)
            found = await changes(tenant, after, limit)
            has_read.set()
            return found

        monkeypatch.setattr(feed, "changes", watched)
        await hub.start("case")
        async with aclosing(quiet.subscribe(after=0)) as events:
            first = asyncio.ensure_future(anext(events))
            await has_read.wait()
            own = await quiet.start("case")
            assert (await first).case_id == own.id
        assert cursors[0] == "0" != cursors[-1]


@pytest.mark.parametrize(
    "options",
    [
        {"workers": [[print]]},
        {"observers": [{}]},
        {"limits": {"nesting": 3}},
        {"clock": datetime.now},
        {"clock": datetime},
        {"drain": 10**400},
        {"db": "x" * 300},
        {"db": "\ud800.db"},
    ],
    ids=lambda options: next(iter(options)),
)
async def test_a_bad_argument_to_open_hub_is_a_clear_error_and_makes_no_file(
    options, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CasehubError):
        async with open_hub(**{"db": "cases.db", **options}):
            pass
    assert list(tmp_path.iterdir()) == []


async def test_a_memory_that_the_backend_refuses_takes_no_other_with_it(db):
    class Picky(InProcessBackend):
        async def write(self, memories):
            if any(memory.text == "3" for memory in memories):
                raise InvalidInput("Not this one.")
            return await super().write(memories)

    rule = {"domain": "notes", "entityId": '"all"', "text": ".n"}
    definition = case_with(done="true", episodic={"remember": [rule]})
    async with open_hub(db, definitions=[definition], memory=Picky()) as hub:
        cases = await asyncio.gather(*(hub.start("case", {"n": n}) for n in range(10)))
        await asyncio.gather(*(case.settle() for case in cases))
        assert await hub.memory.count("all", tenant_id="default") == 9


async def test_work_that_another_process_has_cancelled_keeps_nobody_waiting(db, monkeypatch):
    monkeypatch.setattr("casehub.queries.waiter._SAFETY_SECONDS", 1000)

    @worker("step", concurrency=1)
    async def step(input):
        await asyncio.Event().wait()

    given = {"definitions": [case_with(work("step"))], "workers": [step], "drain": 0}
    async with open_hub(db, **given) as hub, open_hub(db) as other:
        await hub.start("case")
        queued = await hub.start("case")
        await other.case(queued.id).cancel()
        assert (await queued.settle(timeout=60)).status == "CANCELLED"


@pytest.mark.parametrize("passes", range(6))
async def test_the_hub_closes_after_all_tasks_have_been_cancelled(tmp_path, passes):
    before = asyncio.all_tasks()
    async with asyncio.timeout(60), open_hub(tmp_path / "c.db", definitions=[case_with()]) as hub:
        case = await hub.start("case")
        signal = asyncio.ensure_future(case.signal("a", 1, key="once"))
        for _ in range(passes):
            await asyncio.sleep(0)
        for task in asyncio.all_tasks() - before:
            task.cancel()
    assert signal.done()
