"""What a copy needs of the databases at its two ends.

A target is built at the source's schema version, filled, checked, and only then upgraded, all in
one transaction. So the source is never migrated, and a copy needs no knowledge of old formats.
"""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from casehub.storage.database import Row
from casehub.storage.tables import registry

BATCH = 250
"""How many rows are held at a time."""


class Table(NamedTuple):
    name: str
    columns: Sequence[str]


class Tables(Protocol):
    """Rows in a form that is the same for both databases."""

    async def tables(self) -> list[Table]:
        """Those that there are, each after any that it refers to."""

    async def count(self, table: Table) -> int: ...

    def rows(self, table: Table) -> AsyncIterator[Sequence[Row]]:
        """In batches, and in any order."""

    async def install(self, version: int) -> None:
        """Make a target's tables, for a hub of this schema version."""

    async def add(self, table: Table, rows: Sequence[Row]) -> None: ...

    async def complete(self) -> None:
        """Make what follows from the rows, once they are all there."""


class End(Tables, Protocol):
    """A hub's own tables, on one connection. A failure is a `StorageError`."""

    where: str
    """For messages. It holds no password."""

    async def version(self) -> int:
        """Of its schema, or 0 if it has none."""

    async def names(self) -> set[str]:
        """Of all the tables in the file, or in casehub's schema."""

    async def is_served(self) -> bool:
        """Whether a live process runs its jobs."""

    async def take_snapshot(self) -> None:
        """Reads see the database as it is now, until the next call."""

    async def lock(self) -> None:
        """Begin a target's transaction, which keeps other copies and migrations out."""

    async def mark_unfinished(self) -> None:
        """Store the mark by which a hub refuses the target, and begin the next transaction."""

    async def counters(self) -> dict[str, int]:
        """By table, the highest number that was ever given out, so that none is used twice."""

    async def commit(self, counters: Mapping[str, int]) -> None:
        """Take the mark off, and store everything."""

    async def close(self) -> None: ...


def shared_tables(columns: Mapping[str, Sequence[str]]) -> list[Table]:
    """The registry's tables among these. A commit also has its `place` in the feed, last."""
    tables = []
    for name in registry.SHARED_TABLES:
        if name in columns:
            shared = sorted(set(columns[name]) - set(registry.DRIVER_COLUMNS.get(name, ())))
            tables.append(Table(name, [*shared, "place"] if name == "commits" else shared))
    return tables


def quoted(names: Sequence[str]) -> str:
    return ", ".join('"{}"'.format(name.replace('"', '""')) for name in names)
