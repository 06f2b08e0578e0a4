"""Every call to a backend passes here: it gets a deadline, and its answer is not taken on trust."""

import asyncio
import math
import os
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar

from casehub import threads
from casehub.bridge import HomeLoop
from casehub.credentials import without_credentials
from casehub.errors import CasehubError, MemoryUnavailable
from casehub.memory.backend import Capability, MemoryBackend, NewMemory, Selection
from casehub.memory.records import Memory, MemoryQuery
from casehub.storage.database import SharedWriter

T = TypeVar("T")

_WRITES_PER_DEADLINE = 5_000
_THREADS = 32
_END = object()


class DeadlineMissed(MemoryUnavailable):
    """The backend did not answer in time, so a write may or may not have arrived."""


def missed_deadline(backend: str, seconds: float | None) -> DeadlineMissed:
    return DeadlineMissed(f'The memory backend "{backend}" gave no answer in {seconds:g} s.')


class GuardedBackend:
    """A backend whose calls are all async, end in time, and raise only casehub's errors."""

    def __init__(self, backend: MemoryBackend) -> None:
        self._backend = backend
        self.name = backend.name
        self.capabilities = frozenset(backend.capabilities)
        self.out_of_reach = backend.out_of_reach
        self.database: str | None = getattr(backend, "database", None)
        """The address of one that a hub could share."""
        self.closed = False
        self.home: HomeLoop | None = None
        """Set for a hub's own memory."""
        self._threads = threads.Quota(_THREADS)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._pid = os.getpid()
        with suppress(RuntimeError):
            self._loop = asyncio.get_running_loop()

    def own_loop(self) -> asyncio.AbstractEventLoop | None:
        """The first that it met. In a fork that one only seems to run."""
        if self.home:
            self.home.refuse_fork()
        return self._loop if os.getpid() == self._pid else None

    def write_through(self, writer: SharedWriter) -> None:
        if share := getattr(self._backend, "write_through", None):
            share(writer)

    def wait_with_hub(self) -> float:
        wait = getattr(self._backend, "wait_with_hub", None)
        return float(wait()) if wait else 0.0

    def require(self, capability: Capability) -> None:
        if capability not in self.capabilities:
            raise CasehubError(
                f'The memory backend "{self.name}" lacks the capability "{capability}".'
            )

    async def write(self, memories: Sequence[NewMemory]) -> Sequence[str]:
        deadlines = math.ceil(len(memories) / _WRITES_PER_DEADLINE)
        ids = await self._call(self._backend.write, memories, deadlines=deadlines)
        if not _are_ids(ids) or len(ids) != len(memories):
            raise self._nonsense("not one id for each memory")
        return ids

    async def query(self, query: MemoryQuery) -> list[Memory]:
        found = await self._call(self._backend.query, query)
        if not _are_memories(found) or not all(_answers(memory, query) for memory in found):
            raise self._nonsense("something other than the memories asked for")
        return list(found[: query.limit])

    async def scan(self, selection: Selection) -> AsyncGenerator[Memory, None]:
        pages: Any = await self._call(self._backend.scan, selection)
        turn = _next_page if isinstance(pages, AsyncIterator) else next
        while (page := await self._call(turn, pages, _END)) is not _END:
            if not _are_memories(page) or not all(map(selection.matches, page)):
                raise self._nonsense("something other than the memories asked for")
            for memory in page:
                yield memory

    async def erase(self, selection: Selection) -> int:
        gone: set[str] = set()
        while True:
            ids = await self._call(self._backend.erase, selection)
            if not _are_ids(ids):
                raise self._nonsense("something other than the ids that it erased")
            if not ids:
                return len(gone)
            if gone.issuperset(ids):
                raise self._nonsense("it still holds memories that it claimed to erase")
            gone.update(ids)

    async def prepare(self) -> None:
        await self._call(self._backend.prepare)

    async def scrub(self) -> None:
        await self._call(self._backend.scrub)

    async def close(self) -> None:
        if not self.closed:
            self.closed = True
            # A backend that is down has nothing left to lose, and must not spoil a clean exit.
            with suppress(MemoryUnavailable):
                await self._within(self._backend.deadline, self._backend.close)

    async def _call(
        self, method: Callable[..., T | Awaitable[T]], *arguments: object, deadlines: int = 1
    ) -> T:
        if self.closed:
            raise MemoryUnavailable("This memory is closed.")
        if not self.own_loop():
            self._loop, self._pid = asyncio.get_running_loop(), os.getpid()
        seconds = self._backend.deadline
        call = self._within(seconds and seconds * deadlines, method, *arguments)
        return await (self.home.run(call) if self.home else call)

    async def _within(
        self, seconds: float | None, method: Callable[..., T | Awaitable[T]], *arguments: object
    ) -> T:
        timeout = asyncio.timeout(seconds)
        try:
            async with timeout:
                return await _abandonable(threads.call(method, *arguments, quota=self._threads))
        except Exception as error:
            late = timeout.expired()
            failure = missed_deadline(self.name, seconds) if late else self._without_secrets(error)
        # Raised outside the handler, so that the original is not even its context.
        raise failure

    def _without_secrets(self, error: Exception) -> CasehubError:
        if not isinstance(error, CasehubError):
            cause = type(error).__name__
            if isinstance(error, OSError) and isinstance(error.errno, int) and error.errno > 0:
                cause += f" ({os.strerror(error.errno)})"
            return MemoryUnavailable(f'The memory backend "{self.name}" failed: {cause}.')
        message = str(error)
        for secret in sorted(filter(None, self._backend.secrets), key=len, reverse=True):
            message = message.replace(secret, "***")
        # A subclass may take other arguments, or hold the secret in an attribute.
        ours = CasehubError.__module__, DeadlineMissed.__module__
        kind = next(k for k in type(error).__mro__ if k.__module__ in ours)
        failure: CasehubError = kind(without_credentials(message))
        return failure

    def _nonsense(self, what: str) -> MemoryUnavailable:
        return MemoryUnavailable(f'The memory backend "{self.name}" answered nonsense: {what}.')


async def _abandonable(call: Awaitable[T]) -> T:
    """Cancel the call with its caller, but do not wait for it: cleaning up can hang as well."""
    task = asyncio.ensure_future(call)
    try:
        await asyncio.wait([task])
    except asyncio.CancelledError:
        # An exception that nobody fetches is logged, secrets and all.
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        task.cancel()
        raise
    if task.cancelled():
        raise MemoryUnavailable("The memory backend cancelled its own call.")
    return task.result()


async def _next_page(pages: AsyncIterator[object], end: object) -> object:
    return await anext(pages, end)


def _are_ids(answer: object) -> bool:
    return isinstance(answer, list | tuple) and all(isinstance(id, str) and id for id in answer)


def _are_memories(answer: object) -> bool:
    return isinstance(answer, list | tuple) and all(
        isinstance(memory, Memory)
        and isinstance(memory.id, str)
        and isinstance(memory.text, str)
        and isinstance(memory.attributes, dict)
        and isinstance(memory.created_at, datetime)
        and memory.created_at.utcoffset() is not None
        for memory in answer
    )


def _answers(memory: Memory, query: MemoryQuery) -> bool:
    return (
        memory.tenant_id == query.tenant_id
        and memory.entity_id in query.entity_ids
        and memory.domain == query.domain
        and query.case_id in (None, memory.case_id)
        and (query.since is None or memory.created_at >= query.since)
        and query.attributes.items() <= memory.attributes.items()
    )
