"""Finding cases: by key, and by a prefix of the id."""

from collections.abc import Iterable
from typing import NamedTuple

from casehub.case.model.instants import Instant
from casehub.errors import NotFound
from casehub.storage.database import Database
from casehub.storage.statements import Statement, named_statements
from casehub.values import digest

SQL = named_statements("casehub.storage", "sql/directory.sql")


class Listing(NamedTuple):
    """What a case's row says of it, without its log."""

    namespace: str
    name: str
    status: str
    stalled: int
    parent_id: str | None
    seq: int
    created_at: Instant
    updated_at: Instant
    held: int


def start_key(tenant: str, namespace: str, name: str, key: str) -> str:
    return digest([tenant, namespace, name, key])


def subject_digest(tenant: str, entity: str) -> str:
    return digest([tenant, entity])


def subject_statements(tenant: str, case_id: str, entities: Iterable[str]) -> list[Statement]:
    return [(SQL["add_subject"], (case_id, subject_digest(tenant, each))) for each in entities]


def past_prefix(prefix: str) -> str:
    """Sorts after every id that begins with `prefix`, since ids are hexadecimal."""
    return prefix + "g"


class Directory:
    def __init__(self, database: Database) -> None:
        self._fetch = database.fetch

    async def started_with(self, start_key: str) -> tuple[str, str | None] | None:
        """The case that has this key, and the digest of its input."""
        rows = await self._fetch(SQL["by_start_key"], start_key)
        return (rows[0][0], rows[0][1]) if rows else None

    async def with_prefix(self, tenant: str, prefix: str) -> list[str]:
        """Two ids at most, which is enough to tell that a prefix is ambiguous."""
        rows = await self._fetch(SQL["by_prefix"], prefix, past_prefix(prefix), tenant)
        return [row[0] for row in rows]

    async def names(self, number: int) -> tuple[str, str]:
        """The namespace and name under which a case is listed."""
        [[namespace, name]] = await self._fetch(SQL["names"], number)
        return namespace, name

    async def listing(self, tenant: str, case_id: str) -> Listing:
        for row in await self._fetch(SQL["listing"], case_id, tenant):
            return Listing(*row)
        raise NotFound(f'There is no case "{case_id}".')

    async def is_under_cancellation(self, case_id: str) -> bool:
        """Whether the case or any of its ancestors has been cancelled."""
        return bool(await self._fetch(SQL["under_cancellation"], case_id))

    async def is_under_erasure(self, tenant: str, case_id: str) -> bool:
        """Whether an ancestor has been erased, and an erasure may yet come to the case."""
        return bool(await self._fetch(SQL["under_erasure"], tenant, case_id))

    async def namespaces(self, tenant: str, name: str) -> list[str]:
        return [row[0] for row in await self._fetch(SQL["namespaces"], tenant, name)]

    async def number(self, tenant: str, case_id: str) -> int:
        rows = await self._fetch(SQL["number"], case_id, tenant)
        if not rows:
            raise NotFound(f'There is no case "{case_id}" to list after.')
        return int(rows[0][0])


def rename_statement(case_id: str, namespace: str, name: str) -> Statement:
    return SQL["rename"], (case_id, namespace, name)
