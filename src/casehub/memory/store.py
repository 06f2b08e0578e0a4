"""`MemoryStore`, and what its owner may do with one."""

import copy
from collections.abc import Sequence

from casehub.bridge import HomeLoop
from casehub.errors import CasehubError
from casehub.identity import LOCAL, OPERATOR, Principal
from casehub.memory.backend import NewMemory, Selection
from casehub.memory.batch import write_batch
from casehub.memory.blocking import BlockingMemoryStore
from casehub.memory.operations import MemoryOperations, Outbox
from casehub.memory.records import MemoryInput
from casehub.storage.database import SharedWriter


class MemoryStore(MemoryOperations):
    """Memory as one principal sees it. `open_memory` makes one."""

    def blocking(self) -> BlockingMemoryStore:
        """The same operations, for any thread but the one that runs this store's event loop."""
        return BlockingMemoryStore(lambda: (self, self._backend.own_loop()))


# What follows is for whoever owns a store, and so is not among the methods that its users see.


def writing_to(outbox: Outbox, store: MemoryStore) -> MemoryStore:
    """A view whose writes, once checked, go to `outbox`. What `outbox` raises is not caught."""
    view = copy.copy(store)
    view._outbox = outbox
    return view


def seen_by(principal: Principal, store: MemoryStore) -> MemoryStore:
    """A view for one of a hub's principals. A store opened for one tenant serves no other."""
    if store._principal is not LOCAL:
        store._principal.require_tenant(principal.tenant)
    view = copy.copy(store)
    view._principal = store._principal if principal is LOCAL else principal
    if view._principal is principal:
        view._role_to_erase = OPERATOR
    return view


def lives_in(store: MemoryStore, database: str) -> bool:
    return store._backend.database == database


def stay_on(store: MemoryStore, home: HomeLoop) -> None:
    """Every call to its backend runs there, from whichever event loop it is made."""
    store._backend.home = home


def write_through(store: MemoryStore, writer: SharedWriter) -> None:
    """For a store that `lives_in` the file of this writer, and is closed before it."""
    store._backend.write_through(writer)


def wait_with_hub(store: MemoryStore) -> float:
    """For a store that `lives_in` an open hub's database, whose server is thus known to exist.

    It waits out an outage from now on, for about as many seconds as this gives.
    """
    return store._backend.wait_with_hub()


def keeps_anything(store: MemoryStore) -> bool:
    return store._backend.name != "none"


def admit_one(store: MemoryStore, input: MemoryInput) -> NewMemory:
    return store._admit([input])[0]


async def write_past_outbox(
    store: MemoryStore, memories: Sequence[NewMemory]
) -> Sequence[str | CasehubError]:
    return await write_batch(store._backend, memories)


async def holds_later(store: MemoryStore, memory: MemoryInput) -> bool:
    """Whether the memory that this one would replace is the later of the two."""
    assert memory.created_at
    selection = Selection(
        tenant_id=memory.tenant_id, entity_id=memory.entity_id, domain=memory.domain, key=memory.key
    )
    times = [held.created_at async for held in store._backend.scan(selection)]
    return any(time > memory.created_at for time in times)


def out_of_reach(store: MemoryStore) -> Sequence[str]:
    return store._backend.out_of_reach


async def prepare(store: MemoryStore) -> None:
    await store._backend.prepare()


async def close(store: MemoryStore) -> None:
    """Close the backend, for the store and every view of it."""
    await store._backend.close()
