"""Processes that are killed, by a job or from outside."""

import asyncio
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from casehub import open_hub
from tests.hub.programs.dying import CASE, act, audit
from tests.hub.stage import giving, soon


@pytest.fixture
def db(db):
    return db.replace("takeover=4", "takeover=1")


class Supervisor:
    """Starts the process again whenever it has died."""

    def __init__(self, db):
        self.db, self.deaths, self.said = db, 0, []

    async def start(self):
        self.process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "tests.hub.programs.dying", self.db),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            cwd=Path(__file__).parents[3],
        )

    async def hear(self):
        if line := await self.process.stdout.readline():
            self.said.append(tuple(line.decode().split()))
        return line

    async def kill(self):
        with suppress(ProcessLookupError):
            self.process.kill()
        unheard, _ = await self.process.communicate()
        self.said += [tuple(line.split()) for line in unheard.decode().splitlines()]

    async def stop(self):
        await self.process.communicate(b"\n")
        assert self.process.returncode == 0

    async def until(self, awaitable):
        async def supervise():
            while True:
                while await self.hear():
                    pass
                await self.kill()
                self.deaths += 1
                await self.start()

        await self.start()
        supervising = asyncio.create_task(supervise())
        try:
            return await soon(awaitable)
        finally:
            supervising.cancel()
            await asyncio.wait([supervising])
            await self.kill()

    @property
    def calls(self):
        return Counter(case_id for what, case_id in self.said if what == "began")


@pytest.fixture
async def hub(db):
    """It has neither the worker nor the observer, but they are on the roster."""
    async with open_hub(db, workers=[act], observers=[audit]):
        pass
    async with open_hub(db, definitions=[CASE]) as hub:
        yield hub


async def started(hub, *deeds):
    return [await hub.start("case", {"does": deed}) for deed in deeds]


async def all_over(cases):
    return [await case.wait() for case in cases]


async def test_an_item_that_keeps_killing_its_process_faults_its_own_case_alone(db, hub):
    cases = await started(hub, "work", "work", "kill", "work", "work", "work")
    supervisor = Supervisor(db)
    views = await supervisor.until(all_over(cases))
    poisonous = views.pop(2)
    assert [view.status for view in views] == ["COMPLETED"] * 5
    assert poisonous.status == "FAULTED"
    assert "Its process died 4 times while it ran" in poisonous.fault
    assert supervisor.deaths == 4
    assert max(supervisor.calls[view.id] for view in views) <= 2

    async with open_hub(db, workers=[giving("a")]):
        await cases[2].retry()
        assert (await soon(cases[2].wait())).status == "COMPLETED"


async def test_two_such_items_are_both_found(db, hub):
    views = await Supervisor(db).until(all_over(await started(hub, "kill", "work", "kill", "work")))
    assert [view.status for view in views] == ["FAULTED", "COMPLETED"] * 2


async def test_an_observers_call_that_keeps_killing_its_process_is_parked(db, hub):
    [case] = await started(hub, "kill its observer")

    async def parked():
        while not any(counts.parked for counts in (await hub.count_jobs()).values()):
            await asyncio.sleep(0.05)

    await Supervisor(db).until(parked())
    assert "Its process died 4 times" in str(await case.explain())


async def test_after_a_kill_the_suspects_run_one_at_a_time_and_nobody_faults(db, hub):
    cases = await started(hub, *["work"] * 4)
    supervisor = Supervisor(db)
    await supervisor.start()
    await soon(supervisor.hear())
    await supervisor.kill()

    supervisor.said.clear()
    views = await supervisor.until(all_over(cases))
    assert {view.status for view in views} == {"COMPLETED"}
    whats = [what for what, _ in supervisor.said]
    assert whats == ["began", "ended"] * (len(whats) // 2) != []


async def test_closing_is_no_death_even_for_a_suspect(db, hub):
    [case] = await started(hub, "hang")
    supervisor = Supervisor(db)
    for end in [supervisor.kill, *[supervisor.stop] * 3]:
        await supervisor.start()
        await soon(supervisor.hear())
        await end()
    async with open_hub(db, workers=[giving("a")]):
        assert (await soon(case.wait())).status == "COMPLETED"
