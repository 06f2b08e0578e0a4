"""One run of a worker, from its top: what it is given back, what it records, when it is unwound."""

import asyncio
import logging
import secrets
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cached_property
from typing import Protocol

from msgspec.structs import replace

from casehub.case.model import commands
from casehub.case.model.commands import Command
from casehub.case.model.progress import CallKey, CallKind, Progress, Recorded
from casehub.case.model.records import Offer, WaitKind
from casehub.case.model.state import Item
from casehub.case.rules.draft import Draft
from casehub.case.rules.items.steps import CaseOver
from casehub.errors import Conflict, Damaged, NotFound, StorageError
from casehub.jobs.options import FIRST_STORAGE_PAUSE, LONGEST_STORAGE_PAUSE
from casehub.values import Json, encode

logger = logging.getLogger("casehub")

_GRACE_SECONDS = 0.1
"""For the other branches of a worker to reach their next call, once one of them has to wait."""


class Submitter(Protocol):
    """The committer, or a replay."""

    def submit(self, tenant: str, case_id: str, command: Command) -> Awaitable[Draft | None]: ...


class Run:
    """Once it is over, each of its methods raises `CancelledError`."""

    def __init__(
        self,
        committer: Submitter,
        tenant: str,
        case_id: str,
        item: Item,
        unwind: Callable[[Command | None], None],
        *,
        threaded: bool,
    ) -> None:
        """`unwind` cancels the worker, and then commits the command if there is one."""
        self.is_over = False
        self._committer = committer
        self._tenant, self._case_id, self._item = tenant, case_id, item
        self._unwind = unwind
        self._threaded = threaded
        self._task = asyncio.current_task()
        self._progress = item.progress or Progress("", "")
        self._claimed = self._outlived_case = False
        self._calls_under_way = 0
        self._blocked: dict[asyncio.Future[None], int | None] = {}
        """For each call that cannot return in this run, the id of its wait if that is open."""
        self._waiting: dict[CallKey, commands.CancelWait] = {}
        """For each wait that has been called and has not ended, what would close it."""
        self._closings: set[asyncio.Task[None]] = set()
        self._unwinding: asyncio.TimerHandle | None = None

    def key(self, kind: CallKind, name: str) -> CallKey:
        """That of the next call of this kind and name."""
        occurrence = self._occurrences[kind, name]
        self._occurrences[kind, name] += 1
        return kind, name, occurrence

    def next_step(self, name: str) -> CallKey:
        """The key that the next step of this name will get."""
        return "step", name, self._occurrences["step", name]

    def give_back(self, key: CallKey) -> None:
        """The next call of its name gets this key again, unless a later one has begun."""
        kind, name, occurrence = key
        if self._occurrences[kind, name] == occurrence + 1:
            self._occurrences[kind, name] = occurrence

    def has_step(self, name: str) -> bool:
        return ("step", name, 0) in self._records

    @contextmanager
    def calling(self) -> Iterator[None]:
        """A worker is not unwound in the middle of a call."""
        self._require_alive()
        self._calls_under_way += 1
        self._plan_unwinding()
        try:
            yield
        finally:
            self._calls_under_way -= 1
            self._plan_unwinding()

    async def recorded(self, key: CallKey) -> Recorded | None:
        """With None the call is new, and this run has the sole right to make it."""
        self._require_alive()
        if key not in self._records:
            if self.has_loose_waits:
                await self._await_closings()
            if not self._claimed:
                await self._claim()
        elif asyncio.current_task() is self._task:
            # The tasks that the worker has just made begin here, as they did in the first run.
            await asyncio.sleep(0)
        return self._records.get(key)

    async def record(self, key: CallKey, result: Json, size: int) -> None:
        """`size` is in bytes."""
        item, (_, name, occurrence) = self._item, key
        self.recorded_bytes += size
        await self._commit(
            commands.RecordStep(item.id, item.run, self._progress.lease, name, occurrence, result)
        )

    async def wait(
        self,
        kind: WaitKind,
        name: str,
        until: timedelta | datetime | None,
        offer: Offer | None = None,
    ) -> Recorded:
        """What ended the wait. While it is open this never returns: the worker is unwound.

        A wait that the worker itself cancels is closed.
        """
        key = self.key(kind, name)
        if recorded := self._records.get(key):
            with self.calling():
                await self.recorded(key)
            return recorded
        item, lease = self._item, self._lease
        self._waiting[key] = commands.CancelWait(item.id, item.run, lease, kind, name, key[2])
        try:
            opening = commands.OpenWait(item.id, item.run, lease, kind, name, key[2], until, offer)
            return await self._wait(key, opening)
        except asyncio.CancelledError:
            self._close_soon(key)
            raise
        finally:
            self._waiting.pop(key, None)

    @property
    def has_loose_waits(self) -> bool:
        return bool(self._waiting or self._closings) and not self.is_over

    async def close_waits(self) -> None:
        """The worker has returned, and its result must not pass over a message that just came."""
        with self.calling():
            for key in list(self._waiting):
                self._close_soon(key)
            await self._await_closings()

    def end(self) -> None:
        self.is_over = True
        for blocked in self._blocked:
            blocked.cancel()

    @property
    def record_count(self) -> int:
        return len(self._records)

    @cached_property
    def recorded_bytes(self) -> int:
        return len(encode(self._progress.records))

    @cached_property
    def _records(self) -> dict[CallKey, Recorded]:
        return {each.key: each for each in self._progress.records}

    @cached_property
    def _occurrences(self) -> Counter[tuple[str, str]]:
        return Counter()

    @cached_property
    def _cancelled_before(self) -> set[CallKey]:
        return set(self._progress.cancelled)

    @cached_property
    def _lease(self) -> str:
        """One for the whole run, since a claim that is cancelled may be stored all the same."""
        return secrets.token_hex(6)

    @cached_property
    def _claiming(self) -> asyncio.Lock:
        return asyncio.Lock()

    def _open_wait(self, key: CallKey) -> int | None:
        return next((wait.id for wait in self._progress.waits if wait.key == key), None)

    async def _wait(self, key: CallKey, opening: commands.OpenWait) -> Recorded:
        if key in self._cancelled_before:
            # It is opened again only if this run, unlike the last, cannot go on without it.
            await self._block(None)
            self._cancelled_before.remove(key)
        with self.calling():
            if self._open_wait(key) is None and not await self.recorded(key):
                await self._commit(opening)
        if recorded := self._records.get(key):
            return recorded
        wait_id = self._open_wait(key)
        if wait_id is None:  # The case has ended, so nothing will come.
            self._stop(None)
        await self._block(wait_id)
        raise asyncio.CancelledError

    async def _block(self, wait_id: int | None) -> None:
        self._require_alive()
        blocked: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._blocked[blocked] = wait_id
        self._plan_unwinding(alone=asyncio.current_task() is self._task or self._threaded)
        try:
            await blocked
        finally:
            del self._blocked[blocked]

    def _close_soon(self, key: CallKey) -> None:
        command = self._waiting.pop(key, None)
        if command and not self.is_over and key not in self._cancelled_before:
            closing = asyncio.create_task(self._close(key, command))
            self._closings.add(closing)
            closing.add_done_callback(self._closings.discard)

    async def _close(self, key: CallKey, command: commands.CancelWait) -> None:
        with self.calling():
            await self._claim()
            await self._commit(command)
        if key in self._records:
            # It ended first, unseen by this run. Every later run would see that, so one begins now.
            self._stop(commands.Unwind(command.item, command.run, command.lease, ()))

    async def _await_closings(self) -> None:
        """Nothing new is done until the waits that were cancelled before it are closed."""
        await asyncio.sleep(0)  # A task that has just been cancelled learns of it.
        if self._closings:
            await asyncio.wait(self._closings)
        self._require_alive()

    async def _claim(self) -> None:
        item, previous = self._item, self._progress.lease
        async with self._claiming:
            if not self._claimed:
                await self._commit(commands.ClaimRun(item.id, item.run, self._lease, previous))
                self._claimed = True

    async def _commit(self, command: commands.InRun) -> None:
        """What a call has done is done, so while the database fails it waits to be recorded."""
        pause = FIRST_STORAGE_PAUSE
        while not self._outlived_case:
            self._require_alive()
            try:
                draft = await self._committer.submit(self._tenant, self._case_id, command)
            except (Conflict, NotFound, Damaged) as refusal:
                # Work marked `once` is never cut off half way, though nothing is recorded now.
                self._outlived_case = self._item.once and isinstance(refusal, CaseOver)
                if not self._outlived_case:
                    self._stop(None)
            except StorageError as error:
                logger.warning("A step of case %s waits to be stored: %s", self._case_id, error)
                if isinstance(command, commands.RecordStep):
                    command = replace(command, repeated=True)
                await asyncio.sleep(pause := min(2 * pause, LONGEST_STORAGE_PAUSE))
            else:
                assert draft
                return self._take(draft.state.live.get(self._item.id))
        return None

    def _take(self, item: Item | None) -> None:
        """Learn what has been recorded by now, also by a run that this one has replaced."""
        if item is None or item.progress is None or item.run != self._item.run:
            self._stop(None)  # A later command in the same commit has taken the item away.
            raise asyncio.CancelledError
        known = self._records
        known.update((each.key, each) for each in item.progress.records[len(known) :])
        lease = self._progress.lease if self._claimed else item.progress.lease
        self._progress = replace(item.progress, lease=lease)

    def _plan_unwinding(self, *, alone: bool = False) -> None:
        if self._unwinding:
            self._unwinding.cancel()
        if self._blocked and not self._calls_under_way:
            grace = 0 if alone else _GRACE_SECONDS
            self._unwinding = asyncio.get_running_loop().call_later(grace, self._unwind_if_blocked)

    def _unwind_if_blocked(self) -> None:
        blocked = {call: wait for call, wait in self._blocked.items() if not call.done()}
        if unopened := [call for call, wait in blocked.items() if wait is None]:
            for call in unopened:
                call.set_result(None)
        elif blocked:
            item, waits = self._item, tuple(filter(None, blocked.values()))
            self._stop(commands.Unwind(item.id, item.run, self._progress.lease, waits))

    def _stop(self, command: Command | None) -> None:
        if not self.is_over:
            self.end()
            self._unwind(command)

    def _require_alive(self) -> None:
        if self.is_over:
            raise asyncio.CancelledError
