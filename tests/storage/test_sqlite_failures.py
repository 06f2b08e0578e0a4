"""Commits that really fail."""

import asyncio
import logging
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from casehub import StorageError, open_hub
from tests.definitions import case_with, task, work
from tests.hub.stage import giving, held, soon

ASKING = case_with(task("t"), work("a", ".go and .a == null"), done=".a")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "cases.db"


@contextmanager
def refusing(path, condition="1"):
    """While it lasts, SQLite fails a commit after its first statements have run."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(
            f"CREATE TRIGGER refuse AFTER INSERT ON commits WHEN {condition} "
            "BEGIN SELECT RAISE(FAIL, 'no room'); END"
        )
        yield
        connection.execute("DROP TRIGGER refuse")


async def test_a_failed_commit_is_an_error_that_leaves_no_trace(path):
    a = giving("a")
    async with open_hub(path, definitions=[ASKING], workers=[a]) as hub:
        case = await hub.start("case")
        before, [open_task] = await case.view(), await hub.tasks()
        with refusing(path):
            for act in (
                hub.start("case", key="k"),
                case.signal("go", True, key="k"),
                hub.complete_task(open_task.id),
            ):
                with pytest.raises(StorageError, match=r"cases\.db cannot be written: no room"):
                    await act
            assert (await case.settle(), a.inputs) == (before, [])
            assert (await hub.cases(), await hub.tasks()) == ([before], [open_task])
        await case.signal("go", True, key="k")
        assert (await soon(case.wait())).working == {"go": True, "a": True}


async def test_a_failure_does_not_fall_on_the_cases_that_share_its_fsync(path):
    async with open_hub(path, definitions=[ASKING]) as hub:
        cases = [await hub.start("case") for _ in range(3)]
        with refusing(path, "NEW.case_number = 2"):
            signals = (case.signal("x", 1) for case in cases)
            outcomes = await asyncio.gather(*signals, return_exceptions=True)
        assert [type(each) for each in outcomes] == [type(None), StorageError, type(None)]
        assert [(await case.view()).working for case in cases] == [{"x": 1}, {}, {"x": 1}]


async def test_a_result_waits_out_a_failure_and_its_work_is_not_done_again(path, monkeypatch):
    a, failed = held("a"), asyncio.Event()
    filters = [lambda record: "waits to be stored" in record.msg and failed.set()]
    monkeypatch.setattr(logging.getLogger("casehub"), "filters", filters)
    async with open_hub(path, definitions=[ASKING], workers=[a]) as hub:
        case = await hub.start("case", {"go": True})
        call = await a.call()
        with refusing(path):
            call.result.set_result("done")
            await soon(failed.wait())
            assert (await case.view()).working == {"go": True}
        assert ((await soon(case.wait())).working["a"], a.count) == ("done", 1)


async def test_a_write_waits_for_anothers_lock_while_reads_go_on(path):
    async with open_hub(path, definitions=[ASKING]) as hub:
        case = await hub.start("case")
        with closing(sqlite3.connect(path, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            signal = asyncio.ensure_future(case.signal("x", 1))
            for _ in range(20):
                await asyncio.sleep(0)
                assert (await case.view()).working == {}
            assert not signal.done()
        await soon(signal)
        assert (await case.view()).working == {"x": 1}


FILLING_THE_DISK = """
import asyncio, itertools, resource, sys
from casehub import StorageError, open_hub

async def main(path, id):
    async with open_hub(path) as hub:
        case, (_, most) = hub.case(id), resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, most))
        for n in itertools.count():
            try:
                await case.signal("last", [n, "x" * 30_000])
            except StorageError:
                break
        print(n - 1, (await case.view()).working["last"][0])
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
        await case.signal("room", "again")

asyncio.run(main(*sys.argv[1:]))
"""


async def test_on_a_full_disk_only_what_was_acknowledged_is_shown_or_kept(path):
    pytest.importorskip("resource")
    async with open_hub(path, definitions=[ASKING]) as hub:
        id = (await hub.start("case")).id
    said = subprocess.check_output([sys.executable, "-c", FILLING_THE_DISK, path, id])
    acknowledged, shown = map(int, said.split())
    async with open_hub(path) as hub:
        working = (await hub.case(id).view()).working
    assert 0 < acknowledged == shown == working["last"][0]
    assert working["room"] == "again"
