"""Commits made by hand, for tests of the databases."""

import asyncio

from casehub.case.model.jobs import Job
from casehub.storage.database import CaseHeader, Commit
from casehub.storage.statements import Sql

NOW = 1_000_000
HEADER = CaseHeader("test", "case")


def commit(case_id, number=0, seq=1, **changes):
    """The commit that leads to `seq`. Without a `number`, it is the case's first."""
    fields = {
        "tenant": "acme",
        "epoch": 1,
        "expected": seq - 1,
        "at": NOW,
        "outline": b"outline",
        "data": b"data",
        "checksum": 0,
        "status": "RUNNING",
        "stalled": False,
        "status_changed": False,
        "header": None if number else HEADER,
        "add_jobs": (),
        "drop_jobs": (),
        "statements": (),
    }
    return Commit(case_id=case_id, number=number, seq=seq, **fields | changes)


def job(case_id, name="work/1/1", address="here", due=NOW):
    return Job("acme", case_id, name, address, due)


def statement(text, *values, **traits):
    return Sql("test", text, **traits), values


_PIN = Sql("pin", "INSERT INTO definitions (hash, file, source) VALUES ($1, $2, $2)")


def pin(hash):
    """A statement that fails if it runs twice."""
    return _PIN, (hash, b"")


async def rows(database, sql, *arguments):
    return [tuple(row) for row in await database.fetch(Sql("test", sql), *arguments)]


async def until(condition):
    """Wait for what another process or connection brings about, and return it."""
    async with asyncio.timeout(60):
        while not (found := await condition()):
            await asyncio.sleep(0.01)
    return found


class Desk:
    """Takes deliveries, and holds each job until the test lets it go."""

    def __init__(self):
        self.time = NOW
        self.running = {}
        self.delivered = []
        self._arrivals = asyncio.Queue()

    async def serve(self, database, **limits):
        await database.queue.serve(limits or {"here": 10}, self._run, lambda: self.time)
        return self

    async def next(self):
        return await asyncio.wait_for(self._arrivals.get(), 60)

    def let_go(self, job, error=None):
        self.running[job].set_result(error)

    async def _run(self, job):
        self.running[job] = asyncio.get_running_loop().create_future()
        self.delivered.append(job)
        self._arrivals.put_nowait(job)
        try:
            if error := await self.running[job]:
                raise error
        finally:
            del self.running[job]
