"""A worker's `rate` bounds the calls that begin."""

import asyncio
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from casehub import InvalidInput, Principal, open_hub, worker
from tests.definitions import case_with, work
from tests.hub.programs.paced_node import FileClock
from tests.hub.stage import giving, in_memory, soon

ONE_STEP = case_with(work("call", input="."), done=".call")


async def backlog(stage, count):
    cases = []
    for number in range(count):
        cases.append(await stage.another({"number": number}))
        await cases[-1].settled()
    return cases


async def test_a_backlog_drains_at_the_rate_and_waiting_is_no_attempt(play):
    began = []
    paced = giving("call", lambda _: began.append(play.clock.now()) or True, rate="3/m", attempts=1)
    await play.open(ONE_STEP, workers=[paced])
    start, cases = play.clock.now(), await backlog(play, 8)
    await play.interlude()
    await play.advance(minutes=10)
    assert Counter((each - start).total_seconds() for each in began) == {0: 3, 60: 3, 120: 2}
    assert [(await case.view()).status for case in cases] == ["COMPLETED"] * 8


async def test_the_oldest_goes_first_and_why_says_what_the_others_wait_for(stage):
    paced = giving("call", rate="1/h")
    await stage.open(ONE_STEP, workers=[paced])
    cases = await backlog(stage, 4)
    [wait] = (await cases[1].explain()).waits
    assert (wait.kind, wait.binding) == ("rate", "call")
    await cases[1].cancel()
    await stage.advance(hours=2)
    assert [each["number"] for each in paced.inputs] == [0, 2, 3]


@in_memory
async def test_one_tenants_backlog_does_not_keep_another_waiting(stage):
    paced = giving("call", rate="1/s")
    await stage.open(ONE_STEP, workers=[paced])
    await backlog(stage, 20)
    other = stage.hub.acting_as(Principal("bo", tenant="other", roles={"operator"}))
    case = await other.start("case", {"number": "other"})
    await case.settle()
    await stage.advance(seconds=3)
    assert {"number": "other"} in paced.inputs


@in_memory
async def test_going_on_from_a_wait_takes_no_turn_and_does_not_stand_in_line(stage):
    @worker("call", rate="1/h", concurrency=1)
    async def listen(_, work):
        return await work.receive("mail")

    await stage.open(ONE_STEP, workers=[listen])
    first, *others = await backlog(stage, 3)
    await stage.hub.send("mail", "letter")
    assert (await first.settled()).status == "COMPLETED"
    assert [(await each.explain()).waits[0].kind for each in others] == ["rate", "rate"]


@in_memory
async def test_each_attempt_takes_a_turn(stage):
    failing = giving("call", ValueError("No."), rate="1/m", backoff=0)
    await stage.start(ONE_STEP, {}, failing)
    await stage.advance(seconds=119)
    assert len(failing.inputs) == 2


@in_memory
async def test_once_work_that_only_waits_for_its_turn_has_not_begun(stage):
    definition = case_with(work("call", once=True, evidence=".number"), done=".call")
    await stage.open(definition, workers=[giving("call", rate="1/h")])
    _, waiting = await backlog(stage, 2)
    assert (await waiting.after("number", 7)).fault is None
    await stage.advance(hours=1)
    assert (await waiting.view()).status == "COMPLETED"


async def test_the_line_dissolves_when_the_rate_is_taken_away(stage):
    await stage.open(ONE_STEP, workers=[giving("call", rate="1/h")])
    cases = await backlog(stage, 3)
    await stage.restart(workers=[giving("call")])
    assert [(await case.wait(timeout=30)).status for case in cases] == ["COMPLETED"] * 3


async def test_turns_that_were_taken_at_a_slower_rate_count_only_for_the_new_period(stage):
    await stage.open(ONE_STEP, workers=[giving("call", rate="1/h")])
    await backlog(stage, 3)
    faster = giving("call", rate="1/s")
    await stage.restart(workers=[faster])
    await stage.advance(seconds=10)
    assert [each["number"] for each in faster.inputs] == [1, 2]


async def drain_second_by_second(hub, clock, count):
    """The clock moves on only when five more are done, so a turn that goes unused stops it."""
    cases = await asyncio.gather(*(hub.start("case") for _ in range(count)))
    for done, ending in enumerate(asyncio.as_completed([case.wait() for case in cases]), 1):
        await soon(ending)
        if done % 5 == 0:
            clock.stand_at(clock.now() + timedelta(seconds=1))


async def test_three_processes_use_all_of_their_rate_and_no_second_holds_more(db, tmp_path):
    log, pipe = tmp_path / "log", asyncio.subprocess.PIPE
    command = sys.executable, "-m", "tests.hub.programs.paced_node", db, log, tmp_path / "clock"
    clock, start = FileClock(tmp_path / "clock"), datetime(2020, 1, 1, tzinfo=UTC)
    clock.stand_at(start)
    options = {"cwd": Path(__file__).parents[3], "stdin": pipe, "stdout": pipe}
    async with open_hub(db, definitions=[ONE_STEP], clock=clock) as hub:
        nodes = [await asyncio.create_subprocess_exec(*command, **options) for _ in range(3)]
        try:
            for node in nodes:
                assert await node.stdout.readline() == b"ready\n"
            await drain_second_by_second(hub, clock, 12)
            clock.run()
            cases = await asyncio.gather(*(hub.start("case") for _ in range(17)))
            await cases[0].wait()
            # On SQLite one process at a time has a worker, and the next knows of its calls.
            for node in nodes[:2]:
                node.stdin.close()
            await asyncio.gather(*(case.wait() for case in cases))
        finally:
            for node in nodes:
                node.stdin.close()
                await node.wait()
    began = sorted(map(float, log.read_text().split()))
    assert Counter(each - start.timestamp() for each in began[:12]) == {0: 5, 1: 5, 2: 2}
    assert len(began) == 12 + 17
    assert min(sixth - first for first, sixth in zip(began, began[5:], strict=False)) >= 1


@pytest.mark.parametrize("rate", ["5", 5, "0/s", "-1/s", "0.5/s", "5/d", "5/s\n", "five/s", ""])
def test_a_bad_rate_is_refused_with_its_worker_and_an_example(rate):
    with pytest.raises(InvalidInput, match=r'rate of worker "call".*"5/s"'):
        giving("call", rate=rate)
