"""Runs the jobs of workers: one attempt for each, whose outcome is then committed.

A job is over when its outcome is on disk, or when none is wanted any more. A worker that has
timed out or been cancelled may never return, so its cleanup is awaited only for a bounded time, and
its thread not at all.
"""

import asyncio
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from msgspec.structs import replace

from casehub.case.model import commands
from casehub.case.model.commands import Command
from casehub.case.model.jobs import Job
from casehub.case.model.state import Item, State
from casehub.case.rules.items.work import NO_RUN, awaited, may_run, needs_logging, time_out_reason
from casehub.commit.cache import Cache, OpenCase, Watcher
from casehub.commit.committer import Committer
from casehub.commit.loader import Loader
from casehub.commit.requests import Answer, Erased, Request
from casehub.errors import CasehubError, Damaged, NotFound, StorageError
from casehub.jobs.options import FIRST_STORAGE_PAUSE, LONGEST_STORAGE_PAUSE
from casehub.jobs.work.calls import WorkCall, answer, failure
from casehub.jobs.work.deadlines import Deadlines
from casehub.jobs.work.executors import Executors
from casehub.jobs.work.pacer import Pacer
from casehub.jobs.work.run import Run
from casehub.jobs.work.undo_input import undo_input
from casehub.jobs.worker import Worker
from casehub.limits import Limits
from casehub.storage.storage import Storage
from casehub.threads import Quota

logger = logging.getLogger("casehub")

_CLEANUP_POLL_SECONDS = 0.05


@dataclass(slots=True, eq=False)
class _Attempt:
    job: Job
    worker: Worker[..., Any]
    deadlines: "Deadlines[_Attempt] | None"
    case: OpenCase
    item_id: int
    run: int
    over: "asyncio.Future[None]"
    task: "asyncio.Task[None] | None" = None
    item: Item | None = None
    """Set for as long as the worker's answer is awaited."""
    lacks_thread: bool = False
    call: WorkCall | None = None
    """Set, like `item`, while the answer is awaited."""


@dataclass(slots=True)
class _CaseAttempts:
    watcher: Watcher
    by_item: dict[int, list[_Attempt]] = field(default_factory=dict)
    cleanups: int = 0
    """Workers that are no longer wanted, and have yet to end."""


