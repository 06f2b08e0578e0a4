"""What `Database` promises of the jobs, on each database."""

import asyncio

from casehub.case.model.jobs import Job, at_once
from casehub.storage.tables.backlog import Backlog
from tests.storage.commits import NOW, Desk, commit, job, rows, statement, until


async def finish(database, desk, job):
    await Backlog(database).finish(job)
    desk.let_go(job)


async def nothing_else_comes(database, desk, case_id="marker"):
    """Jobs of an address come in order, so one that was due would come before this."""
    await database.append(commit(case_id, add_jobs=[job(case_id, due=desk.time)], at=0))
    return (await desk.next()).case_id == case_id


async def test_a_committed_job_is_delivered(database):
    desk = await Desk().serve(database)
    await database.append(commit("a", add_jobs=[job("a")]))
    assert await desk.next() == job("a")


async def test_a_job_goes_to_the_process_that_serves_its_address(database, other):
    here, there = await Desk().serve(database), await Desk().serve(other, there=1)
    await database.append(commit("a", add_jobs=[job("a", address="there")]))
    assert await there.next() == job("a", address="there")
    assert here.delivered == []


async def test_jobs_wait_for_a_process_and_come_oldest_first(database):
    for index, id in enumerate("abc"):
        await database.append(commit(id, add_jobs=[job(id, due=index)]))
    desk = await Desk().serve(database, here=1)
    for id in "abc":
        delivered = await desk.next()
        assert delivered.case_id == id
        await finish(database, desk, delivered)


async def test_an_address_runs_no_more_than_its_limit_and_holds_up_no_other(database):
    desk = await Desk().serve(database, here=3, there=1)
    await database.append(commit("a", add_jobs=[job("a", f"work/{n}") for n in range(20)]))
    await database.append(commit("b", add_jobs=[job("b", address="there")]))
    first = [await desk.next() for _ in range(4)]
    assert sorted(each.address for each in first) == ["here", "here", "here", "there"]

    for _ in range(17):
        await finish(database, desk, next(each for each in desk.running if each.address == "here"))
        await desk.next()
        assert len(desk.running) == 4
    assert len(set(desk.delivered)) == len(desk.delivered) == 21


async def test_a_job_waits_until_the_hubs_clock_reaches_its_time(database):
    desk = await Desk().serve(database)
    timer = job("a", due=NOW + 10**12)
    await database.append(commit("a", add_jobs=[timer]))
    assert await nothing_else_comes(database, desk)

    desk.time = timer.due
    database.queue.wake()
    assert await desk.next() == timer


async def test_a_job_that_is_due_only_by_anothers_clock_waits(database, other):
    desk = await Desk().serve(database)
    early = job("a", due=NOW + 10**12)
    await other.append(commit("a", add_jobs=[early], at=early.due))
    assert await nothing_else_comes(other, desk)

    desk.time = early.due
    assert await desk.next() == early


async def test_a_job_comes_again_for_as_long_as_its_row_stays(database):
    desk = await Desk().serve(database)
    await database.append(commit("a", add_jobs=[job("a")]))
    desk.let_go(await desk.next())
    desk.let_go(await desk.next(), RuntimeError("It broke."))
    await finish(database, desk, await desk.next())
    assert await nothing_else_comes(database, desk)


async def test_a_job_that_is_dropped_while_it_waits_is_not_delivered(database):
    number = await database.append(commit("a", add_jobs=[job("a")]))
    await database.append(commit("a", number, 2, drop_jobs=["work/1/1"]))
    assert await nothing_else_comes(database, await Desk().serve(database))


async def test_a_job_that_is_dropped_and_added_again_does_not_run_beside_itself(database, other):
    desk = await Desk().serve(database)
    number = await database.append(commit("a", add_jobs=[job("a")]))
    await desk.next()
    await desk.serve(other)
    await other.append(commit("a", number, 2, drop_jobs=["work/1/1"]))
    await other.append(commit("a", number, 3, add_jobs=[job("a")]))
    assert await nothing_else_comes(other, desk)

    desk.let_go(job("a"))
    assert await desk.next() == job("a")


