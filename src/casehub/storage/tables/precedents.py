"""Precedents, on shelves. A shelf holds those of one tenant, domain and case type."""

from collections.abc import Sequence
from typing import NamedTuple

from casehub.storage.database import Database
from casehub.storage.statements import Statement, named_statements, placeholders
from casehub.values import digest

SQL = named_statements("casehub.storage", "sql/precedents.sql")


class Verdict(NamedTuple):
    """What became of the learned suggestion that a case started with."""

    confidence: float | None = None
    agreed: bool | None = None
    """None unless it was checked."""
    echo: bool = False
    """The case only followed it."""


class ShelfRow(NamedTuple):
    case_id: str
    data: bytes | None
    """None for an echo."""
    confidence: float | None
    agreed: int | None


class NewPrecedent(NamedTuple):
    domain: str
    case_type: str
    features: bytes
    data: bytes
    verdict: Verdict | None = None
    """None unless the similarity is learned."""


class RevisedPrecedent(NamedTuple):
    data: bytes
    verdict: Verdict | None = None


class ShelfHead(NamedTuple):
    filled: int
    """No precedent has a higher position."""
    generation: int
    """Rises when some of its precedents are erased."""


def shelf_of(tenant: str, domain: str, case_type: str) -> str:
    return digest([tenant, domain, case_type])


def precedent_statements(
    tenant: str, case_id: str, precedent: NewPrecedent | RevisedPrecedent
) -> list[Statement]:
    confidence, agreed, echo = precedent.verdict or Verdict()
    verdict = confidence, None if agreed is None else int(agreed), int(echo)
    if isinstance(precedent, RevisedPrecedent):
        revise: Statement = SQL["revise"], (case_id, precedent.data, *verdict)
        return [revise, (SQL["note_revision"], (case_id,))] if precedent.verdict else [revise]
    domain, case_type, features, data, _ = precedent
    shelf = shelf_of(tenant, domain, case_type)
    row = case_id, tenant, domain, case_type, shelf, features, data, *verdict
    return [(SQL["fill"], (shelf,)), (SQL["retain"], row), (SQL["drop_if_withheld"], (case_id,))]


class Precedents:
    def __init__(self, database: Database) -> None:
        self._fetch = database.fetch

    async def head(self, shelf: str) -> ShelfHead | None:
        rows = await self._fetch(SQL["shelf"], shelf)
        return ShelfHead(*rows[0]) if rows else None

    async def features(self, shelf: str, after: int, up_to: int) -> list[tuple[str, bytes]]:
        """The case id and features of each precedent in a range of positions, the oldest first."""
        return [(row[0], row[1]) for row in await self._fetch(SQL["features"], shelf, after, up_to)]

    async def rows(self, shelf: str, after: int, up_to: int) -> list[ShelfRow]:
        """Of a range of positions, the newest first."""
        return [ShelfRow(*row) for row in await self._fetch(SQL["rows"], shelf, after, up_to)]

    async def checked(self, shelf: str, least: float, below: float) -> tuple[int, int]:
        """How many suggestions in a range of confidence were checked, and how many agreed."""
        [(checked, agreed)] = await self._fetch(SQL["checked"], shelf, least, below)
        return int(checked), int(agreed)

    async def is_on(self, shelf: str, case_id: str) -> bool:
        """Also while its erasure is under way."""
        return bool(await self._fetch(SQL["is_on"], shelf, case_id))

    async def of_cases(self, case_ids: Sequence[str]) -> dict[str, bytes]:
        if not case_ids:
            return {}
        sql = SQL["by_cases"].format(ids=placeholders(len(case_ids), 1))
        return {row[0]: row[1] for row in await self._fetch(sql, *case_ids)}
