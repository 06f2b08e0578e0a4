"""Finding cases, and what a list shows of each, without reading a log."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec import DecodeError

from casehub.case.model.instants import Instant
from casehub.storage import terms
from casehub.storage.database import Database, Row, hop_through
from casehub.storage.fragments import filled, listed
from casehub.storage.search.attention import Attention, absent_workers
from casehub.storage.search.criteria import SQL, Criteria, Lookups
from casehub.storage.search.index import LateIndexer
from casehub.storage.search.selection import Selection
from casehub.storage.search.windows import LARGEST_WINDOW
from casehub.storage.statements import Statement
from casehub.storage.tables.log import Log
from casehub.values import Json, decode


class SummaryRow(NamedTuple):
    number: int
    id: str
    namespace: str
    name: str
    status: str
    stalled: int
    label: bytes | None
    fields: bytes | None
    fault: bytes | None
    parent_id: str | None
    binding: str | None
    key: bytes | None
    seq: int
    created_at: Instant
    updated_at: Instant
    held: int
    erased: int
    has_parked_job: int
    lacks_worker: int
    has_troubled_descendant: int
    is_unindexed: int | None
    """The case or its parent is."""


class Description(NamedTuple):
    """What a case's own rows say of it, unchecked."""

    id: str
    namespace: str
    name: str
    status: str
    parent_id: str | None
    created_at: Instant
    fields: bytes | None


def fields_in(column: bytes | None) -> dict[str, Json]:
    """A damaged row must not take the whole list with it."""
    with suppress(DecodeError, TypeError, ValueError):
        return dict(decode(column or b"{}"))
    return {}


class Finder:
    def __init__(self, database: Database, log: Log) -> None:
        self._database = database
        self._late = LateIndexer(database, log)

    async def select(self, tenant: str, wanted: Criteria) -> Selection:
        if wanted.fault is not None or wanted.cause is not None:
            await self._late.index_faults(tenant)
        lookups = await Lookups(self._fetch, tenant).of(wanted)
        attention = None if wanted.attention is None else await self._attention(tenant)
        return Selection(self._fetch, tenant, wanted, lookups, attention)

    async def summaries(self, tenant: str, numbers: Sequence[int]) -> list[SummaryRow]:
        """`numbers` are of the tenant's cases, in descending order."""
        found: list[SummaryRow] = []
        for start in range(0, len(numbers), LARGEST_WINDOW):
            some = listed(numbers[start : start + LARGEST_WINDOW])
            query = filled(
                SQL["summaries"], numbers=some, **(await self._attention(tenant)).reasons
            )
            rows = [SummaryRow(*row) for row in await self._fetch(query)]
            if late := [row for row in rows if row.is_unindexed]:
                ids = {id for row in late for id in (row.id, row.parent_id) if id}
                await self._late.index_cases(tenant, list(ids))
                rows = [SummaryRow(*row) for row in await self._fetch(query)]
            found += rows
        return found

    async def descriptions(self, numbers: Sequence[int]) -> list[Description]:
        """Of up to a window of cases, newest first. Unlike `summaries`, it never writes."""
        query = filled(SQL["descriptions"], numbers=listed(numbers))
        return [Description(*row) for row in await self._fetch(query)]

    async def has_field(self, tenant: str, name: str) -> bool:
        return bool(await self._database.fetch(SQL["has_field"], tenant, name))

    async def field_names(self, tenant: str) -> list[str]:
        """Those that any of the tenant's cases has. It hops through the index."""
        return await hop_through(self._database, SQL["next_field"], tenant, after=terms.WORDS)

    async def _attention(self, tenant: str) -> Attention:
        return Attention(self._fetch, tenant, await absent_workers(self._database))

    async def _fetch(self, query: Statement) -> Sequence[Row]:
        sql, values = query
        return await self._database.fetch(sql, *values)
