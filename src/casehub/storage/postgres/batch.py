"""The commits and writes that share one transaction, as few statements."""

import asyncio
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from msgspec.structs import astuple

from casehub.case.model.instants import Instant
from casehub.case.model.jobs import Job
from casehub.storage.database import CaseHeader, Commit, Outcome
from casehub.storage.postgres.lanes import JobKey, Lanes, queue_of
from casehub.storage.postgres.notices import Notice
from casehub.storage.statements import Sql, Statement
from casehub.storage.tables import trust

_MOST_REQUESTS = 150
"""So many case ids fit in a notice."""
_MOST_BYTES = 16 * 1024 * 1024


def _parameters(prefix: str, *fields: str) -> list[str]:
    return [f"{prefix}_{field}" for field in fields]


_COMMIT = _parameters("commit", *Commit.__struct_fields__)
_HEADER = _parameters("header", *CaseHeader.__struct_fields__)
_NO_HEADER = (None,) * len(_HEADER)
_DROPPED = _parameters("dropped", "case_id", "name")
_JOB = [
    *_parameters("job", "case_id", "name", "address", "due", "set_at"),
    *_parameters("ticket", "queue", "status"),
]
_OUTCOME = _parameters("outcome", "case_id", "tenant", *Outcome._fields)


@dataclass(slots=True)
class Request:
    """A commit, or else statements alone."""

    commit: Commit | None
    statements: Sequence[Statement]
    done: "asyncio.Future[Any]"
    made_at: float
    alone: bool = False
    pause: float = 0.001
    """Before it is tried again, if its case is locked."""

    @property
    def raises_epoch(self) -> bool:
        return self.commit is None and any(sql.raises_epoch for sql, _ in self.statements)


class BatchResult(NamedTuple):
    """What a transaction stored."""

    numbers: dict[str, int]
    """Of the cases whose commits were stored."""
    busy: Sequence[str]
    """Cases that another transaction had locked."""
    tickets: dict[JobKey, int]


def next_requests(waiting: deque[Request]) -> list[Request]:
    """Two nodes that shared the epoch's lock and then both wanted it alone would deadlock."""
    taken: list[Request] = []
    cases, size = set(), 0
    while waiting and len(taken) < _MOST_REQUESTS and size < _MOST_BYTES:
        request = waiting[0]
        if request.alone or request.raises_epoch:
            return taken or [waiting.popleft()]
        if commit := request.commit:
            if commit.case_id in cases:
                break
            cases.add(commit.case_id)
            size += len(commit.data)
        taken.append(waiting.popleft())
    return taken


@dataclass(slots=True)
class Batch:
    requests: list[Request]
    lanes: Lanes
    commits: list[Commit] = field(init=False)
    writes: list[Statement] = field(init=False)
    jobs: list[tuple[Job, str | None]] = field(init=False)
    """Each with the status of its ticket, or None if it is not due."""

    def __post_init__(self) -> None:
        """Reserves room in the lanes, until `release`."""
        commits = [request.commit for request in self.requests if request.commit]
        # Nodes that insert the same keys do so in the same order.
        self.commits = sorted(
            commits, key=lambda each: (each.header and each.header.start_key) or ""
        )
        self.writes = [
            each for request in self.requests if not request.commit for each in request.statements
        ]
        self.jobs = [
            (job, None if job.due > commit.at else self._status(job))
            for commit in commits
            for job in commit.add_jobs
        ]

    def _status(self, job: Job) -> str:
        return "picked" if self.lanes.reserve(job.address) else "queued"

    @property
    def further_sql(self) -> set[Sql]:
        """What may run after the statement `append`. Most batches have nothing."""
        found = {sql for request in self.requests for sql, _ in request.statements}
        return found and found | {trust.ADD_ONE}

    @property
    def needs_turn(self) -> bool:
        """Nodes reach the rows that cases share in any order, and so could deadlock."""
        return any(sql.shares_rows for each in self.requests for sql, _ in each.statements)

    def notice(self, node: str) -> Notice:
        return Notice(
            node,
            None if self.requests[0].raises_epoch else [each.case_id for each in self.commits],
            Counter(queue_of(job) for job, status in self.jobs if status == "queued"),
            any(status is None for _, status in self.jobs)
            or any(not sql.ends_job for sql, _ in self.writes)
            or any(sql.adds_jobs for each in self.commits for sql, _ in each.statements),
        )

    def columns(self) -> dict[str, Sequence[Any]]:
        """The arrays for the statement `append`, by name: `commit_seq` has each `Commit.seq`."""
        adding = {(job.case_id, job.name) for job, _ in self.jobs}
        dropping = [key for key in _dropped(self.commits) if key not in adding]
        times = {each.case_id: each.at for each in self.commits}
        jobs = [_job_row(job, times[job.case_id], status) for job, status in self.jobs]
        headers = [astuple(each.header) if each.header else _NO_HEADER for each in self.commits]
        # Trust comes last in a transaction, so where more is to follow it is left to `runs`.
        learning = () if self.further_sql else self.commits
        outcomes = [(each.case_id, each.tenant, *row) for each in learning for row in each.outcomes]
        return {
            **_columns(_COMMIT, list(map(astuple, self.commits))),
            **_columns(_HEADER, headers),
            **_columns(_DROPPED, dropping),
            **_columns(_JOB, jobs),
            **_columns(_OUTCOME, outcomes),
        }

    def runs(self, result: BatchResult) -> Iterator[tuple[Sql, list[Sequence[Any]]]]:
        """The statements that follow, each with all the values for which it runs.

        Each commit's keep their order, and those of different commits run side by side.
        """
        stored = [each for each in self.commits if each.case_id in result.numbers]
        pending = [deque(each.statements) for each in stored if each.statements]
        while pending:
            sql, values = pending[0][0][0], []
            for statements in pending:
                while statements and statements[0][0] is sql:
                    values.append(statements.popleft()[1])
            yield sql, values
            pending = [statements for statements in pending if statements]
        last = [*self.writes, *trust.statements(stored)]
        for sql, same in groupby(last, key=lambda statement: statement[0]):
            yield sql, [values for _, values in same]

    def release(self) -> None:
        for job, status in self.jobs:
            if status == "picked":
                self.lanes.unreserve(job.address)

    def start_jobs(self, result: BatchResult) -> None:
        lanes = self.lanes
        stored = [each for each in self.commits if each.case_id in result.numbers]
        lanes.note(_dropped(stored), dropped=True)
        lanes.note(((row[0], row[1]) for sql, row in self.writes if sql.ends_job), dropped=True)
        for job, status in self.jobs:
            if job.case_id not in result.numbers:
                continue
            key = job.case_id, job.name
            lanes.note([key], dropped=False)
            if (ticket := result.tickets.get(key)) is None:
                lanes.look_again()
            elif status == "picked":
                lanes.start(job, ticket)


def _job_row(job: Job, now: Instant, status: str | None) -> Sequence[Any]:
    set_at = None if job.due < 0 else now
    return job.case_id, job.name, job.address, job.due, set_at, queue_of(job), status


def _dropped(commits: Iterable[Commit]) -> Iterator[JobKey]:
    return ((commit.case_id, name) for commit in commits for name in commit.drop_jobs)


def _columns(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> dict[str, Sequence[Any]]:
    if not rows:
        return dict.fromkeys(names, ())
    return dict(zip(names, zip(*rows, strict=True), strict=True))
