"""Memory for code that does not await: each operation is handed to the store's event loop."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import TypeAlias, TypeVar

from casehub import bridge
from casehub.bridge import blocking
from casehub.errors import CasehubError, MemoryUnavailable
from casehub.identity import Principal
from casehub.memory.backend import Capability
from casehub.memory.operations import MemoryOperations
from casehub.memory.records import Memory

T = TypeVar("T")

Locate: TypeAlias = Callable[[], tuple[MemoryOperations, asyncio.AbstractEventLoop | None]]
"""Finds the store and its loop. It is asked at every call, since a fork changes both."""

_EXPORT_PAGE = 500


class BlockingMemoryStore:
    """The operations of `MemoryStore`, with the same arguments, as plain calls."""

    def __init__(self, locate: Locate) -> None:
        self._locate = locate

    store = blocking(MemoryOperations.store)
    store_all = blocking(MemoryOperations.store_all)
    query = blocking(MemoryOperations.query)
    erase = blocking(MemoryOperations.erase)
    erase_by_id = blocking(MemoryOperations.erase_by_id)
    erase_entity = blocking(MemoryOperations.erase_entity)
    erase_entity_across_tenants = blocking(MemoryOperations.erase_entity_across_tenants)
    erase_by_key = blocking(MemoryOperations.erase_by_key)
    erase_by_case = blocking(MemoryOperations.erase_by_case)
    count = blocking(MemoryOperations.count)
    domains = blocking(MemoryOperations.domains)
    restore = blocking(MemoryOperations.restore)

    def export(self, *, tenant_id: str) -> Iterator[Memory]:
        """Yield all of the tenant's memories."""
        store, loop = self._locate()
        memories = store.export(tenant_id=tenant_id)
        while page := _run_on(loop, lambda: _page(memories)):
            yield from page

    @property
    def principal(self) -> Principal:
        return self._locate()[0].principal

    @property
    def capabilities(self) -> frozenset[Capability]:
        return self._locate()[0].capabilities

    def acting_as(self, principal: Principal) -> "BlockingMemoryStore":
        """The same memory as another principal sees it. Only `LOCAL` may ask."""

        def locate() -> tuple[MemoryOperations, asyncio.AbstractEventLoop | None]:
            store, loop = self._locate()
            return store.acting_as(principal), loop

        # A refusal belongs here, not at the first operation.
        locate()
        return BlockingMemoryStore(locate)

    def _call(self, start: Callable[[MemoryOperations], Awaitable[T]]) -> T:
        store, loop = self._locate()
        return _run_on(loop, lambda: start(store))


def _run_on(loop: asyncio.AbstractEventLoop | None, start: Callable[[], Awaitable[T]]) -> T:
    return bridge.run_on(
        loop,
        start,
        stopped=MemoryUnavailable("This memory is closed: its event loop is not running."),
        would_deadlock=CasehubError(
            "A blocking memory call on the thread of its own event loop would deadlock. "
            "Await the store itself here, or make the call from another thread."
        ),
    )


async def _page(memories: AsyncIterator[Memory]) -> list[Memory]:
    page: list[Memory] = []
    while len(page) < _EXPORT_PAGE and (memory := await anext(memories, None)):
        page.append(memory)
    return page
