"""What a hub does with the file that it is pointed at."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from casehub import InvalidInput, StorageError, open_hub
from tests.definitions import case_with, work
from tests.hub.stage import giving

PLAIN = case_with()


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


async def start_one(path, input=None):
    async with open_hub(path, definitions=[PLAIN]) as hub:
        return (await hub.start("case", input)).id


async def assert_refused_and_untouched(path, complaint):
    before = {file: file.read_bytes() for file in path.parent.iterdir() if file.is_file()}
    with pytest.raises(StorageError, match=f"{path.name}.*{complaint}"):
        await start_one(path)
    assert {file: file.read_bytes() for file in path.parent.iterdir() if file.is_file()} == before


async def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("Dear diary.\n" * 100)
    await assert_refused_and_untouched(tmp_path / "notes.txt", "not a database")


@pytest.mark.parametrize(
    "script", ["CREATE TABLE cases (id)", "PRAGMA application_id = 7", "PRAGMA user_version = 1"]
)
async def test_another_applications_database_is_left_alone(tmp_path, script):
    run_sql(tmp_path / "theirs.db", script)
    await assert_refused_and_untouched(tmp_path / "theirs.db", "another application made it")


async def test_a_newer_schema_is_left_alone(tmp_path):
    await start_one(tmp_path / "cases.db")
    run_sql(tmp_path / "cases.db", "PRAGMA user_version = 999")
    await assert_refused_and_untouched(tmp_path / "cases.db", "version 999.*upgrade casehub")


@pytest.mark.parametrize(
    ("name", "complaint"), [("", "is a folder"), ("no/a.db", "does not exist")]
)
async def test_a_place_where_no_file_can_be_is_named(tmp_path, name, complaint):
    with pytest.raises(StorageError, match=complaint):
        await start_one(tmp_path / name)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("address", ["", None, "a\0b", "mysql://ana:hunter2@localhost/cases"])
async def test_an_address_of_no_known_kind_is_refused_without_its_password(address):
    with pytest.raises(InvalidInput, match="Give a path") as refusal:
        await start_one(address)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("name", ["empty.db", "ünï ?#%20.db"])
async def test_an_empty_file_of_any_name_becomes_a_database(tmp_path, name):
    (tmp_path / name).touch()
    id = await start_one(tmp_path / name)
    async with open_hub(f"sqlite:///{tmp_path / name}") as hub:
        assert [view.id for view in await hub.cases()] == [id]


async def test_hubs_that_make_one_file_at_once_share_it(tmp_path):
    ids = await asyncio.gather(*(start_one(tmp_path / "cases.db") for _ in range(4)))
    async with open_hub(tmp_path / "cases.db") as hub:
        assert {view.id for view in await hub.cases()} == set(ids)


async def test_hubs_in_memory_share_nothing():
    async with open_hub(":memory:") as hub:
        await start_one(":memory:")
        assert await hub.cases() == []


async def test_a_hub_that_comes_by_a_link_sees_who_is_present(tmp_path):
    (tmp_path / "link.db").symlink_to(tmp_path / "cases.db")
    async with (
        open_hub(tmp_path / "cases.db", workers=[giving("a")]),
        open_hub(tmp_path / "link.db", definitions=[case_with(work("a"))]) as hub,
    ):
        assert (await (await hub.start("case")).settle()).working == {"a": True}


async def test_a_damaged_event_is_an_error_of_its_own_case(tmp_path):
    path = tmp_path / "cases.db"
    damaged, sound = await start_one(path), await start_one(path)
    run_sql(path, "UPDATE commits SET data = x'5b7b' WHERE case_number = 1")
    async with open_hub(path) as hub:
        with pytest.raises(StorageError, match=f"Case {damaged} is damaged"):
            await hub.case(damaged).view()
        assert (await hub.case(sound).view()).status == "WAITING"


@pytest.mark.parametrize("script", ["DELETE FROM snapshots", "UPDATE snapshots SET format = 0"])
async def test_the_log_alone_gives_what_snapshots_do(tmp_path, script):
    path = tmp_path / "cases.db"
    async with open_hub(path, definitions=[PLAIN]) as hub:
        case = await hub.start("case")
        await asyncio.gather(*(case.signal(f"k{n % 7}", n) for n in range(450)))
        before = await case.view()
    with closing(sqlite3.connect(path)) as connection, connection:
        assert connection.execute(script).rowcount
    async with open_hub(path) as hub:
        assert await hub.case(case.id).view() == before