class WorkerRunner:
    def __init__(
        self,
        workers: Mapping[str, Worker[..., Any]],
        pacers: Mapping[str, Pacer],
        cache: Cache,
        loader: Loader,
        committer: Committer,
        storage: Storage,
        context_for: Callable[[WorkCall, Run], object],
        limits: Limits,
        cleanup: float,
    ) -> None:
        """`workers` and `pacers` are by address. `context_for` makes a worker's second argument.

        A worker that is cancelled gets `cleanup` seconds to end.
        """
        self._cleanup = cleanup
        self._workers = workers
        self._pacers = pacers
        self._executors = Executors()
        self._cache = cache
        self._loader = loader
        self._committer = committer
        self._definitions = storage.definitions
        self._backlog = storage.backlog
        self._queue = storage.queue
        self._context_for = context_for
        self._limits = limits
        self._loop = asyncio.get_running_loop()
        self._attempts: dict[OpenCase, _CaseAttempts] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._deadlines: dict[str, Deadlines[_Attempt]] = {
            address: Deadlines(worker.timeout, self._expire)
            for address, worker in workers.items()
            if worker.timeout is not None
        }
        self._threads = {address: Quota(worker.concurrency) for address, worker in workers.items()}
        self._cleanups: dict[asyncio.Task[None], asyncio.TimerHandle] = {}
        self._stopping = False

    @property
    def is_busy(self) -> bool:
        return bool(self._attempts)

    def run(self, job: Job) -> "asyncio.Future[None]":
        case, (item_id, run) = self._cache.hold(job.tenant, job.case_id), job.item_and_run
        worker, deadlines = self._workers[job.address], self._deadlines.get(job.address)
        attempt = _Attempt(job, worker, deadlines, case, item_id, run, self._loop.create_future())
        if not case.workers:
            self._attempts[case] = attempts = _CaseAttempts(partial(self._review, case))
            case.watchers.append(attempts.watcher)
        case.workers += 1
        self._attempts[case].by_item.setdefault(item_id, []).append(attempt)
        attempt.task = self._loop.create_task(self._attempt(attempt))
        return attempt.over

    async def stop(self) -> None:
        self._stopping = True
        self._executors.close()
        for deadlines in self._deadlines.values():
            deadlines.close()
        attempts = [
            attempt
            for of_case in self._attempts.values()
            for of_item in of_case.by_item.values()
            for attempt in of_item
        ]
        for attempt in attempts:
            if attempt.call:
                attempt.call.end()  # Or its run would close the waits that are cancelled below.
        tasks = self._tasks | {attempt.task for attempt in attempts if attempt.task}
        if tasks:
            for task in tasks - self._cleanups.keys():
                task.cancel()
            await asyncio.wait(tasks, timeout=self._cleanup)

    async def _attempt(self, attempt: _Attempt) -> None:
        case, worker, turn = attempt.case, attempt.worker, None
        try:
            if worker._rate and await self._needs_turn(attempt):
                turn = await self._pacers[attempt.job.address].turn(attempt.job)
                if turn is None:
                    return self._end(attempt)
            state, item = _known_to_be_wanted(attempt) or await self._make_sure(attempt)
            if item and state.work_withdrawn_at and await self._await_cleanups(case, state):
                state, item = await self._make_sure(attempt)
            if item is None:
                return self._end(attempt)
            definition = await self._definitions.get(state.definition)
            if _is_unwanted(item, case):
                return self._end(attempt)

            threads = self._threads[attempt.job.address]
            panels = state.seen[item.id]
            call = WorkCall(worker, case.tenant, case.id, item, panels, threads, self._executors)
            if deed := item.undoes:
                given = await undo_input(self._loader, self._definitions, case, deed)
            else:
                try:
                    given = case.reader.input(definition.bindings[item.binding], item.key, panels)
                except CasehubError as error:  # A migration has changed the projection.
                    return self._report(attempt, failure(worker, item, "failed", str(error)))
            context = self._context(attempt, call) if worker._takes_work else None
            attempt.item, attempt.call = item, call
            if attempt.deadlines:
                attempt.deadlines.begin(attempt)
            if worker._threaded and threads.is_used_up:
                await self._wait_for_thread(attempt, threads)
            if turn is None:
                outcome = await answer(call, given, context, self._limits)
            elif turn.is_good():
                with turn:
                    outcome = await answer(call, given, context, self._limits)
            else:
                self._stop_awaiting(attempt)
                return self._end(attempt)  # The job comes again, and takes another turn.
            if self._stop_awaiting(attempt):
                self._report(attempt, outcome)
            elif isinstance(outcome, commands.Succeed):
                # The result is refused even if it overtakes its time-out.
                await self._committer.submit(case.tenant, case.id, replace(outcome, run=NO_RUN))
        except Exception as error:
            self._end(attempt, error)

    async def _needs_turn(self, attempt: _Attempt) -> bool:
        state = (await self._loader.read(attempt.case.tenant, attempt.case.id)).state
        item = awaited(state, attempt.item_id, attempt.run)
        return item is not None and item.resumed_run != item.run

    def _context(self, attempt: _Attempt, call: WorkCall) -> object:
        unwind, threaded = partial(self._unwind, attempt), attempt.worker._threaded
        run = Run(self._committer, call.tenant, call.case_id, call.item, unwind, threaded=threaded)
        call.run = run
        return self._context_for(call, run)

    def _unwind(self, attempt: _Attempt, command: Command | None) -> None:
        if attempt.item:
            report = (
                partial(self._report, attempt, command) if command else partial(self._end, attempt)
            )
            self._abandon(attempt, report)

    async def _await_cleanups(self, case: OpenCase, state: State) -> bool:
        """Let the case's withdrawn workers end first, in any process. False if there are none."""
        attempts = self._attempts[case]
        if state.updated_at - (state.work_withdrawn_at or 0) > self._cleanup * 1e6:
            return False
        with suppress(TimeoutError):
            async with asyncio.timeout(self._cleanup):
                while attempts.cleanups or await self._queue.lingers_elsewhere(case.id):
                    await asyncio.sleep(_CLEANUP_POLL_SECONDS)
        return True

    async def _wait_for_thread(self, attempt: _Attempt, threads: Quota) -> None:
        """For as long as the worker's time-out, which then begins again."""
        attempt.lacks_thread = True
        await threads.until_free()
        attempt.lacks_thread = False
        if attempt.deadlines:
            attempt.deadlines.end(attempt)
            attempt.deadlines.begin(attempt)

    async def _make_sure(self, attempt: _Attempt) -> tuple[State, Item | None]:
        """The item, if by the database it is to run. Some work is logged before it begins."""
        tenant, case_id = attempt.case.tenant, attempt.case.id
        state = (await self._loader.read(tenant, case_id)).state
        item = awaited(state, attempt.item_id, attempt.run)
        if item and needs_logging(item):
            draft = await self._committer.submit(tenant, case_id, commands.Call(item.id, item.run))
            assert draft
            state, item = draft.state, awaited(draft.state, item.id, item.run)
        return state, item if item and may_run(state, item) else None

    def _report(
        self, attempt: _Attempt, outcome: Command, pause: float = FIRST_STORAGE_PAUSE
    ) -> None:
        # Whatever a worker makes of the closing's cancellation, its item resumes untouched.
        if self._stopping:
            return self._end(attempt)
        request = Request(outcome, partial(self._reported, attempt, outcome, pause))
        return self._committer.send(attempt.case.tenant, attempt.case.id, request)

    def _reported(self, attempt: _Attempt, outcome: Command, pause: float, answer: Answer) -> None:
        """The work is done, so while the database fails its outcome waits, and is not lost."""
        if isinstance(answer, StorageError) and not isinstance(answer, Damaged):
            logger.warning("An outcome for case %s waits to be stored: %s", attempt.case.id, answer)
            longer = min(2 * pause, LONGEST_STORAGE_PAUSE)
            self._loop.call_later(pause, self._report, attempt, outcome, longer)
        else:
            self._end(attempt, answer if isinstance(answer, Exception) else None)

    def _expire(self, attempt: _Attempt) -> None:
        item, worker = attempt.item, attempt.worker
        assert item
        reason = time_out_reason(worker.timeout or 0)
        # A thread goes on regardless, and work that cannot be undone must not run twice at once.
        still_at_it = item.once and worker._threaded and not attempt.lacks_thread
        if still_at_it:
            reason += " It may still act: check before you retry."
        elif attempt.lacks_thread:
            most = self._threads[attempt.job.address].most
            reason += f" It never began, since {most} earlier calls still hold their threads."
        expiry = failure(worker, item, "expired", reason, again=not still_at_it)
        self._abandon(attempt, partial(self._report, attempt, expiry))

    def _review(self, case: OpenCase, state: State | None) -> None:
        """Cancel the attempts whose answers are no longer wanted."""
        if state is None:
            self._keep(self._loop.create_task(self._look_again(case)))
        elif attempts := self._attempts.get(case):
            by_item = attempts.by_item
            for item_id in by_item.keys() & state.touched if case.just_committed else [*by_item]:
                for attempt in by_item[item_id][:]:
                    if attempt.item and _is_unwanted(attempt.item, case):
                        attempts.cleanups += 1
                        self._abandon(attempt, partial(self._withdrawn, attempt, attempts))

    def _withdrawn(self, attempt: _Attempt, attempts: _CaseAttempts) -> None:
        attempts.cleanups -= 1
        self._end(attempt)

    async def _look_again(self, case: OpenCase) -> None:
        with suppress(CasehubError):
            await self._loader.read(case.tenant, case.id)

    def _abandon(self, attempt: _Attempt, then: Callable[[], None]) -> None:
        """Cancel the worker, and call `then` once it has ended or has had its time to."""
        self._stop_awaiting(attempt)
        task = attempt.task
        assert task
        self._keep(task)
        if attempt.worker._threaded and not attempt.lacks_thread:
            # A thread cannot be stopped. Its result still comes, so that the log can show it.
            return then()

        def go_on(_: object = None) -> None:
            if timer := self._cleanups.pop(task, None):
                timer.cancel()
                then()

        self._cleanups[task] = self._loop.call_later(self._cleanup, go_on)
        task.add_done_callback(go_on)
        task.cancel()
        return None

    def _stop_awaiting(self, attempt: _Attempt) -> bool:
        """False if that has happened already."""
        item, attempt.item = attempt.item, None
        call, attempt.call = attempt.call, None
        if call:
            call.end()
        if attempt.deadlines:
            attempt.deadlines.end(attempt)
        return item is not None

    def _end(self, attempt: _Attempt, error: Exception | None = None) -> None:
        if attempt.task is None:
            return
        case, attempt.task = attempt.case, None
        attempts = self._attempts[case]
        attempts.by_item[attempt.item_id].remove(attempt)
        if not attempts.by_item[attempt.item_id]:
            del attempts.by_item[attempt.item_id]
        case.workers -= 1
        if not case.workers:
            case.watchers.remove(self._attempts.pop(case).watcher)
        self._cache.release(case)
        if attempt.over.cancelled():
            return
        if error is None or isinstance(error, NotFound | Erased):
            attempt.over.set_result(None)
        elif isinstance(error, Damaged):
            self._keep(self._loop.create_task(self._park(attempt, error)))
        else:
            attempt.over.set_exception(error)

    async def _park(self, attempt: _Attempt, damage: Damaged) -> None:
        try:
            await self._backlog.park(attempt.job, damage)
        except StorageError as error:
            if not attempt.over.done():
                attempt.over.set_exception(error)
        finally:
            if not attempt.over.done():
                attempt.over.set_result(None)

    def _keep(self, task: "asyncio.Task[Any]") -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


def _known_to_be_wanted(attempt: _Attempt) -> tuple[State, Item] | None:
    """The database need not be asked about a case that this process was the last to change."""
    case = attempt.case
    if not (case.stored and case.just_committed):
        return None
    state = case.stored.state
    item = awaited(state, attempt.item_id, attempt.run)
    return (state, item) if item and not (item.once or item.undoable or state.halted) else None


def _is_unwanted(item: Item, case: OpenCase) -> bool:
    """Work marked `once` is never cut off half way."""
    if item.once or case.stored is None or case.stored.state.seq < item.id:
        return False
    now = case.stored.state.live.get(item.id)
    return now is None or now.run > item.run
