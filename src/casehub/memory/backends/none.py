"""The backend that keeps nothing."""

from collections.abc import AsyncIterator, Sequence
from uuid import uuid4

from casehub.memory.backend import Capability, MemoryBackend, NewMemory, Selection
from casehub.memory.records import Memory, MemoryQuery


class NoBackend(MemoryBackend):
    name = "none"
    capabilities = frozenset(Capability)

    async def write(self, memories: Sequence[NewMemory]) -> list[str]:
        return [uuid4().hex for _ in memories]

    async def query(self, query: MemoryQuery) -> list[Memory]:
        return []

    async def scan(self, selection: Selection) -> AsyncIterator[list[Memory]]:
        yield []

    async def erase(self, selection: Selection) -> list[str]:
        return []
