"""The jobs that are stored: looking at them, and settling those that no commit settles."""

import logging
from typing import NamedTuple

from casehub.case.model.instants import Instant
from casehub.case.model.jobs import Job, at_once
from casehub.errors import Damaged
from casehub.storage.database import Database, hop_through
from casehub.storage.statements import Statement, named_statements
from casehub.values import storable

logger = logging.getLogger("casehub")

SQL = named_statements("casehub.storage", "sql/backlog.sql")


class JobRow(NamedTuple):
    case_id: str
    name: str
    address: str
    due: Instant | None
    """None while it is parked."""
    failures: int
    error: bytes | None


class JobCounts(NamedTuple):
    due: int
    scheduled: int
    parked: int


def parking(job: Job) -> Statement:
    """For a job that the same commit adds."""
    return SQL["postpone"], (job.case_id, job.name, None, 0, None, None)


class Backlog:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def finish(self, job: Job) -> None:
        await self._database.write((SQL["finish"], (job.case_id, job.name)))

    async def postpone(
        self, job: Job, due: Instant | None, error: str, *, set_at: Instant | None = None
    ) -> None:
        """Count a failure. With no due time the job is parked. `due` is counted from `set_at`."""
        failure = job.failures + 1, storable(error).encode()
        await self._database.write(
            (SQL["postpone"], (job.case_id, job.name, due, *failure, set_at))
        )

    async def count_deaths(self, job: Job, deaths: int, strikes: int) -> None:
        await self._database.write((SQL["count_deaths"], (job.case_id, job.name, deaths, strikes)))

    async def set_after(self, time: Instant, limit: int) -> list[Job]:
        """Jobs whose due times were worked out when the clock was past `time`."""
        return [Job(*row) for row in await self._database.fetch(SQL["set_after"], time, limit)]

    async def set_again(self, job: Job, now: Instant, *, keep_time: bool) -> None:
        """It keeps either its due time, or the length of its pause."""
        sql = SQL["keep_time" if keep_time else "keep_pause"]
        await self._database.write((sql, (job.case_id, job.name, now)))
        self._database.queue.wake()

    async def park(self, job: Job, damage: Damaged) -> None:
        """Trying again would only keep other cases' jobs waiting."""
        logger.warning("Job %s of case %s is parked. %s", job.name, job.case_id, damage)
        await self.postpone(job, None, str(damage))

    async def revive(self, case_id: str, now: Instant) -> None:
        """Give a case's failed jobs fresh attempts."""
        await self._database.write((SQL["revive"], (case_id, at_once(now))))
        self._database.queue.wake()

    async def of_case(self, case_id: str) -> list[JobRow]:
        return [JobRow(*row) for row in await self._database.fetch(SQL["of_case"], case_id)]

    async def of_family(self, case_id: str) -> list[JobRow]:
        """Those of a case and all its descendants, at one moment."""
        return [JobRow(*row) for row in await self._database.fetch(SQL["of_family"], case_id)]

    async def at_address(self, address: str, limit: int) -> list[Job]:
        """Without those that are parked."""
        return [Job(*row) for row in await self._database.fetch(SQL["at_address"], address, limit)]

    async def addresses(self) -> list[str]:
        """Those that have jobs. It hops through the index, so long queues cost nothing."""
        return await hop_through(self._database, SQL["next_address"])

    async def counts_of_tenant(self, tenant: str, now: Instant) -> dict[str, JobCounts]:
        """By address."""
        rows = await self._database.fetch(SQL["counts_of_tenant"], tenant, now)
        return {address: JobCounts(*counts) for address, *counts in rows}

    async def counts(self) -> dict[str, tuple[int, int]]:
        """By address, how many jobs are waiting and how many are parked."""
        return {row[0]: (row[1], row[2]) for row in await self._database.fetch(SQL["counts"])}
