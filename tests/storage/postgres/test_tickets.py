"""What casehub relies on in pgqueuer, and what it leaves in pgqueuer's tables."""

import asyncio

from msgspec.structs import replace
from pgqueuer import AsyncpgDriver, Queries

from casehub.storage.tables.backlog import Backlog
from tests.storage.commits import NOW, Desk, commit, job, statement, until

LAPSE = "UPDATE pgqueuer SET heartbeat = now() - interval '1 day'"


async def test_a_commit_issues_tickets_for_its_due_jobs_with_ids_only(database, psql):
    jobs = [job("a"), job("a", "tick/2", due=NOW + 1)]
    number = await database.append(commit("a", add_jobs=jobs))
    [ticket] = await psql.fetch(
        "SELECT entrypoint, payload, headers, status::text, pgqueuer.xmin = commits.xmin "
        "FROM pgqueuer, commits"
    )
    assert tuple(ticket) == ("here\nacme", b"%d work/1/1" % number, None, "queued", True)


async def test_a_job_whose_heartbeat_lapses_is_taken_over(db, connect, psql):
    first, second = [await connect(db + "&casehub.takeover=3600") for _ in range(2)]
    desk = await Desk().serve(first)
    await first.append(commit("a", add_jobs=[job("a")]))
    await first.append(commit("b", add_jobs=[job("b", due=0)]))
    successor = await Desk().serve(second)
    stopping = asyncio.create_task(first.queue.stop(60))
    await psql.execute(LAPSE + " WHERE id = (SELECT min(id) FROM pgqueuer)")
    suspect = replace(job("a"), deaths=1)
    assert await successor.next() == suspect

    # The first node's job ends, and must leave the second node's lease alone.
    await Backlog(first).finish(job("b"))
    for each in list(desk.running):
        desk.let_go(each)
    await stopping
    assert await psql.fetchval("SELECT array_agg(status::text) FROM pgqueuer") == ["picked"]
    assert successor.delivered == [suspect]


async def test_a_running_job_keeps_its_heartbeat_and_does_not_start_again(db, connect, psql):
    database = await connect(db + "&casehub.takeover=0.4")
    desk = await Desk().serve(database)
    await database.append(commit("a", add_jobs=[job("a")]))
    await desk.next()
    # A claim sets both columns, and only a heartbeat sets one.
    await until(lambda: psql.fetchval("SELECT heartbeat > updated FROM pgqueuer"))
    await psql.execute(LAPSE)
    await until(lambda: psql.fetchval("SELECT heartbeat > created FROM pgqueuer"))
    await database.append(commit("b", add_jobs=[job("b")]))
    assert await desk.next() == job("b")


async def test_nothing_piles_up_in_pgqueuers_tables(database, other, psql):
    desk = await Desk().serve(database)
    jobs = [job("a"), job("a", "unserved", "nowhere")]
    await other.append(commit("a", add_jobs=jobs))
    desk.let_go(await desk.next(), RuntimeError("The customer's name"))
    await desk.next()
    await other.write(statement("DELETE FROM jobs"))
    desk.let_go(job("a"))

    await until(lambda: psql.fetchval("SELECT count(*) = 0 FROM pgqueuer"))
    for table in ("pgqueuer_log", "pgqueuer_statistics"):
        assert await psql.fetchval(f"SELECT count(*) FROM {table}") == 0


async def test_the_tables_are_as_this_release_of_pgqueuer_wants_them(database, psql):
    assert not (await Queries(AsyncpgDriver(psql)).plan_upgrade()).statements
