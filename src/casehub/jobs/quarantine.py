"""Finds the job that kills its process, and lets all others go on.

The queue makes a *suspect* of each job that may have been running when a process died. Suspects
take turns. Before a turn begins the death that it may cause is stored, as a *strike*, and it is
struck out again once the job has ended or has outlived its turn. Three strikes in a row convict.

Turns are bounded, since most deaths are nobody's fault and most suspects are simply slow.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field

from casehub.case.model.jobs import Job
from casehub.errors import StorageError
from casehub.storage.tables.backlog import Backlog

logger = logging.getLogger("casehub")

_STRIKES = 3
_ROUND_SECONDS = (10.0, 30.0, 90.0, 300.0)
"""What the suspects' turns last in all, by their deaths. It grows, for a job that kills late."""
_EMPTYING_SECONDS = 10.0
_GATHERING_SECONDS = 0.02
_POLL_SECONDS = 0.01
_PARDON_SECONDS = 1.0


@dataclass(slots=True, eq=False)
class _Suspect:
    job: Job
    seconds: float = 0.0
    """How long its turn lasts."""
    answerable: bool = True
    """Whether the turn is its alone, so that a death in it is a strike."""
    called: asyncio.Event = field(default_factory=asyncio.Event)
    turn_over: asyncio.Event = field(default_factory=asyncio.Event)


class Quarantine:
    def __init__(
        self,
        run: Callable[[Job], Awaitable[None]],
        convict: Callable[[Job, str], Awaitable[None]],
        is_busy: Callable[[], bool],
        backlog: Backlog,
    ) -> None:
        """`is_busy` says whether any of the users' functions is running."""
        self.holds_all = False
        """A suspect on its last strike has the process to itself. All jobs then have to `enter`."""
        self._run = run
        self._convict = convict
        self._is_busy = is_busy
        self._backlog = backlog
        self._waiting: list[_Suspect] = []
        self._crowd = 0
        """How many suspects share the present round."""
        self._reopened = asyncio.Event()
        self._turns: asyncio.Task[None] | None = None
        self._closed = False

    async def enter(self, job: Job) -> None:
        if job.strikes >= _STRIKES:
            reason = (
                f"Its process died {job.deaths} times while it ran, the last {_STRIKES} in a row "
                "just after it had begun. It may be the cause, so it is not run again."
            )
            logger.error("Job %s of case %s is given up. %s", job.name, job.case_id, reason)
            await self._convict(job, reason)
        elif job.deaths:
            await self._try(_Suspect(job))
        else:
            while self.holds_all:
                await self._reopened.wait()
            if not self._closed:
                await self._run(job)

    def close(self) -> None:
        """Those that still wait are left to the next process."""
        self._closed = True
        if self._turns:
            self._turns.cancel()
        self._reopen()
        for suspect in self._waiting:
            suspect.called.set()

    async def _try(self, suspect: _Suspect) -> None:
        job = suspect.job
        if self._closed:
            return
        self._waiting.append(suspect)
        if not self._turns or self._turns.done():
            self._turns = asyncio.create_task(self._give_turns())
        try:
            await suspect.called.wait()
            if self._closed:
                return
            await self._run_on_record(suspect)
        except asyncio.CancelledError:
            # The hub is closing, which is no death.
            with suppress(StorageError, TimeoutError):
                async with asyncio.timeout(_PARDON_SECONDS):
                    await self._backlog.count_deaths(job, job.deaths, job.strikes)
            raise
        finally:
            suspect.turn_over.set()

    async def _run_on_record(self, suspect: _Suspect) -> None:
        job, count = suspect.job, self._backlog.count_deaths
        await count(job, job.deaths + 1, job.strikes + suspect.answerable)
        running = asyncio.ensure_future(self._run(job))
        try:
            await asyncio.wait([running], timeout=suspect.seconds)
            if not running.done():
                with suppress(StorageError):  # The job is under way, and must not start again.
                    await count(job, job.deaths + 1, 0)
            suspect.turn_over.set()
            await asyncio.wait([running])
        finally:
            if running.cancel():
                await asyncio.wait([running])
        await count(job, 0, 0)
        running.result()

    async def _give_turns(self) -> None:
        await asyncio.sleep(_GATHERING_SECONDS)  # Suspects come in crowds, from several addresses.
        while self._waiting:
            self._crowd = max(self._crowd, len(self._waiting))
            suspects = _next_up(self._waiting)
            first = suspects[0].job
            if first.strikes == _STRIKES - 1:
                await self._empty_the_process()
            seconds = _ROUND_SECONDS[min(first.deaths, len(_ROUND_SECONDS)) - 1]
            for suspect in suspects:
                suspect.seconds = seconds * len(suspects) / self._crowd
                suspect.answerable = len(suspects) == 1
                suspect.called.set()
            self._waiting = [each for each in self._waiting if not each.called.is_set()]
            for suspect in suspects:
                await suspect.turn_over.wait()
            self._reopen()
            if len(suspects) > 1 or not self._waiting:
                self._crowd = 0

    async def _empty_the_process(self) -> None:
        self.holds_all = True
        self._reopened.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(_EMPTYING_SECONDS):
                while self._is_busy():
                    await asyncio.sleep(_POLL_SECONDS)

    def _reopen(self) -> None:
        self.holds_all = False
        self._reopened.set()


def _next_up(waiting: list[_Suspect]) -> list[_Suspect]:
    """The least suspect go first, so that they are done before the next death."""
    bystanders = [each for each in waiting if each.job.deaths == 1]
    if bystanders and any(each.job.strikes for each in waiting):
        # A strike explains the deaths, so those who have seen only one need no turn of their own.
        return bystanders
    return [min(waiting, key=lambda each: (each.job.strikes, each.job.deaths))]
