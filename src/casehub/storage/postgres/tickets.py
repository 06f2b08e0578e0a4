"""All that casehub asks of pgqueuer. A ticket is the row in its table that delivers one job.

What is relied on, as of pgqueuer 1.6 (tests/storage/postgres/test_tickets.py holds it to this):

- `dequeue` gives each queued row to one caller, oldest first, and writes the caller's id on it.
- It also gives out a picked row whose heartbeat is older than the caller's time-out, by the
  server's clock. That is takeover. It stops nobody, so a commit's `expected` is the only fence.
- `update_heartbeat` renews a row, whoever holds it.
- At most one queued or picked row has a given `dedupe_key`.
- A row that is inserted as picked is a lease like any other. statements.sql inserts and deletes
  rows itself, to do so within a commit's one statement. So a newer pgqueuer needs a migration.

Its `QueueManager` is not used. That limits concurrency across all nodes where a worker's limit is
for each, deletes a job whose handler is cancelled, and ends when its connection does.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, cast
from uuid import UUID

from pgqueuer import Queries
from pgqueuer.adapters.persistence import qb
from pgqueuer.db import Driver
from pgqueuer.queries import EntrypointExecutionParameter
from pgqueuer.types import JobId, QueueEntrypoint, QueueManagerId

from casehub.case.model.instants import Instant
from casehub.case.model.jobs import Job
from casehub.storage.postgres.link import SQL, Link
from casehub.storage.statements import Sql

# `Queries` takes these builders, but no top-level module of pgqueuer exports them. Its defaults
# would take the names of tables from the host's variables, such as QUEUE_TABLE and TRIGGER.
_SETTINGS = qb.DBSettings.model_construct(prefix="", db_schema="casehub")
_UNLIMITED = EntrypointExecutionParameter(concurrency_limit=0)


def pgqueuer_tables() -> str:
    return qb.QueryBuilderEnvironment(_SETTINGS).build_install_query(create_schema=False)


class _Driver:
    """The two methods of pgqueuer's driver that its queries use."""

    def __init__(self, link: Link) -> None:
        self._link = link

    async def fetch(self, sql: str, *arguments: Any) -> list[dict[str, Any]]:
        return [dict(row) for row in await (await self._link.connection()).fetch(sql, *arguments)]

    async def execute(self, sql: str, *arguments: Any) -> str:
        return await (await self._link.connection()).execute(sql, *arguments)


class Tickets:
    def __init__(self, link: Link, node: UUID, takeover: float) -> None:
        self._link = link
        self._node = QueueManagerId(node)
        self._takeover = timedelta(seconds=takeover)
        self._queries = Queries(
            cast(Driver, _Driver(link)),
            qb.QueryBuilderEnvironment(_SETTINGS),
            qb.QueryQueueBuilder(_SETTINGS),
            qb.QuerySchedulerBuilder(_SETTINGS),
        )

    async def survey(self, addresses: Sequence[str]) -> list[tuple[str, int, Instant | None]]:
        """For each address: about how many tickets can be claimed, and when a job needs one."""
        rows = await self._fetch(SQL["survey"], addresses, self._takeover)
        return [(address, count, due) for address, count, due in rows]

    async def issue(self, address: str, now: Instant) -> int:
        """Give tickets to some of the jobs that have fallen due, and say how many."""
        [[count]] = await self._fetch(SQL["issue"], address, now)
        return int(count)

    async def claim(self, address: str, most: int) -> dict[int, tuple[int, str]]:
        """Tickets, each with the number of its job's case and the job's name."""
        entrypoints = {QueueEntrypoint(address): _UNLIMITED}
        claimed: dict[int, tuple[int, str]] = {}
        for row in await self._queries.dequeue(most, entrypoints, self._node, None, self._takeover):
            number, _, name = (row.payload or b"").decode().partition(" ")
            claimed[row.id] = int(number), name
        return claimed

    async def jobs(self, claimed: dict[int, tuple[int, str]], now: Instant) -> dict[int, Job]:
        """By ticket, those that are still there and still due."""
        if not claimed:
            return {}
        numbers, names = zip(*claimed.values(), strict=True)
        rows = await self._fetch(SQL["jobs_of_tickets"], list(claimed), numbers, names, now)
        return {ticket: Job(*job) for ticket, *job in rows}

    async def renew(self, tickets: Sequence[int]) -> None:
        await self._queries.update_heartbeat([JobId(ticket) for ticket in tickets])

    async def hand_back(self, tickets: Sequence[int]) -> None:
        """A job that is still there gets a new ticket when it is due."""
        await self._fetch(SQL["hand_back"], self._node, tickets)

    async def _fetch(self, sql: Sql, *arguments: Any) -> Sequence[Any]:
        return await (await self._link.connection()).fetch(sql.text, *arguments)
