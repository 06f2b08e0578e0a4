"""What storage needs of a database, which sqlite/ and postgres/ each provide."""

import asyncio
import re
import sqlite3
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

from msgspec import Struct

from casehub.case.model.instants import Instant
from casehub.case.model.jobs import Job
from casehub.errors import InvalidInput, StorageError
from casehub.storage.held_jobs import HeldJobs
from casehub.storage.statements import Sql, Statement

Row: TypeAlias = Sequence[Any]


SharedWriter: TypeAlias = Callable[[Callable[[sqlite3.Connection], Any]], Awaitable[Any]]
"""Runs a function in the next transaction on a SQLite file, and gives its value after that."""


class Stale(Exception):
    """Another writer came first. Nothing was written: read the case, and decide again."""


class MalformedRow(StorageError):
    """The database itself finds that what it was asked to read is damaged."""


class CaseHeader(Struct, frozen=True, gc=False):
    """What is stored once, with a case's first commit."""

    namespace: str
    name: str
    start_key: str | None = None
    """A digest. A second case with the same one is `Stale`."""
    start_digest: str | None = None
    """Stands for what that key was used with."""
    parent: str | None = None
    has_recalls: bool = False


class Outcome(NamedTuple):
    """What a commit adds to the trust in a worker."""

    worker: str
    capability: str
    good: float
    bad: float
    observations: float
    unit: float = 1.0
    """What a single outcome weighs at the time."""


class Commit(Struct, frozen=True, gc=False):
    """Events, and all that follows from them. It is stored whole or not at all."""

    tenant: str
    case_id: str
    number: int
    """The case's row. A commit with a `header` has none yet."""
    epoch: int
    expected: int
    """The `seq` that was decided on. Any other, or another epoch, makes the commit `Stale`."""
    seq: int
    at: Instant
    outline: bytes
    data: bytes
    checksum: int
    status: str
    stalled: bool
    status_changed: bool
    header: CaseHeader | None
    add_jobs: Sequence[Job]
    drop_jobs: Sequence[str]
    statements: Sequence[Statement]
    """Run last. They keep indexes and snapshots, and most commits have none."""
    outcomes: Sequence[Outcome] = ()
    """A transaction ends with `trust.statements` of all the commits that it has accepted."""
    recall_count: int | None = None
    """How many recalled pieces the statements of a first commit add."""


class Change(NamedTuple):
    """One commit, in a tenant's feed, as yet unchecked: read it with `outlines_of`."""

    cursor: str
    case_id: str
    seq: int
    """Of its last event."""
    outline: bytes
    at: Instant
    checksum: int | None


def read_cursor(cursor: str) -> tuple[int, int]:
    """A batch's place in the feed, and a commit's position. A place alone lies behind its batch."""
    if not (parts := re.fullmatch(r"([0-9]{1,18})(?:-([0-9]{1,18}))?", cursor)):
        raise InvalidInput(f"{cursor!r:.80} is not the cursor of an event.")
    return int(parts[1]), int(parts[2] or 2**63 - 1)


def cases_in_feed(after: str, rows: Sequence[Row]) -> tuple[str, Sequence[tuple[str, str]]]:
    """What `Feed.changed_cases` gives, from rows of a place, a tenant and a case's id."""
    place = max((row[0] for row in rows), default=after)
    return str(place), [(tenant, case_id) for _, tenant, case_id in rows]


class JobQueue(Protocol):
    """Delivers the rows of the `jobs` table.

    A row that is due and not parked is delivered to a process that serves its address, and again
    for as long as it stays. Only a commit, or whoever runs the job, removes or postpones it.

    Tenants take turns at an address, and each one's jobs come oldest first. A job that may have
    been running in a process that died comes with `deaths` of at least 1.
    """

    @property
    def held(self) -> HeldJobs: ...

    async def serve(
        self,
        addresses: Mapping[str, int],
        run: Callable[[Job], Awaitable[None]],
        now: Callable[[], Instant],
    ) -> None:
        """Begin to run jobs in the background, at most so many at once for each address."""

    async def present(self, addresses: Collection[str]) -> set[str]:
        """Those of `addresses` that a live process serves."""

    async def lingers_elsewhere(self, case_id: str) -> bool:
        """Whether another process is known to be at work that the case has dropped."""

    async def due(
        self, addresses: Collection[str], now: Instant, limit: int
    ) -> set[tuple[int, str]]:
        """Some of the jobs that are due at one moment, each as its case's number and its name."""

    async def next_due(self, addresses: Collection[str], now: Instant) -> Instant | None:
        """When the first of the jobs that are not due yet will be."""

    def wake(self) -> None:
        """Look again now: the clock has been moved, or rows have been changed."""

    async def drain(self, seconds: float) -> None:
        """Take no more jobs, and wait up to `seconds` for the running ones, which stay ours."""

    async def stop(self, drain: float) -> None:
        """Take no more jobs. Cancel those still running after `drain` seconds; their rows stay."""


class Feed(Protocol):
    """All commits, in the order in which they were stored."""

    def watch(self, notify: Callable[[Collection[str] | None], None]) -> None:
        """Call `notify` soon after other processes commit, with the cases' ids.

        None is "any", and also follows each rise of the epoch, whichever process caused it.
        """

    def cursor(self) -> str:
        """A place in the feed that is no later than now: a number, which grows.

        The cursor of a change is such a number too, and may go on after a hyphen.
        """

    async def changes(self, tenant: str, after: str, limit: int) -> Sequence[Change]:
        """The feed: each case's commits in order, none skipped. It begins after the cursor "0".

        A cursor that this database did not give is `InvalidInput`.
        """

    async def changed_cases(self, after: str) -> tuple[str, Sequence[tuple[str, str]]]:
        """A later place, and the tenant and id of each case that has changed on the way there.

        `after` comes from `cursor`, or from here.
        """


class Database(Feed, Protocol):
    """Every method raises `StorageError` where the database fails."""

    @property
    def queue(self) -> JobQueue: ...

    @property
    def shared_writer(self) -> SharedWriter | None:
        """For a memory in the same SQLite file, whose writes then need no fsync of their own."""

    @property
    def address(self) -> str:
        """Where it is, in the form that opens it. It may hold a password."""

    @property
    def out_of_reach(self) -> Sequence[str]:
        """Where deleted rows may linger in spite of `scrub`."""

    async def scrub(self) -> None:
        """Make deleted rows leave the database's bytes, as far as that can be done."""

    async def fetch(self, sql: Sql, *arguments: Any) -> Sequence[Row]:
        """Sees all that any process has had acknowledged."""

    async def write(self, *statements: Statement) -> None:
        """Run the statements in one transaction, and return when it is on disk."""

    def append(self, commit: Commit) -> "asyncio.Future[int]":
        """The case's number once the commit is on disk, or `Stale`. Its jobs start after that."""

    async def close(self) -> None: ...


async def hop_through(database: Database, sql: Sql, *arguments: Any, after: str = "") -> list[str]:
    """The distinct values of an index, at one read each. `sql` gives the one that follows."""
    found = [after]
    while (rows := await database.fetch(sql, *arguments, found[-1])) and rows[0][0]:
        found.append(rows[0][0])
    return found[1:]
