"""A hub is copied to the other database, and back."""

import asyncio
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import timedelta

import asyncpg
import pytest

from casehub import (
    Conflict,
    InvalidInput,
    NotFound,
    Principal,
    StorageError,
    copy_hub,
    open_hub,
    worker,
)
from casehub.memory import MemoryInput, MemoryQuery, open_memory
from tests.definitions import case_with, task, work
from tests.hub.stage import PATIENCE, Stage, giving
from tests.storage.copies import contents, feed, looks

ORDER = case_with(
    work("book", input=".customer", undo="unbook"),
    work("ship", input=".customer"),
    task("review", expiresIn="P2D", priority=2, outputMapping="{review: .}"),
    task("remind", ".review == null", after="P1D"),
    label="Order of #{customer}",
    fields={"customer": ".customer"},
    subjects=[".customer"],
    done=".ship != null and .review != null",
)


@pytest.fixture
def shop():
    @worker("ship")
    async def ship(customer, work):
        await work.step("pack", ship.packed.append, customer)
        await work.sleep(timedelta(hours=1))
        return await work.receive(f"carrier:{customer}")

    ship.packed = []
    return ship, giving("book"), giving("unbook")


@pytest.fixture
async def stage(db, clock):
    stage = Stage(db, clock)
    yield stage
    await stage.close()


@pytest.fixture
async def source(stage):
    """A closed hub with one case."""
    await stage.start(case_with(task("review")))
    await stage.close()
    return stage.db


async def moved(stage, target):
    await stage.close()
    await copy_hub(stage.db, target)
    assert await contents(target) == await contents(stage.db)
    stage.db = target
    return await stage.restart()


async def test_cases_go_on_where_they_were(stage, shop, other_db, second_db):
    ship, _, unbook = shop
    hub = await stage.open(ORDER, workers=shop)
    ada, bo, cy = [await stage.another({"customer": id}, key=id) for id in ("ada", "bo", "cy")]
    for case in (ada, bo, cy):
        await case.settled()
    await stage.advance(hours=2)
    await hub.send("carrier:dee", "early")
    claimed = await stage.person("ana").claim_task((await ada.task()).id)
    await ada.comment("Rang her.", key="call")
    token = await hub.tokens.create(Principal("ana"))
    await cy.cancel()
    await cy.settled()
    await hub.prune(older_than=timedelta(0))
    before = await looks(hub)

    for target in (other_db, second_db):
        hub = await moved(stage, target)
        assert await looks(hub) == before

    assert (await hub.tokens.find(token, "token")).principal.id == "ana"
    assert [case.id for case in await hub.summaries(search="order ad")] == [ada.id]
    assert (await stage.another({"customer": "ada"}, key="ada")).id == ada.id
    await ada.comment("Rang her.", key="call")
    assert len(await ada.comments()) == 1
    await hub.send("carrier:ada", "sent")
    await stage.person("ana").complete_task(claimed.id)
    assert (await ada.settled()).status == "COMPLETED"
    dee = await stage.another({"customer": "dee"})
    await dee.settled()
    await stage.advance(days=2)
    assert (await dee.settled()).working["ship"] == "early"
    assert [(each.binding, each.overdue) for each in await bo.tasks()] == [
        ("review", True),
        ("remind", False),
    ]
    await bo.cancel()
    await bo.settled()
    assert [each["input"] for each in unbook.inputs] == ["cy", "bo"]
    assert sorted(ship.packed) == ["ada", "bo", "cy", "dee"]


async def test_every_cursor_that_was_ever_given_holds(stage, other_db, second_db):
    hub, given = await stage.open(case_with(task("review"))), {}
    for target in (other_db, second_db, None):
        # Commits that share a transaction share a place in PostgreSQL.
        await asyncio.gather(*(stage.another() for _ in range(3)))
        await stage.another()
        events = await feed(hub, "0")
        given |= {event.cursor: count for count, event in enumerate(events, 1)}
        given[hub.cursor()] = len(events)
        for cursor, past in given.items():
            assert await feed(hub, cursor, len(events) - past) == events[past:]
        if target:
            hub = await moved(stage, target)


async def test_cursors_hold_where_a_slow_commit_came_late_into_the_feed(postgres_url, tmp_path):
    async with open_hub(postgres_url, definitions=[case_with(task("review"))]) as hub:
        first, second, third = [(await hub.start("case")).id for _ in range(3)]
    connection = await asyncpg.connect(postgres_url)
    await connection.execute(
        "UPDATE casehub.feed SET place = nextval('casehub.feed_place_seq') WHERE place = 1"
    )
    await connection.close()
    async with open_hub(postgres_url) as hub:
        events = await feed(hub, "0")
    assert list(dict.fromkeys(event.case_id for event in events)) == [second, third, first]

    await copy_hub(postgres_url, tmp_path / "copy.db")
    async with open_hub(tmp_path / "copy.db") as hub:
        for past, event in enumerate(events, 1):
            assert await feed(hub, event.cursor, len(events) - past) == events[past:]


class Lengths:
    name = "lengths"

    def embed(self, texts):
        return [[0.6, 0.8 if len(text) > 9 else -0.8] for text in texts]


