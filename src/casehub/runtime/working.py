"""Runs workers: one attempt for each job, whose outcome becomes a command."""

import asyncio
import inspect
import logging
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal

from msgspec.structs import replace

from casehub.case import commands
from casehub.case.commands import Command
from casehub.case.jobs import Job
from casehub.case.reading import Reader
from casehub.case.state import Item, State
from casehub.case.work import awaited, may_run
from casehub.errors import CasehubError, NotFound, StorageError
from casehub.limits import Limits
from casehub.runtime.cache import OpenCase
from casehub.runtime.executor import Erased, Executor
from casehub.runtime.roster import Roster
from casehub.runtime.threads import in_thread
from casehub.runtime.workers import Decline, WorkContext, Worker, pause_after
from casehub.values import admit, copy, storable

if TYPE_CHECKING:
    from casehub.runtime.hub import Hub

logger = logging.getLogger("casehub")

_LONGEST_REASON = 2000


def describe(error: BaseException) -> str:
    """An exception as a reason that can be stored."""
    text = f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
    return storable(text)[:_LONGEST_REASON]


class _Attempt:
    """One call of a worker. It ends with whatever comes first: an answer, the time-out, or the
    news that no answer is wanted."""

    __slots__ = ("call", "item", "outcome", "worker")

    call: "asyncio.Task[None]"

    def __init__(
        self, worker: Worker[..., Any], item: Item, outcome: "asyncio.Future[Any]"
    ) -> None:
        self.worker = worker
        self.item = item
        self.outcome: asyncio.Future[Command | None] = outcome

    def abandon(self, outcome: Command | None = None) -> None:
        if not self.outcome.done():
            self.outcome.set_result(outcome)
        # A thread cannot be stopped. Its result is still awaited, so that the log can show it.
        if not self.worker._threaded:
            self.call.cancel()

    def expire(self) -> None:
        reason = f"It timed out after {self.worker.timeout:g} s."
        self.abandon(self.failure("expired", reason, again=True))

    def failure(
        self, how: Literal["declined", "failed", "expired"], reason: str, *, again: bool = False
    ) -> commands.Fail:
        item, worker = self.item, self.worker
        retry = again and item.attempt < worker.attempts
        pause = pause_after(item.attempt, worker.backoff) if retry else None
        return commands.Fail(item.id, item.run, how, storable(reason)[:_LONGEST_REASON], pause)


class _Crew:
    """The attempts that are under way for one case. It cancels those that are no longer wanted."""

    __slots__ = ("attempts", "look_again")

    def __init__(self, look_again: Callable[[], object]) -> None:
        self.attempts: dict[tuple[int, int], _Attempt] = {}
        self.look_again = look_again

    def __call__(self, state: State | None) -> None:
        if state is None:
            self.look_again()
            return
        for (item_id, run), attempt in self.attempts.items():
            item = state.live.get(item_id)
            if item is attempt.item or attempt.outcome.done() or state.seq < item_id:
                continue
            # Work marked `once` is never cut off half way.
            if (item is None or item.run > run) and not attempt.item.once:
                attempt.abandon()


