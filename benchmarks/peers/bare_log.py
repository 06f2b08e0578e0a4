"""A log with group commit and nothing else: no conditions, no jobs, no recovery.

It is no engine. It shows what the disk and Python leave for one.
"""

import asyncio
import sqlite3
from contextlib import asynccontextmanager, closing
from itertools import chain, count

import msgspec

from benchmarks import steps
from benchmarks.peers import DURABLE


class BareLog:
    def __init__(self, connection):
        self._connection = connection
        self._numbers = count()
        self._waiting = []
        self._flushing = None

    async def w(self, request):
        case = next(self._numbers)
        await self._append(case, request)
        taken = await self._step(case, steps.intake(request))
        reviews = [self._step(case, steps.review(taken)) for _ in steps.REVIEWS]
        return await self._step(case, steps.decide(await asyncio.gather(*reviews)))

    async def loop(self, context, steps_wanted):
        case, done = next(self._numbers), 0
        await self._append(case, context)
        while done < steps_wanted:
            done = steps.increment(done)
            await self._append(case, {"count": done})
        return done

    async def _step(self, case, work):
        result = await work
        await self._append(case, result)
        return result

    def _append(self, case, value):
        stored = asyncio.get_running_loop().create_future()
        self._waiting.append(((case, msgspec.json.encode(value)), stored))
        self._flushing = self._flushing or asyncio.create_task(self._flush())
        return stored

    async def _flush(self):
        while self._waiting:
            (rows, futures), self._waiting = zip(*self._waiting, strict=True), []
            sql = "INSERT INTO log VALUES " + ", ".join(["(?, ?)"] * len(rows))
            try:
                await asyncio.to_thread(self._connection.execute, sql, [*chain(*rows)])
            except sqlite3.Error as error:
                for stored in futures:
                    stored.set_exception(error)
            else:
                for stored in futures:
                    stored.set_result(None)
        self._flushing = None


@asynccontextmanager
async def open_system(address):
    """`address` is a path."""
    with closing(sqlite3.connect(address, isolation_level=None, check_same_thread=False)) as file:
        file.executescript(f"{DURABLE} CREATE TABLE log (case_number INTEGER, data BLOB);")
        yield BareLog(file)
