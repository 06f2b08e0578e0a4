"""Real processes are killed and paused in the middle of a worker's steps, waits and undos."""

import asyncio
import json
import os
import random
import signal
import sys
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path

import pytest

from casehub import open_hub, worker
from tests.hub import undoing_node
from tests.hub.durable_node import DEFINITION, STEPS, job_of


@asynccontextmanager
async def node(db, log, moment, program="tests.hub.durable_node"):
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", program, db, log, str(moment)),
        cwd=Path(__file__).parents[2],
        stdin=asyncio.subprocess.PIPE,
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


async def play_the_world(hub, case):
    await hub.send("mail", "letter")
    async with aclosing(hub.subscribe(case_id=case.id)) as events:
        async for event in events:
            if "offer" in event.data:
                [task] = await hub.tasks()
                await hub.complete_task(task.id, "YES")
    return await case.view()


async def recorded_steps(case):
    return [event.data["name"] for event in await case.events() if event.type == "StepRecorded"]


@pytest.mark.parametrize("seed", range(2))
async def test_no_recorded_step_runs_again_and_the_result_counts_once(db, tmp_path, seed):
    db, log, chance = (
        db.replace("takeover=4", "takeover=0.5"),
        tmp_path / "log",
        random.Random(seed),
    )
    moments = [chance.randrange(4), chance.randrange(4, 9), chance.randrange(9, 12)]
    async with open_hub(db, definitions=[DEFINITION]) as hub:
        case = await hub.start("case")
        world = asyncio.create_task(play_the_world(hub, case))
        for moment in moments:
            async with node(db, log, moment) as process:
                assert await process.wait() == -signal.SIGKILL
        async with open_hub(db, workers=[job_of(log, lambda _: None)]):
            view = await world
        assert await recorded_steps(case) == STEPS
        assert [event.type for event in await case.events()].count("PlanItemCompleted") == 1
    assert (view.working["job"][2], view.working["job"][4]) == ("letter", "YES")
    lines = log.read_text().splitlines()
    for step in STEPS:
        assert f"called {step}" not in lines[lines.index(f"recorded {step}") :]
    assert sum(line.startswith("called") for line in lines) <= len(STEPS) + len(moments)


async def test_each_result_is_undone_once_and_in_order_though_processes_are_killed(db, tmp_path):
    db, log = db.replace("takeover=4", "takeover=0.5"), tmp_path / "log"

    async def killed_in(call):
        async with node(db, log, call, undoing_node.__name__) as process:
            assert await process.wait() == -signal.SIGKILL

    async with open_hub(db, definitions=[undoing_node.DEFINITION]) as hub:
        case = await hub.start("case")
        await killed_in("book c")
        await case.cancel()
        await killed_in("release c")
        await killed_in("release a")
        async with open_hub(db, workers=undoing_node.workers(log)):
            await case.settle()
        assert [event.type for event in await case.events()].count("UndoCompleted") == 3
    calls = [tuple(json.loads(line)) for line in log.read_text().splitlines()]
    assert [call for call, _ in calls] == [
        *("book a", "book b", "book c", "book c"),
        *("release c", "release c", "release b", "release a", "release a"),
    ]
    assert len(set(calls)) == len({key for _, key in calls}) == 6


async def test_a_paused_node_whose_work_was_taken_over_cannot_record(postgres_url, tmp_path):
    db = f"{postgres_url}{'&' if '?' in postgres_url else '?'}casehub.takeover=0.5"
    log, took_over, go_on = tmp_path / "log", asyncio.Event(), asyncio.Event()

    async def slow_function():
        took_over.set()
        await go_on.wait()
        return "the successor's"

    @worker("job", name="job")
    async def successor(_, work):
        return [await work.step("a", int), await work.step("b", slow_function)]

    async with open_hub(db, definitions=[DEFINITION]) as hub, node(db, log, "pause") as sleeper:
        case = await hub.start("case")
        await asyncio.to_thread(os.waitid, os.P_PID, sleeper.pid, os.WSTOPPED | os.WNOWAIT)
        async with open_hub(db, workers=[successor]):
            await took_over.wait()
            sleeper.send_signal(signal.SIGCONT)
            sleeper.stdin.close()
            assert await sleeper.wait() == 0
            assert await recorded_steps(case) == ["a"]
            go_on.set()
            view = await case.wait()
    assert view.working["job"] == [sleeper.pid, "the successor's"]
    assert log.read_text().splitlines() == ["called a", "recorded a", "called b"]
