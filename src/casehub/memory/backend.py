"""The port behind `MemoryStore`: a backend writes, queries, scans and erases.

The store has checked the tenant and every value before a backend hears of a call. It also keeps
the deadline, turns failures into `MemoryUnavailable`, and times the call.
"""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, TypeAlias, TypeVar

from casehub.memory.records import Memory, MemoryQuery

T = TypeVar("T")
Answer: TypeAlias = T | Awaitable[T]


class Capability(StrEnum):
    """What only some backends can do. The store asks for none that is not declared."""

    TRANSACTIONS = "transactions"
    """`write` takes a whole batch, and stores all of it or none."""

    EXPORT = "export"
    """`scan` takes a selection that names only a tenant."""

    ERASE_BY_CASE = "erase_by_case"
    """`erase` takes a selection that names a domain and a case, and no entity."""


class NewMemory(NamedTuple):
    """A checked `MemoryInput` whose time is settled, in UTC."""

    entity_id: str
    domain: str
    tenant_id: str
    text: str
    case_id: str | None
    attributes: dict[str, str]
    created_at: datetime
    key: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """The tenant's memories that equal every field that is not None.

    Unless a `Capability` says otherwise, a selection names an entity, or else an id alone. That id
    is the caller's: it may be malformed or another tenant's, and then selects nothing.
    """

    tenant_id: str
    entity_id: str | None = None
    domain: str | None = None
    case_id: str | None = None
    key: str | None = None
    id: str | None = None

    def matches(self, memory: Memory) -> bool:
        return (
            self.tenant_id == memory.tenant_id
            and self.entity_id in (None, memory.entity_id)
            and self.domain in (None, memory.domain)
            and self.case_id in (None, memory.case_id)
            and self.key in (None, memory.key)
            and self.id in (None, memory.id)
        )


class MemoryBackend(ABC):
    """Subclass this, and pass an instance to `open_memory`.

    Write each method with `async def` or with `def`; a plain one runs in a thread. Calls overlap.
    Connect on first use, and again after a failure.

    The caller sees the message of a `CasehubError`, and only the type of any other exception,
    since a library's message can quote a key or a memory.
    """

    name: str = "custom"
    """Stands for the backend in messages and metrics."""

    capabilities: Collection[Capability] = frozenset()

    deadline: float | None = 10.0
    """Seconds for one call, or for one page of a scan."""

    secrets: Collection[str] = ()
    """Keys and passwords, which the store strikes from every message."""

    out_of_reach: Sequence[str] = ()
    """What an erasure cannot remove here, in sentences for its receipt."""

    @abstractmethod
    def write(self, memories: Sequence[NewMemory]) -> Answer[Sequence[str]]:
        """Store the memories and return their ids.

        One that has a key replaces any with the same tenant, entity, domain and key; no two in a
        call share them. Without `Capability.TRANSACTIONS` a call holds exactly one memory.
        """

    @abstractmethod
    def query(self, query: MemoryQuery) -> Answer[Sequence[Memory]]:
        """Filter, then order, then limit. `since` includes its own instant."""

    @abstractmethod
    def scan(
        self, selection: Selection
    ) -> Iterator[Sequence[Memory]] | AsyncIterator[Sequence[Memory]]:
        """Yield every selected memory once, in pages. Raise rather than stop short."""

    @abstractmethod
    def erase(self, selection: Selection) -> Answer[Sequence[str]]:
        """Erase the selected memories, or a page of them, and return the ids that went.

        The store calls again until none go.
        """

    def prepare(self) -> Answer[None]:
        """Fail early on a local fault, such as a wrong file. It is not always called."""
        return None

    def scrub(self) -> Answer[None]:
        """Remove the traces that erased memories leave. It follows the erasure of an entity."""
        return None

    def close(self) -> Answer[None]:
        """Release whatever the backend opened."""
        return None