class Working:
    def __init__(
        self,
        executor: Executor,
        roster: Roster,
        workers: Mapping[str, Worker[..., Any]],
        hub_for: Callable[[str, str], "Hub"],
        limits: Limits,
    ) -> None:
        """`workers` are by address. `hub_for` takes a tenant and a worker's name."""
        self._executor = executor
        self._roster = roster
        self._workers = workers
        self._hub_for = hub_for
        self._limits = limits
        self._loop = asyncio.get_running_loop()
        self._crews: dict[OpenCase, _Crew] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def is_busy(self, case: OpenCase) -> bool:
        return case in self._crews

    async def run(self, job: Job) -> None:
        executor = self._executor
        case = executor.cache.hold(job.tenant, job.case_id)
        try:
            stored = case.stored
            if stored is None or job.name not in case.announced:
                stored = await executor.read(job.tenant, job.case_id)
            state = stored.state
            item = awaited(state, job.number, int(job.detail))
            if item and item.once and not item.called:
                draft = await executor.submit(
                    case.tenant, case.id, commands.Call(item.id, item.run)
                )
                assert draft
                state = draft.state
                item = awaited(state, item.id, item.run)
            if item and may_run(state, item):
                await self._attempt(case, state, item, self._workers[job.address])
        except (NotFound, Erased):
            pass
        finally:
            executor.cache.release(case)

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=1)

    async def _attempt(
        self, case: OpenCase, state: State, item: Item, worker: Worker[..., Any]
    ) -> None:
        crew = self._crews.get(case)
        if crew is None:
            crew = self._crews[case] = _Crew(lambda: self._spawn(self._look_again(case)))
            case.watchers.append(crew)
        attempt = _Attempt(worker, item, self._loop.create_future())
        attempt.call = self._spawn(self._call(case, state, attempt))
        crew.attempts[item.id, item.run] = attempt
        timer = worker.timeout and self._loop.call_later(worker.timeout, attempt.expire)
        try:
            if case.stored and case.stored.state.seq > state.seq:
                crew(case.stored.state)
            if outcome := await attempt.outcome:
                if timer:
                    timer.cancel()
                await self._report(case, outcome)
        finally:
            if timer:
                timer.cancel()
            crew.attempts.pop((item.id, item.run), None)
            if not crew.attempts and self._crews.get(case) is crew:
                del self._crews[case]
                case.watchers.remove(crew)

    async def _call(self, case: OpenCase, state: State, attempt: _Attempt) -> None:
        outcome = await self._answer(case, state, attempt)
        if not attempt.outcome.done():
            attempt.outcome.set_result(outcome)
        elif isinstance(outcome, commands.Succeed):
            # No item has this run, so the result is refused even if it overtakes its time-out.
            with suppress(CasehubError):
                await self._executor.submit(case.tenant, case.id, replace(outcome, run=-1))

    async def _answer(self, case: OpenCase, state: State, attempt: _Attempt) -> Command:
        item, worker = attempt.item, attempt.worker
        seen = state.seen[item.id]
        try:
            definition = await self._executor.definitions.get(state.definition)
            read = case.memo.reader if case.memo else Reader()
            given = copy(read.input(definition.bindings[item.binding], item.key, seen))
            arguments = [worker._conversion.input(given)]
        except Exception as error:
            return attempt.failure("failed", _plainly(error))
        work = None
        if worker._takes_work:
            work = WorkContext(
                case_id=case.id,
                tenant=case.tenant,
                binding=item.binding,
                attempt=item.attempt,
                idempotency_key=f"{case.id}-{item.id}",
                hub=lambda: self._hub_for(case.tenant, worker.name),
                panels=seen,
                limits=self._limits,
            )
            arguments.append(work)
        try:
            value = await call(worker._function, arguments, threaded=worker._threaded)
        except Decline as decline:
            return attempt.failure("declined", str(decline) or "No reason was given.")
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if isinstance(error, asyncio.CancelledError) and attempt.call.cancelling():
                raise
            logger.info("Worker %s failed in case %s.", worker.name, case.id, exc_info=True)
            return attempt.failure("failed", describe(error), again=True)
        try:
            result, size = admit(worker._conversion.result(value), "The result", self._limits)
        except Exception as error:
            return attempt.failure("failed", _plainly(error))
        usage = work and work._usage
        return commands.Succeed(item.id, item.run, item.binding, worker.name, result, usage, size)

    async def _report(self, case: OpenCase, outcome: Command) -> None:
        """The work is done, so while the database fails its outcome waits, and is not lost."""
        failures = 0
        while True:
            try:
                if isinstance(outcome, commands.Fail) and outcome.retry_in is None:
                    await self._roster.refresh()  # Who is left to try decides whether it faults.
                await self._executor.submit(case.tenant, case.id, outcome)
            except StorageError as error:
                failures += 1
                logger.warning("An outcome for case %s waits to be stored: %s", case.id, error)
                await asyncio.sleep(min(0.05 * 2 ** min(failures, 10), 2))
            else:
                return

    async def _look_again(self, case: OpenCase) -> None:
        with suppress(CasehubError):
            stored = await self._executor.read(case.tenant, case.id)
            if crew := self._crews.get(case):
                crew(stored.state)

    def _spawn(self, coroutine: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        task = self._loop.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


async def call(function: Callable[..., Any], arguments: list[Any], *, threaded: bool) -> Any:
    value = await (in_thread(function, *arguments) if threaded else function(*arguments))
    # A plain function that wraps an async one hands back its coroutine.
    return await value if threaded and inspect.isawaitable(value) else value


def _plainly(error: Exception) -> str:
    return str(error) if isinstance(error, CasehubError) else describe(error)
