"""Several processes on one PostgreSQL, while they and the server die, pause and come back."""

import asyncio
import signal

import pytest

from casehub import open_hub
from casehub.case.model.jobs import worker_address
from casehub.storage.open import open_database
from tests.cluster.node import ORDER, STEPS
from tests.storage.commits import until

pytestmark = pytest.mark.timeout(400)

CASES = 500


@pytest.fixture
def url(postgres_url):
    return f"{postgres_url}{'&' if '?' in postgres_url else '?'}casehub.takeover=3"


async def start_cases(hub, count):
    cases = [None] * count

    async def start_some(first):
        for n in range(first, count, 25):
            cases[n] = await hub.start("order", {"n": n})

    await asyncio.gather(*map(start_some, range(25)))
    return cases


async def all_end(cases):
    for case in cases:
        assert (await case.wait()).status == "COMPLETED"


async def authors(hub, cases):
    """By case and step, the node whose result counted, once each is found to have counted once."""
    working = {view.id: view.working for view in await hub.cases(limit=1000)}
    assert working.keys() == {case.id for case in cases}
    logs = await asyncio.gather(*(case.events() for case in cases))
    for n, (case, log) in enumerate(zip(cases, logs, strict=True)):
        counted = [event.binding for event in log if event.type == "PlanItemCompleted"]
        assert sorted(counted) == sorted(STEPS)
        assert {working[case.id][step]["n"] for step in STEPS} == {n}
    return {(id, step): working[id][step]["by"] for id in working for step in STEPS}


async def test_when_a_node_dies_another_takes_its_work(url, start_node):
    doomed, survivor = await asyncio.gather(
        start_node(url, "doomed", holding="left"), start_node(url, "survivor")
    )
    async with open_hub(url, definitions=[ORDER]) as hub:
        starting = asyncio.create_task(start_cases(hub, CASES))
        await doomed.until("held", 2)
        await doomed.kill()
        await all_end(cases := await starting)
        by = await authors(hub, cases)

    await survivor.stop()
    for call in doomed.said["held"]:
        assert by[call["case"], "left"] == "survivor"
        assert call in survivor.said["called"], "It runs again with the same idempotency key."


async def test_a_paused_nodes_late_results_are_refused(url, start_node):
    sleeper, other = await asyncio.gather(
        start_node(url, "sleeper", holding="left"), start_node(url, "other")
    )
    async with open_hub(url, definitions=[ORDER]) as hub:
        starting = asyncio.create_task(start_cases(hub, CASES))
        await sleeper.until("held", 2)
        sleeper.process.send_signal(signal.SIGSTOP)
        await all_end(cases := await starting)

        held = sleeper.said["held"][:]
        sleeper.release()
        sleeper.process.send_signal(signal.SIGCONT)
        await sleeper.until("released", len(held))
        await other.stop()
        await all_end([afterwards := await hub.start("order", {"n": CASES})])
        await sleeper.stop()
        by = await authors(hub, [*cases, afterwards])

    assert {by[call["case"], "left"] for call in held} == {"other"}
    assert by[afterwards.id, "decide"] == "sleeper"


async def test_nodes_ride_out_restarts_of_the_server(own_postgres, start_node):
    url = f"{own_postgres.url}?casehub.takeover=3&casehub.patience=120"
    nodes = await asyncio.gather(start_node(url, "one"), start_node(url, "two"))
    async with open_hub(url, definitions=[ORDER]) as hub:
        starting = asyncio.create_task(start_cases(hub, CASES))
        for node, crash in zip(nodes, (True, False), strict=True):
            await node.until("called", len(node.said["called"]) + 50)
            await asyncio.to_thread(own_postgres.restart, crash=crash)
        await all_end(cases := await starting)
        await authors(hub, cases)
    for node in nodes:
        await node.stop()


async def test_work_goes_to_the_only_node_that_has_its_worker(url, start_node):
    await asyncio.gather(
        start_node(url, "general", offering=["intake", "left", "decide"]),
        start_node(url, "special", offering=["right"]),
    )
    async with open_hub(url, definitions=[ORDER]) as hub:
        await all_end(cases := await start_cases(hub, 100))
        by = await authors(hub, cases)
    for (_, step), node in by.items():
        assert node == ("special" if step == "right" else "general")


async def test_a_killed_node_is_absent_long_before_its_work_is_taken_over(postgres_url, start_node):
    node = await start_node(postgres_url, "doomed", offering=["left"])
    database, address = await open_database(postgres_url), worker_address("left", "left")

    async def is_absent():
        return not await database.queue.present([address])

    try:
        assert not await is_absent()
        await node.kill()
        await asyncio.wait_for(until(is_absent), 20)
    finally:
        await database.close()
