"""Pydantic AI's own suite for durable engines, against a real hub."""

import re
from pathlib import Path

import pytest
from pydantic_ai.durable_exec import conformance

from casehub import GiveUp, open_hub, worker
from casehub.agents.pydantic_ai import CasehubDurability, durable_worker
from tests.agents.durable_agents import DEFINITION, steps_of


class Engine:
    """Every run ends by giving up, so that `retry` runs the agent again over its records."""

    name = "casehub"

    def __init__(self, db):
        self._db = db
        self._agent_worker = self._prompt = self._output = None
        self._records_to_copy = []

    def durability(self):
        return CasehubDurability()

    async def work(self, input, work):
        self._output = None
        if self._records_to_copy:
            for step in self._records_to_copy:
                await work.step(step["name"], lambda result: result, step["result"])
            self._records_to_copy = []
        else:
            try:
                self._output = await self._agent_worker(self._prompt, work)
            except Exception as error:
                self._output = error.__cause__ or error
        raise GiveUp("To be recovered.")

    async def run(self, agent, prompt):
        self._agent_worker, self._prompt = durable_worker("answer", agent), prompt
        async with self._open_hub() as hub:
            return await self._outcome(await hub.start("answer"))

    async def recover(self, run, *, after=None):
        """A log cannot be cut short, so another case is given the first of its records."""
        async with self._open_hub() as hub:
            case = hub.case(run.id)
            if after:
                self._records_to_copy = (await steps_of(case))[:after]
                case = await hub.start("answer")
                await case.settle()
            await case.retry()
            return await self._outcome(case)

    def _open_hub(self):
        workers = [worker("answer", name="agent")(self.work)]
        return open_hub(self._db, definitions=[DEFINITION], workers=workers)

    async def _outcome(self, case):
        await case.settle()
        units = [step["name"].partition(": ")[2] for step in await steps_of(case)]
        return conformance.EngineRun(case.id, self._output, units)


class TestCasehub(conformance.DurableEngineSuite):
    """A cell that is not supported would be declared in `support`, with its reason."""

    @pytest.fixture
    def anyio_backend(self):
        return "asyncio"

    @pytest.fixture
    def engine(self, tmp_path):
        return Engine(str(tmp_path / "cases.db"))


def test_the_manual_gives_the_count_of_cells():
    page = (Path(__file__).parents[2] / "docs/how-to/durable-agents.md").read_text(encoding="utf-8")
    cells = len({*TestCasehub.cases, *TestCasehub.scenarios, conformance.CONCURRENT_UNITS})
    stated = re.search(r"(\d+)\s+of\s+its\s+(\d+)\s+cells", page).groups()
    assert tuple(map(int, stated)) == (cells - len(TestCasehub.support), cells)
