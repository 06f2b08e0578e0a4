import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import asyncpg
import pytest

from casehub import StorageError, open_hub
from casehub.definition import stored
from casehub.definition.syntax import keys
from casehub.values import decode, encode
from tests.definition.writing import define

SPEC = "bindings: [{name: ask, when: .ask == null, humanTask: {expiresIn: P1D}}]"


async def sql(db, text, *arguments):
    if db.startswith("postgres"):
        connection = await asyncpg.connect(db)
        try:
            return await connection.fetch(text, *arguments)
        finally:
            await connection.close()
    with closing(sqlite3.connect(db)) as connection, connection:
        return connection.execute(text.replace("$", "?"), arguments).fetchall()


@pytest.fixture
async def case_id(db):
    async with open_hub(db, definitions=[define(SPEC)]) as hub:
        return (await hub.start("test")).id


async def test_a_stored_definition_does_not_depend_on_the_loader(db, case_id, monkeypatch):
    monkeypatch.delitem(keys.BINDING.keys, "humanTask")

    async with open_hub(db) as hub:
        assert [task.case_id for task in await hub.tasks()] == [case_id]


async def test_reading_one_imports_no_yaml_parser_and_no_checker_of_forms(tmp_path):
    db = tmp_path / "cases.db"
    asking = define("bindings: [{name: ask, humanTask: {form: {type: object}}}]")
    async with open_hub(db, definitions=[asking]) as hub:
        await hub.start("test")
    program = f"""if True:
        import asyncio, sys, casehub
        async def main():
            async with casehub.open_hub({str(db)!r}) as hub:
                [view] = await hub.cases()
                print((await hub.case(view.id).definition()).name)
        asyncio.run(main())
        print("ruamel.yaml" in sys.modules, "jsonschema" in sys.modules)
    """

    run = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)

    assert run.stdout.split() == [b"test", b"False", b"False"]


@pytest.mark.parametrize(
    ("column", "is_format_1"),
    [("file", False), ("source", False), ("data", False), ("source", True)],
)
async def test_a_flipped_bit_is_a_storage_error(db, case_id, column, is_format_1):
    if is_format_1:
        await sql(db, "UPDATE definitions SET data = NULL, checksum = NULL")
    [[sound]] = await sql(db, f"SELECT {column} FROM definitions")
    chance = random.Random(12)
    async with open_hub(db) as hub:
        for _ in range(10):
            damaged = bytearray(sound)
            damaged[chance.randrange(len(sound))] ^= 1 << chance.randrange(8)
            await sql(db, f"UPDATE definitions SET {column} = $1", bytes(damaged))
            with pytest.raises(StorageError, match=f"{define(SPEC).hash} is damaged"):
                await hub.case(case_id).definition()
        await sql(db, f"UPDATE definitions SET {column} = $1", sound)
        assert (await hub.case(case_id).definition()).name == "test"


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda data: data.update(version=3), "version 3"),
        (lambda data: data["model"].update(colour="red"), "Definition.colour"),
        (lambda data: data["model"]["bindings"]["ask"].update(merge="NEWEST"), "NEWEST"),
        (lambda data: data["model"]["bindings"]["ask"]["input"].update(source="novel"), "novel"),
    ],
)
def test_what_a_newer_release_wrote_is_refused_with_advice(change, named):
    data = decode(stored.dump(define(SPEC)))
    change(data)

    with pytest.raises(StorageError, match=rf"abc \(case.yaml\).*{named}.*upgrade casehub"):
        stored.restore(encode(data), hash="abc", file="case.yaml", source="")
