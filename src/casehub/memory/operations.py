"""One caller's operations on memory, checked, timed and counted."""

import copy
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Coroutine, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Self, TypeAlias

from casehub.errors import CasehubError, InvalidInput, PermissionDenied
from casehub.identity import ADMIN, LOCAL, Principal
from casehub.limits import DEFAULT_LIMITS, Limits
from casehub.memory import admission, restore
from casehub.memory.backend import Capability, MemoryBackend, NewMemory, Selection
from casehub.memory.batch import write_batch
from casehub.memory.guard import GuardedBackend
from casehub.memory.records import (
    Memory,
    MemoryInput,
    MemoryQuery,
    StoreAllResult,
    StoreFailure,
    distinct_names,
)
from casehub.memory.timing import Timing, outcome_of, timed
from casehub.values import check_name

Outbox: TypeAlias = Callable[
    [Sequence[NewMemory]], Coroutine[Any, Any, Sequence[str | CasehubError]]
]
"""Takes checked memories in place of the backend, and returns an id or a failure for each."""


class MemoryOperations:
    """What `MemoryStore` awaits, and `BlockingMemoryStore` blocks on."""

    def __init__(
        self,
        backend: MemoryBackend,
        *,
        principal: Principal = LOCAL,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        self._backend = GuardedBackend(backend)
        self._principal = _checked(principal)
        self._limits = limits
        self._outbox: Outbox | None = None
        self._role_to_erase: str | None = None

    @property
    def principal(self) -> Principal:
        return self._principal

    @property
    def capabilities(self) -> frozenset[Capability]:
        return self._backend.capabilities

    def acting_as(self, principal: Principal) -> Self:
        """The same memory as another principal sees it. Only `LOCAL` may ask."""
        if self._principal is not LOCAL:
            raise PermissionDenied(f'"{self._principal.id}" cannot act as someone else.')
        view = copy.copy(self)
        view._principal = _checked(principal)
        return view

    async def store(self, input: MemoryInput) -> str:
        """Store one memory and return its id."""
        with self._timed("store"):
            [outcome] = await self._write(self._admit([input]))
            if isinstance(outcome, CasehubError):
                raise outcome
            return outcome

    async def store_all(self, inputs: Iterable[MemoryInput]) -> StoreAllResult:
        """Check every input, then store them. What the backend fails to store is in `failures`."""
        with self._timed("store_all") as timing:
            return _result(enumerate(await self._write(self._admit(inputs))), timing)

    async def query(self, query: MemoryQuery) -> list[Memory]:
        with self._timed("query"):
            if not isinstance(query, MemoryQuery):
                raise InvalidInput(f"Expected a MemoryQuery, not {type(query).__name__}.")
            self._principal.require_tenant(query.tenant_id)
            admission.check_size(query.question or "", "A question", self._limits)
            return await self._backend.query(query)

    async def erase(
        self, entity_id: str, *, domain: str, tenant_id: str, case_id: str | None = None
    ) -> int:
        """Erase an entity's memories in one domain, or only those that came from one case."""
        with self._timed("erase"):
            case = {} if case_id is None else {"case_id": case_id}
            selection = self._to_erase(tenant_id, entity_id=entity_id, domain=domain, **case)
            return await self._backend.erase(selection)

    async def erase_by_id(self, id: str, *, tenant_id: str) -> int:
        """Erase one memory. An unknown id, or another tenant's, erases nothing."""
        with self._timed("erase_by_id"):
            return await self._backend.erase(self._to_erase(tenant_id, id=id))

    async def erase_entity(self, entity_id: str, *, tenant_id: str) -> int:
        """Erase an entity's memories in every domain, and the traces that they leave."""
        with self._timed("erase_entity"):
            return await self._forget([self._to_erase(tenant_id, entity_id=entity_id)])

    async def erase_entity_across_tenants(
        self, entity_id: str, *, tenant_ids: Iterable[str]
    ) -> int:
        """`erase_entity` in each of the tenants, whichever the caller's own. For admins only."""
        with self._timed("erase_entity_across_tenants"):
            self._principal.require_role(ADMIN, "erase across tenants")
            check_name(entity_id, "entity_id")
            tenants = distinct_names(tenant_ids, "tenant_ids")
            return await self._forget(
                [Selection(tenant_id=tenant, entity_id=entity_id) for tenant in tenants]
            )

    async def erase_by_key(self, key: str, *, entity_id: str, domain: str, tenant_id: str) -> int:
        with self._timed("erase_by_key"):
            selection = self._to_erase(tenant_id, entity_id=entity_id, domain=domain, key=key)
            return await self._backend.erase(selection)

    async def erase_by_case(self, case_id: str, *, domain: str, tenant_id: str) -> int:
        """Erase what one case left in a domain, about any entity."""
        with self._timed("erase_by_case"):
            selection = self._to_erase(tenant_id, domain=domain, case_id=case_id)
            self._backend.require(Capability.ERASE_BY_CASE)
            return await self._backend.erase(selection)

    async def count(self, entity_id: str, *, tenant_id: str) -> int:
        """How many memories `erase_entity` would erase."""
        with self._timed("count"):
            selection = self._select(tenant_id, entity_id=entity_id)
            return len({memory.id async for memory in self._backend.scan(selection)})

    async def domains(self, entity_id: str, *, tenant_id: str) -> dict[str, int]:
        """The domains in which an entity has memories, by name, with how many each holds."""
        with self._timed("domains"):
            selection = self._select(tenant_id, entity_id=entity_id)
            by_id = {memory.id: memory.domain async for memory in self._backend.scan(selection)}
            return dict(sorted(Counter(by_id.values()).items()))

    async def export(self, *, tenant_id: str) -> AsyncGenerator[Memory, None]:
        """Yield all of the tenant's memories."""
        with self._timed("export"):
            selection = self._select(tenant_id)
            self._backend.require(Capability.EXPORT)
            async for memory in self._backend.scan(selection):
                yield memory

    async def restore(
        self, memories: Iterable[Memory | MemoryInput] | AsyncIterable[Memory | MemoryInput]
    ) -> StoreAllResult:
        """`store_all`, leaving out what is here already. `stored` lists only what is new."""
        with self._timed("restore") as timing:
            if isinstance(memories, AsyncIterable):
                memories = [memory async for memory in memories]
            inputs = [_as_input(memory) for memory in admission.listed(memories)]
            admitted = self._admit(inputs)
            absent = await restore.missing(self._backend, inputs)
            outcomes = await self._write([admitted[index] for index in absent])
            return _result(zip(absent, outcomes, strict=True), timing)

    def _admit(self, inputs: Iterable[MemoryInput]) -> list[NewMemory]:
        return admission.admit(inputs, self._principal, self._limits)

    async def _write(self, memories: Sequence[NewMemory]) -> Sequence[str | CasehubError]:
        if self._outbox and memories:
            return await self._outbox(memories)
        return await write_batch(self._backend, memories)

    def _select(self, tenant_id: str, **names: str) -> Selection:
        # A None that got through would widen the selection.
        self._principal.require_tenant(check_name(tenant_id, "tenant_id"))
        checked = {field: check_name(name, field) for field, name in names.items()}
        return Selection(tenant_id=tenant_id, **checked)

    def _to_erase(self, tenant_id: str, **names: str) -> Selection:
        selection = self._select(tenant_id, **names)
        if self._role_to_erase:
            self._principal.require_role(self._role_to_erase, "erase memory")
        return selection

    async def _forget(self, selections: Sequence[Selection]) -> int:
        erased = sum([await self._backend.erase(selection) for selection in selections])
        # Also when nothing went: an earlier erasure may have left traces, or been cut short.
        await self._backend.scrub()
        return erased

    def _timed(self, operation: str) -> AbstractContextManager[Timing]:
        return timed(operation, self._backend.name)


def _checked(principal: Principal) -> Principal:
    if not isinstance(principal, Principal):
        raise InvalidInput(f"Expected a Principal, not {type(principal).__name__}.")
    return principal


def _as_input(memory: Memory | MemoryInput) -> MemoryInput:
    if not isinstance(memory, Memory):
        return memory
    return MemoryInput(**{field: getattr(memory, field) for field in NewMemory._fields})


def _result(outcomes: Iterable[tuple[int, str | CasehubError]], timing: Timing) -> StoreAllResult:
    result = StoreAllResult([], [])
    for index, outcome in outcomes:
        if isinstance(outcome, str):
            result.stored.append(outcome)
        else:
            result.failures.append(StoreFailure(index, outcome))
    if result.failures:
        timing.outcome = "partial" if result.stored else outcome_of(result.failures[0].error)
    return result
