import asyncio
import sqlite3
from contextlib import closing

import pytest

from casehub.errors import StorageError
from casehub.memory import open_memory
from casehub.testing.memory_contract import fact, fill, texts
from tests.memory.embedders import TopicEmbedder


@pytest.fixture
def path(tmp_path):
    return tmp_path / "memory.db"


@pytest.fixture
def engine(path):
    """Another connection, open throughout, with a table of its own."""
    with closing(sqlite3.connect(path, isolation_level=None)) as engine:
        engine.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE cases (id INTEGER PRIMARY KEY)"
        )
        yield engine


def all_bytes(path):
    return b"".join(file.read_bytes() for file in path.parent.iterdir())


async def test_memory_keeps_to_its_own_tables_in_the_engines_file(path, engine, acme):
    engine.execute("PRAGMA user_version = 7")
    async with open_memory(path, principal=acme) as memory:
        await memory.store(fact())
        await memory.erase_entity("shop", tenant_id="acme")
    names = {name for (name,) in engine.execute("SELECT name FROM sqlite_master")}
    assert {name for name in names if not name.startswith(("memory_", "sqlite_"))} == {"cases"}
    assert engine.execute("PRAGMA user_version").fetchone() == (7,)


@pytest.mark.parametrize("erased_before", [False, True])
async def test_an_erased_entity_is_nowhere_in_the_files(path, engine, acme, erased_before):
    traces = [b"zqentity", b"zqword", b"zqold", b"zqvalue", b"zqkey", "秘密".encode()]
    secret = {"entity_id": "zqentity", "attributes": {"note": "zqvalue"}}
    async with open_memory(path, principal=acme, embedder=TopicEmbedder()) as memory:
        await memory.store(fact("zqold", key="zqkey", **secret))
        for n in range(20):
            await fill(memory, [fact(f"Kept {n}"), fact("zqword 秘密 " * 40 * (n + 1), **secret)])
        await memory.store(fact("zqword", key="zqkey", **secret))
        assert all(trace in all_bytes(path) for trace in traces)
        if erased_before:
            await memory.erase("zqentity", domain="payments", tenant_id="acme")
        await memory.erase_entity("zqentity", tenant_id="acme")
        assert [trace for trace in traces if trace in all_bytes(path)] == []
        assert len(await texts(memory, question="kept")) == 20


async def test_the_index_stays_true_to_the_rows(path, engine, acme):
    async with open_memory(path, principal=acme) as memory:
        first, _ = await fill(memory, [fact("Plain"), fact("Café\0退款", key="k")])
        await fill(memory, [fact("Replaced", key="k"), fact("Gone", domain="loans")])
        await memory.erase_by_id(first, tenant_id="acme")
        await memory.erase("shop", domain="loans", tenant_id="acme")
    engine.execute("CREATE VIRTUAL TABLE temp.terms USING fts5vocab (main, memory_words, row)")
    assert engine.execute("SELECT term FROM terms").fetchall() == [("replac",), ("s1",)]


async def test_a_batch_that_fails_midway_stores_nothing(path, engine, acme):
    async with open_memory(path, principal=acme) as memory:
        await memory.store(fact("Old", key="k"))
        engine.execute(
            "CREATE TRIGGER refuse BEFORE INSERT ON memory_facts WHEN new.text = 'Bad' "
            "BEGIN SELECT RAISE(ABORT, 'refused'); END"
        )
        result = await memory.store_all([fact("New", key="k"), *[fact()] * 300, fact("Bad")])
        assert (result.stored, len(result.failures)) == ([], 302)
        assert await texts(memory, question="old new fact") == ["Old"]


async def test_a_write_that_waits_for_a_lock_blocks_neither_the_loop_nor_a_query(
    path, engine, acme
):
    async with open_memory(path, principal=acme) as memory:
        engine.execute("BEGIN IMMEDIATE")
        storing = asyncio.create_task(memory.store(fact("Late")))
        assert await texts(memory) == []
        assert not storing.done()
        engine.execute("COMMIT")
        await storing
        assert await texts(memory) == ["Late"]


async def refused_untouched(path, message):
    before = all_bytes(path)
    with pytest.raises(StorageError, match=message):
        async with open_memory(path):
            pass
    assert all_bytes(path) == before


async def test_a_file_that_is_no_database_is_refused(path):
    path.write_text("name,amount\n" * 100)
    await refused_untouched(path, r"memory\.db: file is not a database")


async def test_another_applications_database_is_refused(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE invoices (id)")
    await refused_untouched(path, "another application")


async def test_a_newer_schema_is_refused(path):
    async with open_memory(path):
        pass
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("INSERT INTO memory_schema VALUES (999)")
    await refused_untouched(path, "version 999.*Upgrade")
