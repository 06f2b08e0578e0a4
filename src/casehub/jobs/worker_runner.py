"""Runs the jobs of workers: one attempt for each, whose outcome is then committed.

A job is over when its outcome is on disk, or when none is wanted any more. It never waits for a
worker that has timed out or been cancelled, since that worker may never return.
"""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from casehub.case.model import commands
from casehub.case.model.commands import Command
from casehub.case.model.jobs import Job
from casehub.case.model.state import Item, State
from casehub.case.rules.work import awaited, may_run
from casehub.commit.cache import OpenCase
from casehub.commit.committer import Erased, Executor
from casehub.commit.roster import Roster
from casehub.errors import CasehubError, NotFound, StorageError
from casehub.jobs.calls import answer, failure
from casehub.jobs.deadlines import Deadlines
from casehub.jobs.worker import WorkContext, Worker
from casehub.limits import Limits

if TYPE_CHECKING:
    from casehub.hub.hub import Hub

logger = logging.getLogger("casehub")

_NO_RUN = -1


@dataclass(slots=True, eq=False)
class _Attempt:
    job: Job
    worker: Worker[..., Any]
    case: OpenCase
    over: "asyncio.Future[None]"
    task: "asyncio.Task[None] | None" = None
    item: Item | None = None
    """Set for as long as the worker's answer is awaited."""


