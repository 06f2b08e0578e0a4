"""Precedents, on shelves. A shelf holds those of one tenant, domain and case type."""

from collections.abc import Sequence
from typing import NamedTuple

from casehub.storage.database import Database
from casehub.storage.statements import Statement, named_statements, placeholders
from casehub.values import digest

SQL = named_statements("casehub.storage", "sql/precedents.sql")


class NewPrecedent(NamedTuple):
    domain: str
    case_type: str
    features: bytes
    data: bytes


class RevisedPrecedent(NamedTuple):
    data: bytes


class ShelfHead(NamedTuple):
    filled: int
    """The position of its last precedent."""
    generation: int
    """Rises when some of its precedents are erased."""


def shelf_of(tenant: str, domain: str, case_type: str) -> str:
    return digest([tenant, domain, case_type])


def precedent_statements(
    tenant: str, case_id: str, precedent: NewPrecedent | RevisedPrecedent
) -> list[Statement]:
    if isinstance(precedent, RevisedPrecedent):
        return [(SQL["revise"], (case_id, precedent.data))]
    domain, case_type, features, data = precedent
    shelf = shelf_of(tenant, domain, case_type)
    row = case_id, tenant, domain, case_type, shelf, features, data
    return [(SQL["fill"], (shelf,)), (SQL["retain"], row), (SQL["drop_if_withheld"], (case_id,))]


class Precedents:
    def __init__(self, database: Database) -> None:
        self._fetch = database.fetch

    async def head(self, shelf: str) -> ShelfHead | None:
        rows = await self._fetch(SQL["shelf"], shelf)
        return ShelfHead(*rows[0]) if rows else None

    async def features(self, shelf: str, after: int, limit: int) -> list[tuple[int, str, bytes]]:
        """The position, case id and features of each precedent past the position `after`."""
        rows = await self._fetch(SQL["features"], shelf, after, limit)
        return [(row[0], row[1], row[2]) for row in rows]

    async def is_on(self, shelf: str, case_id: str) -> bool:
        """Also while its erasure is under way."""
        return bool(await self._fetch(SQL["is_on"], shelf, case_id))

    async def of_cases(self, case_ids: Sequence[str]) -> dict[str, bytes]:
        if not case_ids:
            return {}
        sql = SQL["by_cases"].format(ids=placeholders(len(case_ids), 1))
        return {row[0]: row[1] for row in await self._fetch(sql, *case_ids)}
