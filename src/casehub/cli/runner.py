"""`run`: starts cases, follows them, and prints their results in the order of the file."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass

from casehub import CaseView, Conflict, Definition, Hub
from casehub.cli.exits import Exit, exit_for
from casehub.cli.inputs.starts import Start
from casehub.cli.options import SharedOptions
from casehub.cli.output import phrases, terminal
from casehub.cli.output.progress import ProgressPrinter, TimeBudget, report, settled
from casehub.cli.prompts import TaskPrompter
from casehub.values import Json

_REFRESH_SECONDS = 0.1
_QUIET_SECONDS = 5
_READ_AHEAD = 20
"""Times `parallel`: how many results may wait in memory for a slow one before them."""


@dataclass
class CaseRunner:
    shared: SharedOptions
    hub: Hub
    definition: Definition
    semantic: dict[str, Json]
    prompter: TaskPrompter | None
    to_the_end: bool
    """Wait for timers, and for what other processes do."""

    def __post_init__(self) -> None:
        self._budget = TimeBudget(self.shared.timeout)

    async def one(self, start: Start) -> Exit:
        case = self.hub.case(await self._start(start))
        terminal.note(f"Case {case.id} ({self.definition.name})")
        printer = ProgressPrinter(case)
        view = await printer.follow(self._budget)
        while await self._ask(view):
            view = await printer.follow(self._budget)
        if self.to_the_end:
            view = await printer.follow(self._budget, to_the_end=True)
        await report(self.shared, case, view, given=start.input)
        return exit_for([view.status])

    async def many(self, starts: Sequence[Start], parallel: int) -> Exit:
        tally, room = _Tally(len(starts)), asyncio.Semaphore(parallel)
        latest: dict[str, asyncio.Task[CaseView | Conflict]] = {}
        flying: deque[tuple[Start, asyncio.Task[CaseView | Conflict]]] = deque()
        try:
            for start in starts:
                # A case should recall what the lines above it have left about the same entity.
                earlier = [latest[entity] for entity in start.recalls if entity in latest]
                task = asyncio.create_task(self._settle(start, earlier, room, tally))
                latest.update(dict.fromkeys(start.recalls, task))
                flying.append((start, task))
                if len(flying) >= parallel * _READ_AHEAD:
                    await self._finish(*flying[0], tally)
                    oldest, done = flying.popleft()
                    for entity in oldest.recalls:
                        if latest.get(entity) is done:
                            del latest[entity]
            for start, task in flying:
                await self._finish(start, task, tally)
        finally:
            for _, task in flying:
                task.cancel()
            await asyncio.gather(*(task for _, task in flying), return_exceptions=True)
            terminal.note(tally.summary())
        return tally.exit()

    async def _start(self, start: Start) -> str:
        name, version = self.definition.qualified_name, self.definition.version
        case = await self.hub.start(
            name, start.input, key=start.key, semantic=self.semantic, version=version
        )
        return case.id

    async def _settle(
        self,
        start: Start,
        earlier: Sequence[asyncio.Task[CaseView | Conflict]],
        room: asyncio.Semaphore,
        tally: "_Tally",
    ) -> CaseView | Conflict:
        if earlier:
            await asyncio.wait(earlier)
        async with room:
            try:
                case = self.hub.case(await self._start(start))
            except Conflict as refusal:
                return refusal
            tally.started += 1
            view = await settled(case, self._budget)
            tally.settled += 1
            return view

    async def _finish(
        self, start: Start, task: asyncio.Task[CaseView | Conflict], tally: "_Tally"
    ) -> None:
        while not task.done():
            tally.show()
            await asyncio.wait([task], timeout=_REFRESH_SECONDS)
        view = task.result()
        if isinstance(view, Conflict):
            terminal.note(f"{start.unit.title()} {start.number}: {view}")
            tally.statuses["REFUSED"] += 1
            return
        case = self.hub.case(view.id)
        while await self._ask(view):
            view = await settled(case, self._budget)
        if self.to_the_end:
            view = await settled(case, self._budget, to_the_end=True)
        tally.statuses[view.status] += 1
        if self.shared.json:
            terminal.result_json(view)
        else:
            line = f"{start.number:>4}  {view.id}  {phrases.status_of(view):<9}"
            terminal.result(f"{line}  {phrases.outcome_of(view)}".rstrip(), status=view.status)

    async def _ask(self, view: CaseView) -> bool:
        if self.prompter is None or view.status not in ("WAITING", "RUNNING"):
            return False
        began = time.monotonic()
        asked = await self.prompter.ask_one(self.hub.case(view.id))
        self._budget.extend(time.monotonic() - began)
        return asked


class _Tally:
    def __init__(self, total: int) -> None:
        self.started = 0
        self.settled = 0
        self.statuses: Counter[str] = Counter()
        self._total = total
        self._began = self._spoke = time.monotonic()

    def show(self) -> None:
        text = f"{self.settled:,} of {self._total:,} done, {self.started - self.settled:,} running"
        if not terminal.show_status(text) and time.monotonic() > self._spoke + _QUIET_SECONDS:
            self._spoke = time.monotonic()
            terminal.note(text)

    def summary(self) -> str:
        if self.statuses.total() < self._total:
            return (
                f"Stopped with {self.started:,} of {self._total:,} cases started. "
                '"casehub work" goes on with those.'
            )
        counts = ", ".join(f"{n:,} {status.lower()}" for status, n in self.statuses.most_common())
        text = f"{self._total:,} cases in {time.monotonic() - self._began:.1f} s: {counts}."
        if self.statuses.keys() - {"COMPLETED", "FAILED", "REFUSED"}:
            text += " To see why one is where it is: casehub why ID"
        return text

    def exit(self) -> Exit:
        return Exit.BAD_INPUT if "REFUSED" in self.statuses else exit_for(self.statuses)
