"""Which memory a hub uses."""

import os
from collections.abc import Sequence
from typing import TypeAlias

from casehub.identity import Principal
from casehub.limits import Limits
from casehub.memory import MemoryBackend, MemoryStore, store
from casehub.memory.opening import unconnected
from casehub.storage.roster import Member

MemoryChoice: TypeAlias = str | os.PathLike[str] | MemoryStore | MemoryBackend | None


class HubMemory:
    """Nothing is opened until it is used, so a hub that asks for no memory pays nothing."""

    def __init__(self, choice: MemoryChoice, database: str, limits: Limits) -> None:
        self._owned = not isinstance(choice, MemoryStore)
        self._store = (
            choice
            if isinstance(choice, MemoryStore)
            else unconnected(database if choice is None else choice, limits=limits)
        )
        apart = choice is not None and store.lives_apart(self._store, database)
        self.members = [Member("memory", "memory")] if apart else []
        self._chosen = choice is not None

    @property
    def out_of_reach(self) -> Sequence[str]:
        """What an erasure cannot remove from this backend."""
        return store.out_of_reach(self._store)

    def is_the_one_meant(self, roster: Sequence[Member]) -> bool:
        """Once any process has kept memory elsewhere, the default takes no writes."""
        return self._chosen or all(member.kind != "memory" for member in roster)

    def as_seen_by(self, principal: Principal) -> MemoryStore:
        return store.seen_by(principal, self._store)

    def of_tenant(self, tenant: str) -> MemoryStore:
        return self.as_seen_by(Principal("casehub", tenant=tenant))

    async def close(self) -> None:
        if self._owned:
            await store.close(self._store)
