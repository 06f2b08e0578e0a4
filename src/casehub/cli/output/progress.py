"""Follows one case as far as it goes: live progress, its tasks at a terminal, and the result."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from casehub import Case, CaseView, Explanation
from casehub.cli.exits import Exit, exit_for
from casehub.cli.options import SharedOptions
from casehub.cli.output import phrases, terminal
from casehub.values import Json, same

T = TypeVar("T")

_AT_ONCE = 100
"""Commands that are in flight together share their writes to disk."""
_REFRESH_SECONDS = 0.1
_MOST_WAITS = 5


class TimeBudget:
    """What is left of `--timeout`, which does not run while a person is being asked."""

    def __init__(self, seconds: float | None) -> None:
        self._until = None if seconds is None else time.monotonic() + seconds

    @property
    def left(self) -> float | None:
        return None if self._until is None else max(self._until - time.monotonic(), 0)

    def extend(self, seconds: float) -> None:
        if self._until is not None:
            self._until += seconds


async def settled(case: Case, budget: TimeBudget, *, to_the_end: bool = False) -> CaseView:
    """The case once it can go no further here, or as it is when the time runs out."""
    with suppress(TimeoutError):
        async with asyncio.timeout(budget.left):
            if to_the_end:
                await case.wait()
            return await case.settle()
    return await case.view()


async def for_each(ids: Sequence[str], step: Callable[[str], Awaitable[T]], done: str) -> list[T]:
    results: dict[str, T] = {}
    pending = iter(ids)

    async def take_turns() -> None:
        for case_id in pending:
            results[case_id] = await step(case_id)
            if len(results) % _AT_ONCE == 0:
                terminal.show_status(f"{len(results):,} of {len(ids):,} {done}")

    tasks = [asyncio.create_task(take_turns()) for _ in range(_AT_ONCE)]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        terminal.clear_status()
    return [results[case_id] for case_id in ids]


class ProgressPrinter:
    """Tells a case's events as they happen."""

    def __init__(self, case: Case, after: int = 0) -> None:
        self._case = case
        self._told = after

    async def follow(self, budget: TimeBudget, *, to_the_end: bool = False) -> CaseView:
        settling = asyncio.ensure_future(settled(self._case, budget, to_the_end=to_the_end))
        began = time.monotonic()
        try:
            while not (await asyncio.wait([settling], timeout=_REFRESH_SECONDS))[0]:
                await self._catch_up()
                terminal.show_status(f"  ... {time.monotonic() - began:.0f} s")
            await self._catch_up()
            return settling.result()
        finally:
            settling.cancel()
            terminal.clear_status()

    async def _catch_up(self) -> None:
        for event in await self._case.events(after=self._told):
            self._told = event.seq
            if line := phrases.progress_of(event):
                terminal.note(f"  {line}")


async def settle_and_report(shared: SharedOptions, case: Case, before: CaseView) -> Exit:
    """After an act on `case`, go as far as the workers allow, and report where it stands."""
    view = await ProgressPrinter(case, before.seq).follow(TimeBudget(shared.timeout))
    await report(shared, case, view, given=before.working)
    return exit_for([view.status])


async def report(
    shared: SharedOptions, case: Case, view: CaseView, *, given: Mapping[str, Json]
) -> None:
    """In words, only those keys of the working panel that are not as `given`."""
    if shared.json:
        terminal.result_json(view)
    else:
        goals = ", ".join(view.episodic.get("goals", ()))
        terminal.result(
            f"{view.id}  {phrases.status_of(view)}  {goals}".rstrip(), status=view.status
        )
        news = {key: now for key, now in view.working.items() if not same(now, given.get(key))}
        for line in phrases.members(news):
            terminal.result(line)
    if why := await _what_is_left(case, view):
        terminal.note(why.summary)
        for wait in [wait for wait in why.waits if wait.kind != "fault"][:_MOST_WAITS]:
            terminal.note(f"  - {wait}")
        terminal.note(f"For more: casehub why {view.id[:8]}")


async def _what_is_left(case: Case, view: CaseView) -> Explanation | None:
    """Of a case that has ended, only its undoing is worth telling."""
    why = await case.explain()
    is_over = view.status in ("COMPLETED", "FAILED", "CANCELLED")
    return None if is_over and all(each.state != "undoing" for each in why.bindings) else why
