"""How many cases and jobs a tenant has."""

from datetime import datetime
from typing import NamedTuple

from casehub.case.model.instants import instant
from casehub.case.model.state import Status
from casehub.storage.port import Database
from casehub.storage.statements import named_statements

SQL = named_statements("casehub.storage", "sql/census.sql")

_ALL = 2**62


class JobCounts(NamedTuple):
    due: int
    scheduled: int
    parked: int


class Census:
    """Counting stops at `up_to`, for a caller whose cost must not grow with the tenant."""

    def __init__(self, database: Database) -> None:
        self._fetch = database.fetch

    async def ping(self) -> None:
        await self._fetch(SQL["alive"])

    async def cases(self, tenant: str, up_to: int = _ALL) -> dict[Status, int]:
        return {
            status: (await self._fetch(SQL["with_status"], tenant, status.value, up_to))[0][0]
            for status in Status
        }

    async def stalled(self, tenant: str, up_to: int = _ALL) -> int:
        return int((await self._fetch(SQL["stalled"], tenant, up_to))[0][0])

    async def jobs(self, tenant: str, now: datetime) -> dict[str, JobCounts]:
        """By address."""
        rows = await self._fetch(SQL["jobs"], tenant, instant(now))
        return {address: JobCounts(*counts) for address, *counts in rows}