class WorkerRunner:
    def __init__(
        self,
        executor: Executor,
        roster: Roster,
        workers: Mapping[str, Worker[..., Any]],
        hub_for: Callable[[str, str, str], "Hub"],
        limits: Limits,
    ) -> None:
        """`workers` are by address. `hub_for` takes a tenant, a worker's name and a case's id."""
        self._executor = executor
        self._roster = roster
        self._workers = workers
        self._hub_for = hub_for
        self._limits = limits
        self._loop = asyncio.get_running_loop()
        self._attempts: dict[OpenCase, set[_Attempt]] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._deadlines: dict[str, Deadlines[_Attempt]] = {
            address: Deadlines(worker.timeout, self._expire)
            for address, worker in workers.items()
            if worker.timeout is not None
        }
        self._stopping = False
        executor.cache.on_change = self._review

    def is_busy(self, case: OpenCase) -> bool:
        return case in self._attempts

    def run(self, job: Job) -> "asyncio.Future[None]":
        case = self._executor.cache.hold(job.tenant, job.case_id)
        attempt = _Attempt(job, self._workers[job.address], case, self._loop.create_future())
        self._attempts.setdefault(case, set()).add(attempt)
        attempt.task = self._loop.create_task(self._attempt(attempt))
        return attempt.over

    async def stop(self) -> None:
        self._stopping = True
        for deadlines in self._deadlines.values():
            deadlines.close()
        running = (each.task for attempts in self._attempts.values() for each in attempts)
        if tasks := {*self._tasks, *filter(None, running)}:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=1)

    async def _attempt(self, attempt: _Attempt) -> None:
        case, job = attempt.case, attempt.job
        try:
            stored = case.stored
            if stored is None or job.name not in case.announced:
                stored = await self._executor.read(job.tenant, job.case_id)
            state = stored.state
            definition = await self._executor.definitions.get(state.definition)
            item = awaited(state, job.number, int(job.detail))
            if item and item.once and not item.called:
                called = commands.Call(item.id, item.run)
                draft = await self._executor.submit(case.tenant, case.id, called)
                assert draft
                state, definition = draft.state, draft.definition
                item = awaited(state, item.id, item.run)
            if item is None or not may_run(state, item) or _is_unwanted(item, case):
                return self._end(attempt)

            worker, seen = attempt.worker, state.seen[item.id]
            try:
                given = case.reader.input(definition.bindings[item.binding], item.key, seen)
            except CasehubError as error:  # A migration has changed the projection.
                return await self._report(attempt, failure(worker, item, "failed", str(error)))
            work = self._context(worker, state, item) if worker._takes_work else None
            attempt.item = item
            if deadlines := self._deadlines.get(job.address):
                deadlines.begin(attempt)
            outcome = await answer(worker, item, given, work, self._limits)
            if self._stop_awaiting(attempt):
                await self._report(attempt, outcome)
            elif isinstance(outcome, commands.Succeed):
                # No item has this run, so the result is refused even if it overtakes its time-out.
                await self._executor.submit(case.tenant, case.id, replace(outcome, run=_NO_RUN))
        except Exception as error:
            self._end(attempt, error)

    def _context(self, worker: Worker[..., Any], state: State, item: Item) -> WorkContext:
        tenant, case_id = state.tenant, state.case_id
        return WorkContext(
            case_id=state.case_id,
            tenant=tenant,
            binding=item.binding,
            attempt=item.attempt,
            idempotency_key=f"{state.case_id}-{item.id}",
            hub=lambda: self._hub_for(tenant, worker.name, case_id),
            panels=state.seen[item.id],
            limits=self._limits,
        )

    async def _report(self, attempt: _Attempt, outcome: Command) -> None:
        """The work is done, so while the database fails its outcome waits, and is not lost."""
        case, pause = attempt.case, 0.05
        # Whatever a worker makes of the closing's cancellation, its item resumes untouched.
        while not self._stopping:
            try:
                if isinstance(outcome, commands.Fail) and outcome.retry_in is None:
                    await self._roster.refresh()  # Who is left to try decides whether it faults.
                await self._executor.submit(case.tenant, case.id, outcome)
            except StorageError as error:
                logger.warning("An outcome for case %s waits to be stored: %s", case.id, error)
                await asyncio.sleep(pause := min(pause * 2, 2))
            except Exception as error:
                return self._end(attempt, error)
            else:
                break
        return self._end(attempt)

    def _expire(self, attempt: _Attempt) -> None:
        item, worker = attempt.item, attempt.worker
        assert item
        self._abandon(attempt)
        reason = f"It timed out after {worker.timeout:g} s."
        # A thread goes on regardless, and work that cannot be undone must not run twice at once.
        still_at_it = item.once and worker._threaded
        if still_at_it:
            reason += " It may still act: check before you retry."
        outcome = failure(worker, item, "expired", reason, again=not still_at_it)
        self._spawn(self._report(attempt, outcome))

    def _review(self, case: OpenCase, state: State | None) -> None:
        """Cancel the attempts whose answers are no longer wanted."""
        attempts = self._attempts.get(case)
        if attempts and state is None:
            self._spawn(self._look_again(case))
        elif attempts:
            for attempt in [
                each for each in attempts if each.item and _is_unwanted(each.item, case)
            ]:
                self._abandon(attempt)
                self._end(attempt)

    async def _look_again(self, case: OpenCase) -> None:
        with suppress(CasehubError):
            await self._executor.read(case.tenant, case.id)

    def _abandon(self, attempt: _Attempt) -> None:
        self._stop_awaiting(attempt)
        assert attempt.task
        self._keep(attempt.task)
        # A thread cannot be stopped. Its result still comes, so that the log can show it.
        if not attempt.worker._threaded:
            attempt.task.cancel()

    def _stop_awaiting(self, attempt: _Attempt) -> bool:
        """False if that has happened already."""
        item, attempt.item = attempt.item, None
        if deadlines := self._deadlines.get(attempt.job.address):
            deadlines.end(attempt)
        return item is not None

    def _end(self, attempt: _Attempt, error: Exception | None = None) -> None:
        case, over = attempt.case, attempt.over
        attempts = self._attempts.get(case)
        if not attempts or attempt not in attempts:
            return
        attempts.remove(attempt)
        if not attempts:
            del self._attempts[case]
        self._executor.cache.release(case)
        if over.cancelled():
            return
        if error is None or isinstance(error, NotFound | Erased):
            over.set_result(None)
        else:
            over.set_exception(error)

    def _spawn(self, coroutine: Coroutine[Any, Any, None]) -> None:
        self._keep(self._loop.create_task(coroutine))

    def _keep(self, task: "asyncio.Task[Any]") -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


def _is_unwanted(item: Item, case: OpenCase) -> bool:
    """Work marked `once` is never cut off half way."""
    if item.once or case.stored is None or case.stored.state.seq < item.id:
        return False
    now = case.stored.state.live.get(item.id)
    return now is None or now.run > item.run
