"""Which memory a hub uses."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

from casehub.bridge import HomeLoop
from casehub.errors import CasehubError
from casehub.identity import OPERATOR, Principal
from casehub.limits import Limits
from casehub.memory import MemoryBackend, MemoryInput, MemoryStore, NewMemory, store
from casehub.memory.open import unconnected
from casehub.storage.database import SharedWriter
from casehub.storage.tables.roster import Member

MemoryChoice: TypeAlias = str | os.PathLike[str] | MemoryStore | MemoryBackend | None


class HubMemory:
    """Nothing is opened until it is used, so a hub that asks for no memory pays nothing."""

    def __init__(
        self, choice: MemoryChoice, database: str, twin: str | None, limits: Limits
    ) -> None:
        """`twin` is a second file in which memories may lie under the hub's own address."""
        self._owned = not isinstance(choice, MemoryStore)
        self._store = (
            choice
            if isinstance(choice, MemoryStore)
            else unconnected(database if choice is None else choice, limits=limits)
        )
        self.of_tenant = lru_cache(maxsize=256)(lambda tenant: self.as_seen_by(_engine_in(tenant)))
        """The store as the engine itself uses it."""
        self._chosen = choice is not None
        elsewhere = self._chosen and not store.lives_in(self._store, database)
        self._in_database = unconnected(database, limits=limits) if elsewhere else None
        patience = store.wait_with_hub(self._in_database or self._store)
        self.patience = 0.0 if elsewhere else patience
        """Seconds for which it waits for the hub's own database, as the hub does."""
        twin = twin and str(Path(twin).resolve())
        self._in_twin = None
        if twin and twin != database and not store.lives_in(self._store, twin):
            self._in_twin = unconnected(twin, limits=limits)
        keeps_apart = elsewhere and store.keeps_anything(self._store)
        self.members = [Member("memory", "memory")] if keeps_apart else []

    @property
    def out_of_reach(self) -> Sequence[str]:
        """What an erasure cannot remove from this backend."""
        return store.out_of_reach(self._store)

    def is_primary(self, roster: Sequence[Member]) -> bool:
        """Once any process has kept memory elsewhere, the default takes no writes."""
        return self._chosen or all(member.kind != "memory" for member in roster)

    def stay_on(self, home: HomeLoop) -> None:
        """Its connections belong to the hub's event loop and process, whoever calls."""
        if self._owned:
            store.stay_on(self._store, home)

    def write_through(self, writer: SharedWriter) -> None:
        """Share the hub's transactions, if this is the hub's own memory in its own file."""
        if self._owned and self._in_database is None:
            store.write_through(self._store, writer)

    def as_seen_by(self, principal: Principal) -> MemoryStore:
        return store.seen_by(principal, self._store)

    def admit(self, memory: MemoryInput) -> NewMemory:
        return store.admit_one(self.of_tenant(memory.tenant_id), memory)

    async def holds_later(self, memory: MemoryInput) -> bool:
        return await store.holds_later(self._store, memory)

    async def write(
        self, tenant: str, memories: Sequence[NewMemory]
    ) -> Sequence[str | CasehubError]:
        return await store.write_past_outbox(self.of_tenant(tenant), memories)

    def left_behind(self, tenant: str, roster: Sequence[Member]) -> list[MemoryStore]:
        """The stores at the hub's own address, where they are not the one meant."""
        own = self._in_database if self.is_primary(roster) else self._store
        return [store.seen_by(_engine_in(tenant), each) for each in (own, self._in_twin) if each]

    async def close(self) -> None:
        if self._owned:
            await store.close(self._store)
        for other in filter(None, (self._in_database, self._in_twin)):
            await store.close(other)


def _engine_in(tenant: str) -> Principal:
    return Principal("casehub", tenant=tenant, roles={OPERATOR})
