"""The sums from which trust is worked out."""

from collections.abc import Iterable

from casehub.storage.database import Commit, Database, Outcome
from casehub.storage.statements import Statement, named_statements

SQL = named_statements("casehub.storage", "sql/trust.sql")

ADD = SQL["add"].format(kept=SQL["kept"])
ADD_ONE = ADD.format(sums=SQL["one_sum"])


def statements(commits: Iterable[Commit]) -> list[Statement]:
    """One for each worker, and always in one order, so that transactions cannot deadlock."""
    sums: dict[tuple[str, str, str], tuple[float, float, float, float]] = {}
    for commit in commits:
        for worker, capability, good, bad, observations, unit in commit.outcomes:
            key = commit.tenant, capability, worker
            had = sums.get(key, (0.0, 0.0, 0.0, 0.0))
            sums[key] = had[0] + good, had[1] + bad, had[2] + observations, max(had[3], unit)
    return [(ADD_ONE, (*key, *sums[key])) for key in sorted(sums)]


class TrustTotals:
    def __init__(self, database: Database) -> None:
        self._fetch = database.fetch

    async def of_tenant(self, tenant: str) -> list[Outcome]:
        return [Outcome(*row) for row in await self._fetch(SQL["of_tenant"], tenant)]

    async def load(self, address: str) -> int:
        """How many items a worker has been given and has not finished, in any process."""
        return int((await self._fetch(SQL["load"], address))[0][0])
