import asyncio
import sys
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from casehub import open_hub
from tests.hub.programs.crashing import ORDER, STEPS, workers
from tests.hub.stage import soon

KILLS = 5


async def killed_after(lines, db, run):
    """All that the process said, of which it is killed on saying so many lines."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "tests.hub.programs.crashing", db, str(run)),
        stdout=asyncio.subprocess.PIPE,
        cwd=Path(__file__).parents[3],
    )
    try:
        said = [await process.stdout.readline() for _ in range(lines)]
    finally:
        process.kill()
        rest, _ = await process.communicate()
    assert all(said), "The process ended by itself."
    return [tuple(line.decode().split()) for line in said + rest.splitlines()]


async def results_on_disk(hub):
    views = await hub.cases(limit=None)
    return {(view.id, step) for view in views for step in STEPS if step in view.working}


@pytest.mark.timeout(600)
async def test_a_killed_process_loses_nothing_and_repeats_only_work_in_flight(db):
    random, calls, finished = Random(4), [], set()
    for run in range(KILLS):
        said = await killed_after(random.randint(1, 120), db, run)
        called = [line[1:] for line in said if line[0] == "called"]
        assert finished.isdisjoint(call[:2] for call in called)
        calls += called
        async with open_hub(db, definitions=[ORDER]) as hub:
            for what, id, *rest in said:
                if what == "started":
                    assert (await hub.find("case", rest[0])).id == id
                elif what != "called":
                    assert what in (await hub.case(id).view()).working
            finished = await results_on_disk(hub)

    def report(_, *call):
        calls.append(call)

    before = len(calls)
    async with open_hub(db, workers=workers(report)) as hub:
        for approval in await hub.tasks(limit=None):
            await hub.complete_task(approval.id)
        cases = [hub.case(view.id) for view in await hub.cases(limit=None)]
        for case in cases:
            if "paid" not in (await case.view()).working:
                await case.signal("paid", True)
        views = [await soon(case.wait()) for case in cases]

    assert finished.isdisjoint(call[:2] for call in calls[before:])
    assert len(set(calls)) == len(cases) * len(STEPS), "A step was called under two keys."
    assert max(Counter(calls).values()) > 1, "No kill fell on work in flight."
    for view in views:
        runs = {each["name"]: each["runs"] for each in view.episodic["workers"]}
        assert (view.status, runs) == ("COMPLETED", dict.fromkeys(STEPS, 1))
