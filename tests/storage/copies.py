"""Comparing two hubs, without the code that copies them."""

import asyncio
import sqlite3
from collections import Counter
from contextlib import aclosing, closing

import asyncpg

from tests.hub.stage import PATIENCE

_SQLITE = """
SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'
AND name NOT GLOB 'memory_*' AND name <> 'copied_feed'
"""
_POSTGRES = """
SELECT tablename FROM pg_tables WHERE schemaname = 'casehub'
AND tablename !~ '^(pgqueuer|memory_|feed$|receipts$|schema_version$)'
"""
_DRIVERS_OWN = {("commits", "batch"), ("jobs", "ticket"), ("jobs", "tenant")}


def is_postgres(db):
    return str(db).startswith("postgres")


async def contents(db):
    """The rows of every table that both databases have, as the database itself lists them."""
    if is_postgres(db):
        connection = await asyncpg.connect(db)
        tables = {
            name: await connection.fetch(f"SELECT * FROM casehub.{name}")
            for [name] in await connection.fetch(_POSTGRES)
        }
        await connection.close()
    else:
        with closing(sqlite3.connect(db)) as file:
            file.row_factory = sqlite3.Row
            names = [name for [name] in file.execute(_SQLITE)]
            tables = {name: file.execute(f"SELECT * FROM {name}").fetchall() for name in names}
    return {name: Counter(_shared(name, row) for row in rows) for name, rows in tables.items()}


def _shared(table, row):
    return frozenset(pair for pair in dict(row).items() if (table, pair[0]) not in _DRIVERS_OWN)


async def looks(hub):
    """What a user can see of it."""
    views = await hub.cases()
    events = [await hub.case(view.id).events() for view in views]
    return views, events, await hub.summaries(), await hub.tasks(order="urgency"), await hub.trust()


async def feed(hub, after, count=None):
    """The next `count` events, or as many as the tenant has."""
    count = sum(view.seq for view in await hub.cases()) if count is None else count
    async with asyncio.timeout(PATIENCE), aclosing(hub.subscribe(after=after)) as events:
        return [await anext(events) for _ in range(count)]
