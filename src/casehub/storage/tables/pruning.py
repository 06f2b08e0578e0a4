"""Deleting old, final cases. What was learned from them stays, and can still be erased."""

from collections.abc import Sequence

from casehub.case.model.instants import Instant
from casehub.storage.database import Database, Row
from casehub.storage.statements import Statement, named_statements, placeholders
from casehub.storage.tables import erasures, registry

SQL = named_statements("casehub.storage", "sql/pruning.sql")

_PAGE = 200
_DELETE_MARKED = registry.pruning_of(SQL["marked"])


class Pruner:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def prune(self, tenant: str, before: Instant, *, dry_run: bool) -> tuple[int, list[str]]:
        """How many cases went, and the ids of those that a hold keeps.

        A case also stays while a job of it is waiting or parked, while an undo waits for a message
        or an answer, or while its parent is open.
        """
        database = self._database
        pruned, held, after = 0, [], 0
        while rows := await database.fetch(SQL["candidates"], tenant, after, before, _PAGE):
            after = rows[-1][0]
            held += [row[1] for row in rows if row[3]]
            free = [row for row in rows if not row[3]]
            pruned += len(free)
            if free and not dry_run:
                await database.write(*_deletions(free))
                sql = SQL["remaining"].format(ids=placeholders(len(free), 1))
                pruned -= (await database.fetch(sql, *(row[1] for row in free)))[0][0]
        return pruned, held


def _deletions(rows: Sequence[Row]) -> list[Statement]:
    statements: list[Statement] = []
    for number, case_id, seq, _ in rows:
        statements.append((SQL["mark"], (number, seq)))
        statements += [
            (erasures.SQL[name], (case_id,))
            for name in ("inherit_subjects", "pass_subjects_to_children")
        ]
    span = rows[0][0], rows[-1][0]
    return [*statements, *((sql, span) for sql in _DELETE_MARKED)]
