"""Which memory a hub uses."""

import copy
import os
from collections.abc import Sequence
from typing import TypeAlias

from casehub.identity import LOCAL, Principal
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
        self.members = [] if choice is None else [Member("memory", "memory")]

    @property
    def out_of_reach(self) -> Sequence[str]:
        """What an erasure cannot remove from this backend."""
        return getattr(self._store._backend._backend, "out_of_reach", ())

    def is_the_one_meant(self, roster: Sequence[Member]) -> bool:
        """Once any process has brought a memory of its own, the default takes no writes."""
        return bool(self.members) or all(member.kind != "memory" for member in roster)

    def as_seen_by(self, principal: Principal) -> MemoryStore:
        given = self._store.principal
        if given is LOCAL:
            return self._store.acting_as(principal)
        # A store that was opened for one tenant serves no other.
        given.require_tenant(principal.tenant)
        view = copy.copy(self._store)
        view._principal = given if principal is LOCAL else principal
        return view

    def of_tenant(self, tenant: str) -> MemoryStore:
        return self.as_seen_by(Principal("casehub", tenant=tenant))

    async def close(self) -> None:
        if self._owned:
            await store.close(self._store)
