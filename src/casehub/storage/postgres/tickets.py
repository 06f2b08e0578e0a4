"""All that casehub asks of pgqueuer. A ticket is the row in its table that delivers one job.

What is relied on, as of pgqueuer 1.6 (tests/storage/postgres/test_tickets.py holds it to this):

- `dequeue` gives each queued row to one caller, oldest first, and writes the caller's id on it.
- It would also give out a picked row whose heartbeat is older than the caller's time-out, but not
  say so. `take_over` puts such rows back first, so that the death is counted. That stops nobody,
  so a commit's `expected` is the only fence.
- `update_heartbeat` renews a row, whoever holds it.
- At most one queued or picked row has a given `dedupe_key`.
- A row that is inserted as picked is a lease like any other. statements.sql inserts and deletes
  rows itself, to do so within a commit's one statement. So a newer pgqueuer needs a migration.

Its `QueueManager` is not used. That limits concurrency across all nodes where a worker's limit is
for each, deletes a job whose handler is cancelled, and ends when its connection does.
"""

import time
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple, cast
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
_NO_TIME_OUT = timedelta(days=36_500)
_ISSUED_AT_A_TIME = 1000
_ISSUING_SECONDS = 0.25


class Survey(NamedTuple):
    queued: dict[str, int]
    """About how many tickets can be claimed, by queue."""
    next_due: dict[str, Instant | None]
    """When a job next needs a ticket, by address."""
    any_lapsed: bool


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

    async def survey(self, addresses: Sequence[str]) -> Survey:
        [[queued, due, any_lapsed]] = await self._fetch(SQL["survey"], addresses, self._takeover)
        return Survey(dict(queued), dict(due), any_lapsed)

    async def take_over(self) -> dict[str, int]:
        """Put back the tickets whose leases have run out, and say how many, by queue."""
        rows = await self._fetch(SQL["take_over"], self._node, self._takeover)
        return Counter(queue for [queue] in rows)

    async def issue(self, address: str, now: Instant) -> dict[str, int]:
        """Give tickets to some of the jobs that have fallen due, and say how many, by queue.

        It goes on for a while, since another tenant's job may lie behind a long backlog.
        """
        issued: Counter[str] = Counter()
        until = time.monotonic() + _ISSUING_SECONDS
        while True:
            rows = await self._fetch(SQL["issue"], address, now, _ISSUED_AT_A_TIME)
            batch = Counter(dict(map(tuple, rows)))
            issued += batch
            if batch.total() < _ISSUED_AT_A_TIME or time.monotonic() > until:
                return issued

    async def claim(self, queue: str, most: int) -> dict[int, tuple[int, str]]:
        """Tickets, each with the number of its job's case and the job's name."""
        entrypoints = {QueueEntrypoint(queue): _UNLIMITED}
        claimed: dict[int, tuple[int, str]] = {}
        for row in await self._queries.dequeue(most, entrypoints, self._node, None, _NO_TIME_OUT):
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
