"""Under random corrections and orders of results, a plan is its functions called in order."""

import asyncio
import os
import random

import pytest

from tests.hub.stage import PATIENCE
from tests.plans.programs import run_program
from tests.plans.random_plans import NUMBERS, SIGNAL, in_order, program_of, random_steps, touched_by

SEEDS = range(int(os.environ.get("CASEHUB_TEST_SEEDS", "25")))


class Trial:
    """Each call waits until the test lets it return."""

    def __init__(self, rng):
        self.rng, self.steps = rng, random_steps(rng)
        self.given = {**{name: rng.randrange(4) for name in NUMBERS}, "rows": self._rows()}
        self.calls = []
        self.live = {}
        self._arrivals, self._releases, self._seq = asyncio.Queue(), {}, 0

    def _rows(self):
        return self.rng.sample(range(5), self.rng.randrange(4))

    async def called(self, name, arguments):
        release = self._releases[name, str(arguments.get("row", ""))] = asyncio.Event()
        self._arrivals.put_nowait((name, arguments))
        await release.wait()
        return next(each for each in self.steps if each.name == name).result(arguments)

    async def follow(self, case):
        """Wait for the calls of all that has fired. None may be on a value that will not last."""
        right = in_order(self.steps, self.given).calls
        for event in (await case.events())[self._seq :]:
            self._seq = event.seq
            if event.type == "PlanItemOpened":
                self.live[event.binding, event.data.get("key", "")] = None
                self.calls.append(await asyncio.wait_for(self._arrivals.get(), PATIENCE))
                assert self.calls[-1] in right
            elif event.type in ("PlanItemCompleted", "BindingRetracted"):
                for key in event.data.get("keys") or [event.data.get("key", "")]:
                    self.live.pop((event.binding, key), None)

    async def finish_one(self, case):
        self._releases[self.rng.choice(list(self.live))].set()
        await case.until("PlanItemCompleted", after=self._seq)
        await self.follow(case)

    async def finish_all(self, case):
        while self.live:
            await self.finish_one(case)
        assert (await case.view()).working == in_order(self.steps, self.given).facts

    async def correct(self, case):
        name = self.rng.choice([*NUMBERS, SIGNAL, "rows"])
        value = self._rows() if name == "rows" else self.rng.randrange(4)
        is_news, self.given[name] = value != self.given.get(name), value
        await case.signal(name, value)
        await self.follow(case)
        return name if is_news else None


@pytest.mark.parametrize("seed", SEEDS)
async def test_a_settled_case_holds_what_python_gives_and_redoes_only_what_was_touched(
    seed, stage, tmp_path
):
    rng = random.Random(seed)
    trial = Trial(rng)
    plan = run_program(tmp_path, program_of(rng, trial.steps), called=trial.called)["plan"]
    case = await stage.start(plan, trial.given)
    await trial.follow(case)
    for _ in range(8):
        await (trial.finish_one if trial.live and rng.random() < 0.6 else trial.correct)(case)
    await trial.finish_all(case)

    for _ in range(4):
        before, trial.calls = in_order(trial.steps, trial.given), []
        corrected = await trial.correct(case)
        await trial.finish_all(case)
        after = in_order(trial.steps, trial.given)
        touched = touched_by(corrected, trial.steps, before, after)
        assert {name for name, _ in trial.calls} <= touched
        assert all(trial.calls.count(each) == 1 for each in trial.calls)
    assert (await case.after("end", True)).status == "COMPLETED"
