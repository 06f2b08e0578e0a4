"""A page of the inbox is read straight off an index, so its cost does not grow with the inbox."""

import re
import sqlite3
from contextlib import closing

import pytest

from casehub.storage.open import open_database
from casehub.storage.postgres.session import hub_session
from casehub.storage.postgres.url import Url
from casehub.storage.statements import Sql
from casehub.storage.tables.inbox import Inbox, TaskRow, Urgency

LAST = TaskRow(7, "id", "case", 2, None, Urgency())


MANY_TASKS_OF_FEW_CASES = (
    "INSERT INTO tasks (number, id, case_number, item) "
    "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) "
    "SELECT i, 'task ' || i, i, 2 FROM n",
    "INSERT INTO inbox SELECT 't', 'anyone', number, 1, number % 7, number FROM tasks",
    "ANALYZE tasks",
    "ANALYZE inbox",
    "ANALYZE cases",
)


async def plan_of(db, read, filling=()):
    """Of the one statement that `read` runs."""
    database, statements = await open_database(db), []
    for text in filling:
        await database.write((Sql("filling", text), ()))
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


@pytest.mark.parametrize(
    ("after", "filling"),
    [(None, ()), (LAST, ()), (None, MANY_TASKS_OF_FEW_CASES)],
    ids=["first page", "later page", "lopsided statistics"],
)
async def test_a_page_by_urgency_is_sought_in_its_index_and_never_sorted(db, after, filling):
    plan = await plan_of(
        db, lambda inbox: inbox.offered("t", ["anyone"], "urgency", after, 50), filling
    )
    assert "inbox_by_urgency" in plan
    assert not re.search("Sort|TEMP B-TREE|Seq Scan|SCAN|Filter", plan), plan
    assert bool(re.search(r"on_time, ?rank, ?due", plan)) == (after is not None), plan


async def test_a_page_by_age_is_never_sorted_either(db):
    plan = await plan_of(db, lambda inbox: inbox.offered("t", ["anyone"], "oldest", LAST, 50))
    assert not re.search("Sort|TEMP B-TREE|Seq Scan|SCAN|Filter", plan), plan


async def test_looking_for_an_earlier_releases_tasks_reads_no_others(db):
    assert "inbox_unranked" in await plan_of(db, lambda inbox: inbox.unranked("t", 50))
