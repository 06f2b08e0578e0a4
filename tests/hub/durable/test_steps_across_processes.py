"""Real processes die, pause and send messages amid a worker's steps, waits and undos."""

import asyncio
import json
import os
import random
import re
import signal
import sys
from collections import Counter
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path

import pytest

from casehub import Principal, open_hub, worker
from tests.hub.programs import undoing_node
from tests.hub.programs.durable_node import DEFINITION, STEPS, job_of


def node(db, log, moment, program="tests.hub.programs.durable_node"):
    return process_of(program, db, log, str(moment))


@asynccontextmanager
async def process_of(program, *arguments):
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", program, *arguments),
        cwd=Path(__file__).parents[3],
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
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
        async with open_hub(db, workers=[job_of(log)]):
            view = await world
        assert await recorded_steps(case) == STEPS
        assert [event.type for event in await case.events()].count("PlanItemCompleted") == 1
    assert (view.working["job"][2], view.working["job"][4]) == ("letter", "YES")
    lines = log.read_text().splitlines()
    for step in STEPS:
        assert f"called {step}" not in lines[lines.index(f"recorded {step}") :]
    assert sum(line.startswith("called") for line in lines) <= len(STEPS) + len(moments)


@pytest.mark.parametrize(
    ("take_back", "status", "kills", "releases"),
    [
        (lambda case: case.cancel(), "CANCELLED", "ca", "ccbaa"),
        (lambda case: case.signal("off", True), "FAILED", "b", "cbba"),
        (lambda case: case.signal("trip", False), "WAITING", "b", "cbba"),
    ],
    ids=["cancel", "failure", "retraction"],
)
async def test_each_result_is_undone_once_and_in_order_though_processes_are_killed(
    db, tmp_path, take_back, status, kills, releases
):
    db, log = db.replace("takeover=4", "takeover=0.5"), tmp_path / "log"

    async def killed_in(call):
        async with node(db, log, call, undoing_node.__name__) as process:
            assert await process.wait() == -signal.SIGKILL

    async with open_hub(db, definitions=[undoing_node.DEFINITION]) as hub:
        case = await hub.start("case", {"trip": True})
        await killed_in("book c")
        await take_back(case)
        for result in kills:
            await killed_in(f"release {result}")
        async with open_hub(db, workers=undoing_node.workers(log)):
            assert (await case.settle()).status == status
        assert [event.type for event in await case.events()].count("UndoCompleted") == 3
    calls = [tuple(json.loads(line)) for line in log.read_text().splitlines()]
    assert [call for call, _ in calls] == [
        *("book a", "book b", "book c", "book c"),
        *(f"release {result}" for result in releases),
    ]
    assert len(set(calls)) == len({key for _, key in calls}) == 6


@pytest.mark.parametrize("late", ["b", "e"], ids=["before its waits", "after its waits"])
async def test_a_paused_node_whose_work_was_taken_over_cannot_record(postgres_url, tmp_path, late):
    db = f"{postgres_url}{'&' if '?' in postgres_url else '?'}casehub.takeover=0.5"
    logs, took_over, go_on = (tmp_path / "old", tmp_path / "new"), asyncio.Event(), asyncio.Event()
    before, rest = STEPS[: STEPS.index(late)], STEPS[STEPS.index(late) :]

    async def dawdle(step):
        if step == late:
            took_over.set()
            await go_on.wait()

    async with open_hub(db, definitions=[DEFINITION]) as hub, node(db, logs[0], late) as sleeper:
        case = await hub.start("case")
        world = asyncio.create_task(play_the_world(hub, case))
        await asyncio.to_thread(os.waitid, os.P_PID, sleeper.pid, os.WSTOPPED | os.WNOWAIT)
        async with open_hub(db, workers=[job_of(logs[1], dawdle)]):
            await took_over.wait()
            sleeper.send_signal(signal.SIGCONT)
            sleeper.stdin.close()
            assert await sleeper.wait() == 0
            assert await recorded_steps(case) == before
            go_on.set()
            view = await world
        types = Counter(event.type for event in await case.events())
    a, b, c, d, e = [sleeper.pid] * len(before) + [os.getpid()] * len(rest)
    assert view.working["job"] == [a, b, "letter", c, "YES", d, e]
    assert (types["WaitOpened"], types["WaitEnded"], types["PlanItemCompleted"]) == (3, 3, 1)
    old, new = (log.read_text() for log in logs)
    assert old.endswith(f"called {late}\n")
    assert [re.findall(r"called (.)", log) for log in (old, new)] == [[*before, late], rest]


async def test_what_another_process_sends_is_received_once_in_order_and_in_its_tenant(db):
    racing = [f"during {number}" for number in range(4)]

    def post(*values, tenant="acme"):
        """Each value twice under one key. The other tenant's messages have the same keys."""
        for value in values:
            for text in (f"{value} for {tenant}", "a repeat"):
                sender.stdin.write(f"{json.dumps([tenant, text, value])}\n".encode())

    async def until_sent(count):
        for _ in range(2 * count):
            assert await sender.stdout.readline() == b"sent\n"

    async def post_in_passing(value):
        post(value)

    @worker("job")
    async def job(_, work):
        mail = [await work.receive("mail"), await work.receive("mail")]
        for value in racing if work.tenant == "acme" else ():
            await work.step("post", post_in_passing, value)  # It races the wait that follows.
            mail.append(await work.receive("mail"))
        return [*mail, await work.receive("mail")]

    async with (
        open_hub(db, definitions=[DEFINITION], workers=[job]) as hub,
        process_of("tests.hub.programs.sending_node", db) as sender,
    ):
        acme, other = (
            hub.acting_as(Principal("olga", tenant=tenant, roles={"operator"}))
            for tenant in ("acme", "other")
        )
        bystander = await other.start("case")
        await bystander.settle()
        post("first", "second")
        await until_sent(2)
        case = await acme.start("case")
        await until_sent(len(racing))
        assert (await case.settle()).status == (await bystander.settle()).status == "WAITING"
        post("first", "second", "last", tenant="other")
        post("last")
        received = [(await each.wait()).working["job"] for each in (case, bystander)]
    assert received == [
        [f"{value} for acme" for value in ("first", "second", *racing, "last")],
        [f"{value} for other" for value in ("first", "second", "last")],
    ]
