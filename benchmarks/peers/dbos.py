"""DBOS, on SQLite or PostgreSQL.

Workflows are called directly, which is faster than through a queue. Loop is a plain function, which
is faster than a coroutine, whose every step goes to a thread and back. On SQLite one connection is
faster than several that wait for each other's locks.
"""

import asyncio
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import sqlalchemy
from dbos import DBOS

from benchmarks import steps
from benchmarks.peers import DURABLE

intake = DBOS.step()(steps.intake)
review = DBOS.step()(steps.review)
decide = DBOS.step()(steps.decide)
increment = DBOS.step()(steps.increment)


@DBOS.workflow()
async def w(request):
    taken = await intake(request)
    return await decide(await asyncio.gather(*(review(taken) for _ in steps.REVIEWS)))


@DBOS.workflow()
def loop(context, steps):
    count = 0
    while count < steps:
        count = increment(count)
    return count


class Dbos:
    async def w(self, request):
        return await w(request)

    async def loop(self, context, steps):
        return await asyncio.to_thread(loop, context, steps)


@sqlalchemy.event.listens_for(sqlalchemy.Engine, "connect")
def _make_durable(connection, _):
    if isinstance(connection, sqlite3.Connection):
        connection.executescript(DURABLE)


@asynccontextmanager
async def open_system(address):
    """`address` is a path or a PostgreSQL URL."""
    on_sqlite = "://" not in str(address)
    config = {
        "name": "benchmark",
        "system_database_url": f"sqlite:///{address}" if on_sqlite else address,
        "sys_db_pool_size": 1 if on_sqlite else 20,
        "db_engine_kwargs": {"pool_pre_ping": False, "pool_timeout": 600},
        "log_level": "ERROR",
        "enable_otlp": False,
    }
    DBOS(config=config)
    try:
        DBOS.launch()
        yield Dbos()
    finally:
        DBOS.destroy()
        # DBOS has given the loop its own executor, and has now shut that down.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())
