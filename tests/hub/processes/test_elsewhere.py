"""A hub that is used from another event loop, from a fork, or at exit."""

import asyncio
from contextlib import aclosing

import pytest

from casehub import CaseEnded, CasehubError, observer, worker
from tests.hub.programs.elsewhere import CASE, NOTE, opening
from tests.hub.programs.output import output_of
from tests.hub.stage import giving, soon


def test_a_fork_is_refused_the_hub_and_leaves_its_parents_alone(db):
    assert output_of("elsewhere", "fork", db) == ["COMPLETED", *["refused"] * 5, "COMPLETED"]


def test_a_hub_works_and_closes_at_exit(db):
    assert output_of("elsewhere", "exit", db) == ["COMPLETED", "COMPLETED", "closed"]


def test_a_hub_whose_loop_stands_still_says_so(db):
    loop, opened = asyncio.new_event_loop(), opening(db)
    hub = loop.run_until_complete(opened.__aenter__())
    with pytest.raises(CasehubError, match="is not running"):
        asyncio.run(hub.start("case"))
    assert loop.run_until_complete(hub.cases()) == []
    loop.run_until_complete(opened.__aexit__(None, None, None))
    loop.close()


async def test_a_plain_observer_stores_a_memory_through_asyncio_run(stage):
    ids = []

    @observer(CaseEnded, attempts=1)
    def note(event, hub):
        ids.append(asyncio.run(hub.memory.store(NOTE)))

    await (await stage.start(CASE, None, giving("a"), observers=[note])).settled()
    assert len(ids) == await stage.hub.memory.count("ana", tenant_id="default") == 1


async def test_a_plain_worker_uses_memory_and_follows_events_through_asyncio_run(stage):
    async def look(work):
        await work.hub.memory.store(NOTE)
        async with aclosing(work.hub.subscribe(case_id=work.case_id)) as events:
            first = await anext(events)
        return [first.type, await work.hub.memory.count("ana", tenant_id="default")]

    await stage.open(
        CASE, workers=[worker("a", attempts=1)(lambda _, work: asyncio.run(look(work)))]
    )
    await stage.hub.memory.store(NOTE)
    assert (await soon((await stage.another()).wait())).working["a"] == ["CaseStarted", 2]