async def test_memory_keeps_its_ids_and_keys_and_is_found(source, other_db, second_db):
    def fact(text, **more):
        return MemoryInput(entity_id="ada", domain="notes", tenant_id="acme", text=text, **more)

    async def found(memory, question=None):
        query = MemoryQuery(entity_ids=["ada"], domain="notes", tenant_id="acme", question=question)
        return [(each.id, each.text, each.attributes) for each in await memory.query(query)]

    ana = Principal("ana", tenant="acme", roles={"admin"})
    async with open_memory(source, principal=ana) as memory:
        await memory.store(fact("Moved to Łódź.\0", attributes={"by": "post"}))
        await memory.store(fact("Pays late.", key="pays"))
        erased = await memory.store(fact("Gone."))
        await memory.erase_by_id(erased, tenant_id="acme")
        pays, lodz = await found(memory)

    await copy_hub(source, other_db)
    await copy_hub(other_db, second_db)
    for address in (other_db, second_db):
        async with open_memory(address, principal=ana) as memory:
            assert (await found(memory, "lodz"), await found(memory, "paying")) == ([lodz], [pays])
            assert int(await memory.store(fact("Pays early.", key="pays"))) > int(erased)
            assert len(await found(memory)) == 2


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
async def test_vectors_come_back_as_they_were(source, other_db, second_db):
    async with open_memory(source, embedder=Lengths()) as memory:
        await memory.store(MemoryInput(entity_id="a", domain="d", tenant_id="default", text="Hi"))
    assert (await copy_hub(source, other_db))["memory_vectors"] == 1
    await copy_hub(other_db, second_db)
    with closing(sqlite3.connect(source)) as one, closing(sqlite3.connect(second_db)) as two:
        query = "SELECT * FROM memory_vectors"
        assert two.execute(query).fetchall() == one.execute(query).fetchall()


async def test_a_source_that_is_being_worked_on_is_refused(stage, other_db):
    await stage.open()
    with pytest.raises(Conflict, match="A process is working on"):
        await copy_hub(stage.db, other_db)


async def test_a_source_that_changes_meanwhile_fails_the_check(source, other_db):
    def meddle(done, total):
        if done == 1:
            words = ["-m", "casehub", "token", "create", "ana", "--db", source]
            subprocess.run([sys.executable, *words], check=True, capture_output=True)

    with pytest.raises(StorageError, match=r"The copy differs from .* in tokens, and has not"):
        await copy_hub(source, other_db, progress=meddle)
    with pytest.raises(StorageError, match="was cut off"):
        async with open_hub(other_db):
            pass


async def test_a_target_must_be_empty_and_may_have_been_looked_at(source, other_db):
    async with open_hub(other_db):
        with pytest.raises(Conflict, match="A process is working on"):
            await copy_hub(source, other_db)
    assert (await copy_hub(source, other_db))["cases"] == 1
    with pytest.raises(Conflict, match=r"is not empty: it has rows in .*cases"):
        await copy_hub(source, other_db)
    assert await contents(other_db) == await contents(source)


async def test_what_is_no_hub_is_refused_and_left_alone(tmp_path):
    hub, foreign, text, new = (tmp_path / name for name in ("hub", "foreign", "text", "new"))
    async with open_hub(hub):
        pass
    with closing(sqlite3.connect(foreign)) as file:
        file.execute("CREATE TABLE recipes (name)")
    text.write_text("Not a database. " * 100)
    before = foreign.read_bytes(), text.read_bytes()
    for source, target, error, message in [
        (new, hub, NotFound, "no database at"),
        (foreign, new, StorageError, "another application"),
        (text, new, StorageError, "not a database"),
        (hub, foreign, StorageError, "another application"),
        (hub, text, StorageError, "not a database"),
        (hub, new / "deeper", StorageError, "unable to open"),
        (hub, ":memory:", InvalidInput, "The target of a copy is a path or"),
        (hub, hub, InvalidInput, "are the same"),
    ]:
        with pytest.raises(error, match=message):
            await copy_hub(source, target)
    assert (foreign.read_bytes(), text.read_bytes()) == before
    assert not new.exists()


KILLED = """
import asyncio, os, signal, sys
from casehub import copy_hub

def progress(done, total):
    if done > total / 6:  # Half of the first of three passes.
        os.kill(os.getpid(), signal.SIGKILL)

asyncio.run(copy_hub(sys.argv[1], sys.argv[2], progress=progress))
"""


async def test_a_copy_that_is_killed_is_no_hub_and_can_be_run_again(source, other_db, second_db):
    child = await asyncio.create_subprocess_exec(sys.executable, "-c", KILLED, source, other_db)
    assert await asyncio.wait_for(child.wait(), PATIENCE) == -signal.SIGKILL
    with pytest.raises(StorageError, match="was cut off"):
        async with open_hub(other_db):
            pass
    with pytest.raises(StorageError, match="was cut off"):
        await copy_hub(other_db, second_db)

    await copy_hub(source, other_db)
    assert await contents(other_db) == await contents(source)
    async with open_hub(other_db) as hub:
        assert len(await hub.tasks()) == 1


DYING = """
import os, sys
from casehub import Principal, open_hub_blocking

open_hub_blocking(sys.argv[1]).tokens.create(Principal("ana"))
os._exit(0)
"""


async def test_what_a_dead_process_left_beside_the_file_is_copied_and_stays_there(tmp_path):
    source, log = tmp_path / "cases.db", tmp_path / "cases.db-wal"
    await (await asyncio.create_subprocess_exec(sys.executable, "-c", DYING, source)).wait()
    before = source.read_bytes(), log.read_bytes()
    assert (await copy_hub(source, tmp_path / "copy.db"))["tokens"] == 1
    assert (source.read_bytes(), log.read_bytes()) == before
