"""A page of the inbox is read straight off an index, so its cost does not grow with the inbox."""

import re
import sqlite3
from contextlib import closing

import pytest

from casehub.storage.open import open_database
from casehub.storage.postgres.session import hub_session
from casehub.storage.postgres.url import Url
from casehub.storage.tables.inbox import Inbox, TaskRow, Urgency

LAST = TaskRow(7, "id", "case", 2, None, Urgency())


async def plan_of(db, read):
    """Of the one statement that `read` runs. The tables are empty, as when a plan is first made."""
    database, statements = await open_database(db), []
    fetch = database.fetch

    async def note(sql, *values):
        statements.append((sql.text, values))
        return await fetch(sql, *values)

    database.fetch = note
    await read(Inbox(database))
    await database.close()
    [(text, values)] = statements
    return await _postgres_plan(db, text, values) if "://" in db else _sqlite_plan(db, text, values)


def _sqlite_plan(file, text, values):
    with closing(sqlite3.connect(file)) as connection:
        rows = connection.execute(f"EXPLAIN QUERY PLAN {text.replace('$', '?')}", values)
        return "\n".join(row[-1] for row in rows)


async def _postgres_plan(url, text, values):
    connection = await hub_session(Url.parse(url))
    try:
        await connection.execute(f"SET plan_cache_mode = force_generic_plan; PREPARE p AS {text}")
        rows = await connection.driver.fetch(f"EXPLAIN EXECUTE p({', '.join(map(repr, values))})")
        return "\n".join(row[0] for row in rows)
    finally:
        connection.terminate()


@pytest.mark.parametrize("after", [None, LAST], ids=["first page", "later page"])
async def test_a_page_by_urgency_is_sought_in_its_index_and_never_sorted(db, after):
    plan = await plan_of(db, lambda inbox: inbox.offered("t", ["anyone"], "urgency", after, 50))
    assert "inbox_by_urgency" in plan
    assert not re.search("Sort|TEMP B-TREE|Seq Scan|SCAN|Filter", plan), plan
    assert bool(re.search(r"on_time, ?rank, ?due", plan)) == (after is not None), plan


async def test_a_page_by_age_is_never_sorted_either(db):
    plan = await plan_of(db, lambda inbox: inbox.offered("t", ["anyone"], "oldest", LAST, 50))
    assert not re.search("Sort|TEMP B-TREE|Seq Scan|SCAN|Filter", plan), plan


async def test_looking_for_an_earlier_releases_tasks_reads_no_others(db):
    assert "inbox_unranked" in await plan_of(db, lambda inbox: inbox.unranked("t", 50))
