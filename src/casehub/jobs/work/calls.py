"""Calling users' functions, and turning what a worker does into a command."""

import asyncio
import logging
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal

from casehub.case.model import commands
from casehub.case.model.commands import Command
from casehub.case.model.panels import Panels
from casehub.case.model.state import Item
from casehub.credentials import without_credentials
from casehub.errors import CasehubError
from casehub.jobs.options import pause_after
from casehub.jobs.work.executors import Executors, keep_picklable
from casehub.jobs.work.run import Run
from casehub.jobs.worker import Decline, GiveUp, RetryAfter, Worker
from casehub.limits import Limits
from casehub.threads import Quota, call_plain
from casehub.values import Json, admit, storable

logger = logging.getLogger("casehub")

_LONGEST_REASON = 2000
_MOST_POSTPONEMENTS = 100
_LONGEST_POSTPONEMENT = timedelta(days=7)


@dataclass(slots=True)
class WorkCall:
    """One attempt of one worker at one plan item."""

    worker: Worker[..., Any]
    tenant: str
    case_id: str
    item: Item
    panels: Panels
    """As they were when the binding fired."""
    threads: Quota
    """The worker's, for itself and for its steps."""
    executors: Executors
    key_prefix: str = ""
    """Keeps the idempotency keys of a replay apart from real ones."""
    usage: Json = None
    run: Run | None = None
    submitted: "Future[Any] | None" = None
    """The call on the worker's executor, if it has one."""
    is_over: bool = False

    def on_executor(self, given: object) -> Any:
        """From a thread, which waits for the result."""
        executor, function = self.worker._executor, self.worker._function
        assert executor
        keep_picklable(function)
        self.submitted = self.executors.submit(executor, function, given)
        if self.is_over:  # Handing it over took a while, and `end` found nothing to cancel.
            self.submitted.cancel()
        return self.submitted.result()

    def end(self) -> None:
        """Its answer is no longer awaited. If it waits in an executor's queue, it is not made."""
        self.is_over = True
        if self.run:
            self.run.end()
        elif self.submitted:
            self.submitted.cancel()


async def answer(call: WorkCall, given: Json, context: object | None, limits: Limits) -> Command:
    """A value that does not fit would not fit next time, and so is not retried."""
    worker, item = call.worker, call.item
    try:
        arguments = [worker._conversion.input(given)]
    except Exception as error:
        return failure(worker, item, "failed", plainly(error))
    if context:
        arguments.append(context)
    try:
        if worker._threaded:
            function = worker._function if worker._executor is None else call.on_executor
            value = await call_plain(function, *arguments, quota=call.threads)
        else:
            value = await worker._function(*arguments)
        if call.run and call.run.has_loose_waits:
            await call.run.close_waits()
    except Decline as decline:
        return failure(worker, item, "declined", str(decline) or "No reason was given.")
    except GiveUp as giving_up:
        return failure(worker, item, "failed", str(giving_up) or "No reason was given.")
    except RetryAfter as request:
        return _postponement(worker, item, request)
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if is_own_cancellation(error):
            raise
        if not (call.run and call.run.is_over):  # Then it has only been unwound.
            logger.info("Worker %s failed.", worker.name, exc_info=True)
        return failure(worker, item, "failed", describe(error), again=True)
    try:
        result, _ = admit(worker._conversion.result(value), "The result", limits)
    except Exception as error:
        return failure(worker, item, "failed", plainly(error))
    return commands.Succeed(item.id, item.run, item.binding, worker.name, result, call.usage)


def _postponement(worker: Worker[..., Any], item: Item, request: RetryAfter) -> Command:
    """Past its bounds it is a failure, so that waiting cannot go on unseen for ever."""
    pause = timedelta(seconds=request.seconds)
    if pause > _LONGEST_POSTPONEMENT:
        excess = f"It asked to wait for more than {_LONGEST_POSTPONEMENT.days} days."
    elif item.postponements >= _MOST_POSTPONEMENTS:
        excess = f"It has asked to wait {_MOST_POSTPONEMENTS} times already."
    else:
        return commands.Postpone(item.id, item.run, _as_reason(str(request)), pause)
    return failure(worker, item, "failed", f"{excess} {request.reason}".strip())


def failure(
    worker: Worker[..., Any],
    item: Item,
    how: Literal["declined", "failed", "expired"],
    reason: str,
    *,
    again: bool = False,
) -> commands.Fail:
    retries = again and item.attempt < worker.attempts
    pause = pause_after(item.attempt, worker.backoff) if retries else None
    return commands.Fail(item.id, item.run, how, _as_reason(reason), pause)


def _as_reason(text: str) -> str:
    # More is searched than is kept, since half a URL no longer shows which part is its password.
    return without_credentials(storable(text[: 4 * _LONGEST_REASON]))[:_LONGEST_REASON]


def is_own_cancellation(error: BaseException) -> bool:
    """Rather than one that a user's function has let out of some other task."""
    task = asyncio.current_task()
    return isinstance(error, asyncio.CancelledError) and bool(task and task.cancelling())


def describe(error: BaseException) -> str:
    """An exception as a reason that can be stored."""
    text = f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
    return _as_reason(text)


def plainly(error: Exception) -> str:
    return str(error) if isinstance(error, CasehubError) else describe(error)