async def test_a_postponed_job_comes_at_its_new_time_with_its_failures(database):
    desk = await Desk().serve(database)
    await database.append(commit("a", add_jobs=[job("a")]))
    await Backlog(database).postpone(await desk.next(), NOW + 10**12, "It broke.")
    desk.let_go(job("a"))
    assert await nothing_else_comes(database, desk)

    desk.time = NOW + 10**12
    database.queue.wake()
    again = await desk.next()
    assert (again.case_id, again.due, again.failures) == ("a", desk.time, 1)


async def test_a_parked_job_stays_until_any_process_revives_it(database, other):
    desk = await Desk().serve(database)
    await database.append(commit("a", add_jobs=[job("a")]))
    await Backlog(database).postpone(await desk.next(), None, "It broke.")
    desk.let_go(job("a"))
    assert await nothing_else_comes(database, desk)

    await Backlog(other).revive("a", NOW)
    assert await desk.next() == job("a", due=at_once(NOW))


async def test_a_row_from_a_plain_statement_is_delivered(database, other):
    desk = await Desk().serve(database)
    number = await other.append(commit("a"))
    insert = "INSERT INTO jobs (case_number, name, address, due) VALUES ($1, $2, $3, $4)"
    await other.write(statement(insert, number, "work/1/1", "here", NOW))
    assert await desk.next() == job("a")


async def test_an_address_is_present_for_as_long_as_a_process_serves_it(database, other):
    assert await other.queue.present(["here"]) == set()
    await Desk().serve(database)
    for each in (database, other):
        assert await each.queue.present(["here", "there"]) == {"here"}
    await database.queue.stop(0)
    for each in (database, other):
        assert await each.queue.present(["here", "there"]) == set()


async def test_stopping_lets_a_running_job_finish_and_takes_no_more(database):
    desk = await Desk().serve(database)
    await database.append(commit("a", add_jobs=[job("a")]))
    await desk.next()
    stopping = asyncio.create_task(database.queue.stop(60))
    await database.append(commit("b"))
    await database.append(commit("c", add_jobs=[job("c")]))
    await finish(database, desk, job("a"))
    await stopping
    assert desk.delivered == [job("a")]
    assert await rows(database, "SELECT count(*) FROM jobs") == [(1,)]


async def test_a_job_that_stopping_cuts_off_goes_to_the_next_process(database, other):
    desk = await Desk().serve(database)
    await database.append(commit("a", add_jobs=[job("a")]))
    await desk.next()
    successor = await Desk().serve(other)
    await database.queue.stop(0)
    assert desk.running == {}
    assert await successor.next() == job("a")


async def test_thousands_of_jobs_each_run_once(database, other):
    delivered = []

    async def run(job):
        delivered.append(job)
        await Backlog(database).finish(job)

    async def all_are_done():
        return await rows(database, "SELECT count(*) FROM jobs") == [(0,)]

    jobs = [job("a", f"work/{n}", due=NOW + n % 2) for n in range(2400)]
    for each in (database, other):
        await each.queue.serve({"here": 200}, run, lambda: NOW + 1)
    await database.append(commit("a", add_jobs=jobs))
    await until(all_are_done)
    assert len(delivered) == len(jobs) and set(delivered) == set(jobs)


async def test_what_is_due_is_found_among_every_tenants_jobs(database):
    dues = {"acme": NOW + 9, "bolt": NOW, "cord": NOW + 2}
    for tenant, due in dues.items():
        timer = Job(tenant, tenant, f"tick/{tenant}", "here", due)
        await database.append(commit(tenant, tenant=tenant, add_jobs=[timer]))
    await database.append(commit("other", add_jobs=[job("other", address="there", due=NOW + 1)]))
    queue = database.queue

    assert {name for _, name in await queue.due(["none", "here"], NOW + 2, 9)} == {
        "tick/bolt",
        "tick/cord",
    }
    assert await queue.next_due(["none", "here"], NOW) == NOW + 2
    assert await queue.next_due(["here", "there"], NOW) == NOW + 1
    assert await queue.next_due(["here"], NOW + 9) is None
