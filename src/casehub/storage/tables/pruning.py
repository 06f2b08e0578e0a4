"""Deleting old, final cases. What was learned from them stays, and can still be erased."""

from collections.abc import Sequence

from casehub.case.model.instants import Instant
from casehub.storage.port import Database, Row, Statement
from casehub.storage.statements import named_statements, placeholders
from casehub.storage.tables import erasures

SQL = named_statements("casehub.storage", "sql/pruning.sql")

_PAGE = 200


class Pruner:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def prune(self, tenant: str, before: Instant, *, dry_run: bool) -> tuple[int, list[str]]:
        """How many cases went, and the ids of those that a hold keeps.

        A case also stays while a job of it is waiting or parked, or while its parent is open.
        """
        database = self._database
        pruned, held, after = 0, [], 0
        while rows := await database.fetch(SQL["candidates"], tenant, after, before, _PAGE):
            after = rows[-1][0]
            held += [row[1] for row in rows if row[3]]
            free = [row for row in rows if not row[3]]
            pruned += len(free)
            if free and not dry_run:
                await database.write(*_deleting(free))
                sql = SQL["remaining"].format(ids=placeholders(len(free), 1))
                pruned -= (await database.fetch(sql, *(row[1] for row in free)))[0][0]
        return pruned, held


def _deleting(rows: Sequence[Row]) -> list[Statement]:
    statements: list[Statement] = []
    for number, case_id, seq, _ in rows:
        statements.append((SQL["mark"], (number, seq)))
        statements += [(erasures.SQL[name], (case_id,)) for name in ("inherit", "bequeath")]
    marked, span = SQL["marked"], (rows[0][0], rows[-1][0])
    tables = "commits", "jobs", *erasures.CASE_TABLES
    return [
        *statements,
        (SQL["drop_inbox"].format(marked=marked), span),
        (SQL["drop_subjects"].format(marked=marked), span),
        *((SQL["drop_rows"].format(table=table, marked=marked), span) for table in tables),
        (SQL["drop_cases"].format(marked=marked), span),
    ]
