"""The cases that need attention: the troubled ones, and their ancestors.

Nothing stores that, since it depends on which processes are alive.
"""

from collections.abc import AsyncIterator, Sequence

from casehub.case.model.jobs import is_worker_address
from casehub.storage.database import Database, Row
from casehub.storage.fragments import filled, listed
from casehub.storage.search.windows import LARGEST_WINDOW, PAST_ALL, Fetch, window_sizes
from casehub.storage.statements import Sql, Statement, named_statements
from casehub.storage.tables.backlog import Backlog


def _statements() -> dict[str, Sql]:
    """Each is filled with those before it in the file."""
    written = named_statements("casehub.storage", "sql/attention.sql")
    whole = {"is_tenants": written["is_tenants"]}
    for name, sql in written.items():
        whole[name] = sql.format(**whole)
    return whole


SQL = _statements()


async def absent_workers(database: Database) -> list[str]:
    """The addresses at which work waits, and which no live process serves."""
    waiting = list(filter(is_worker_address, await Backlog(database).addresses()))
    return sorted(set(waiting) - await database.queue.present(waiting))


class Attention:
    def __init__(self, fetch: Fetch, tenant: str, absent: Sequence[str]) -> None:
        self._fetch = fetch
        self._tenant = tenant
        self._absent = listed(absent)

    @property
    def probe(self) -> Statement:
        return filled(SQL["needs_attention"], absent=self._absent)

    @property
    def reasons(self) -> dict[str, Statement]:
        """Probes for the reasons that a case's own row does not show."""
        return {
            "has_parked_job": (SQL["has_parked_job"], ()),
            "lacks_worker": filled(SQL["lacks_worker"], absent=self._absent),
            "has_troubled_descendant": filled(SQL["has_troubled_descendant"], absent=self._absent),
        }

    async def windows(self, before: int, size: int) -> AsyncIterator[list[int]]:
        """Their numbers below `before`, descending. Some may be of other tenants' cases.

        A case is older than its descendants. So the walk begins at the newest case, whatever
        `before` is, and each ancestor is known by the time that it is reached.
        """
        ceiling, ancestors = PAST_ALL, set[int]()
        for most in window_sizes(size if before == PAST_ALL else LARGEST_WINDOW):
            troubled = await self._troubled(ceiling, most)
            ceiling = troubled[-1][0] if len(troubled) == most else 0
            if parents := list({parent for _, parent in troubled if parent}):
                rows = await self._fetch(filled(SQL["ancestors"], ids=listed(parents)))
                ancestors.update(number for [number] in rows)
            reached = {number for number in ancestors if number >= ceiling}
            ancestors -= reached
            reached.update(number for number, _ in troubled)
            yield sorted((number for number in reached if number < before), reverse=True)
            if not ceiling:
                return

    async def _troubled(self, before: int, limit: int) -> Sequence[Row]:
        # Only for the first window, since other tenants' cases could fill any number of them.
        any_tenant = int(before == PAST_ALL)
        values = self._tenant, before, limit, any_tenant
        return await self._fetch(filled(SQL["newest_troubled"], *values, absent=self._absent))
