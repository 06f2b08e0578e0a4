"""Finding cases: by key, by a prefix of the id, and in lists."""

from collections.abc import Iterable
from typing import Any

from casehub.errors import NotFound
from casehub.storage.port import Database, Statement
from casehub.storage.statements import named_statements
from casehub.values import digest

SQL = named_statements("casehub.storage", "sql/directory.sql")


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

    async def namespaces(self, tenant: str, name: str) -> list[str]:
        return [row[0] for row in await self._fetch(SQL["namespaces"], tenant, name)]

    async def newest(
        self,
        tenant: str,
        *,
        limit: int,
        after: str | None = None,
        status: str | None = None,
        stalled: bool | None = None,
        namespace: str | None = None,
        name: str | None = None,
        subject: str | None = None,
    ) -> list[str]:
        """Ids, newest first, beginning after the case `after`."""
        arguments: list[Any] = []
        conditions, preamble = [], ""
        if subject is not None:
            arguments.append(subject_digest(tenant, subject))
            conditions.append("number IN (SELECT number FROM about)")
            preamble = SQL["about"]
        if stalled is not None:
            conditions.append(f"stalled = {stalled:d}")
        before = None if after is None else await self._number(tenant, after)
        tests = {
            "tenant =": tenant,
            "status =": status,
            "namespace =": namespace,
            "name =": name,
            "number <": before,
        }
        for test, value in tests.items():
            if value is not None:
                arguments.append(value)
                conditions.append(f"{test} ${len(arguments)}")
        sql = (
            f"{preamble}\nSELECT id FROM cases WHERE {' AND '.join(conditions)} "
            f"ORDER BY number DESC LIMIT ${len(arguments) + 1}"
        )
        return [row[0] for row in await self._fetch(sql, *arguments, limit)]

    async def _number(self, tenant: str, case_id: str) -> int:
        rows = await self._fetch(SQL["number"], case_id, tenant)
        if not rows:
            raise NotFound(f'There is no case "{case_id}" to list after.')
        return int(rows[0][0])


def rename_statement(case_id: str, namespace: str, name: str) -> Statement:
    return SQL["rename"], (case_id, namespace, name)
