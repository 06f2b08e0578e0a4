"""Statistics of what is on disk: old, erased, damaged, or changing."""

import asyncio
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from casehub import Status, open_hub, open_hub_blocking
from casehub.testing import ManualClock
from tests.hub.stage import giving
from tests.releases.conftest import told
from tests.stats.reckoning import check_stats
from tests.stats.test_stats import HOUR, refund, refunds

__all__ = ["told"]

on_sqlite = pytest.mark.parametrize("db", ["sqlite"], indirect=True)


@pytest.mark.parametrize("release", ["format-1"])
async def test_the_cases_of_a_release_count_like_any_other(db, told):
    async with open_hub(db, clock=ManualClock(datetime.fromisoformat(told["now"]))) as hub:
        names = {case.definition for case in await hub.summaries(limit=None)}
        found = [await check_stats(hub, name) for name in names]
    assert sum(stats.cases for stats in found) > 10
    assert sum(stats.erased for stats in found) == 1


async def test_an_erased_case_counts_by_status_and_nowhere_else(stage):
    await refunds(stage)
    await stage.hub.erase_subject("c:400")
    stats = await check_stats(stage.hub, "refund")
    assert (stats.cases, stats.erased, stats.weeks[0].cases) == (5, 1, 5)
    assert (stats.by_goal["approved"], stats.median_seconds) == (2, HOUR)


@on_sqlite
@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE commits SET at = at + 1 WHERE {last}",
        "UPDATE commits SET data = NULL WHERE {last}",
        "UPDATE commits SET data = 7, outline = 'text' WHERE {last}",
        "UPDATE commits SET checksum = NULL, data = x'5b5d' WHERE {last}",
        "UPDATE commits SET checksum = NULL, outline = x'ff' WHERE {last}",
        "UPDATE commits SET checksum = NULL, at = 1 << 62 WHERE {last}",
        "DELETE FROM commits WHERE {last}",
        "DELETE FROM commits WHERE {first}",
        "DELETE FROM commits WHERE case_number = 4",
        "UPDATE cases SET seq = 1 << 62 WHERE number = 4",
        "UPDATE cases SET seq = 0 WHERE number = 4",
        "UPDATE cases SET seq = 'x', created_at = 'y', status = 'z' WHERE number = 4",
    ],
)
async def test_a_damaged_case_is_counted_as_such_and_adds_no_part_of_its_log(stage, damage):
    await refunds(stage)
    await stage.close()
    row = "position = (SELECT {}(position) FROM commits WHERE case_number = 4)"
    with closing(sqlite3.connect(stage.db)) as file, file:
        file.execute(damage.format(first=row.format("min"), last=row.format("max")))
    await stage.restart()
    stats = await stage.hub.stats("refund")
    assert (stats.cases, stats.damaged, stats.erased) == (5, 1, 0)
    assert (stats.bindings["assess"].fired, stats.median_seconds) == (4, HOUR)


@on_sqlite
async def test_a_damaged_definition_costs_only_the_names_that_no_case_has(stage):
    await refunds(stage)
    await stage.close()
    with closing(sqlite3.connect(stage.db)) as file, file:
        file.execute("UPDATE definitions SET data = x'00'")
    await stage.open()
    assert (await stage.hub.stats("refund")).by_goal == {"approved": 3, "small": 1}


@pytest.mark.parametrize(
    ("act", "cases", "erased"),
    [
        (lambda hub: hub.erase_subject("c:50"), 5, 1),
        (lambda hub: hub.prune(older_than=timedelta(hours=6)), 4, 0),
        (lambda hub: [hub.case(each.id).comment("Seen.") for each in hub.summaries()], 5, 0),
    ],
)
async def test_a_case_that_changes_during_the_count_is_not_damaged(stage, act, cases, erased):
    await refunds(stage)
    with open_hub_blocking(stage.db, clock=ManualClock(stage.hub.now())) as elsewhere:
        stats = await stage.hub.stats("refund", progress=lambda *_: act(elsewhere))
    assert (stats.cases, stats.erased, stats.damaged) == (cases, erased, 0)


async def test_cases_that_are_running_are_counted_as_they_were_at_one_moment(db):
    async with open_hub(db, definitions=[refund()], workers=[giving("assess")]) as hub:

        async def run():
            await asyncio.gather(*[(await hub.start("refund", {})).wait() for _ in range(25)])

        running, counts = asyncio.create_task(run()), set()
        while not running.done():
            stats = await hub.stats("refund")
            assert stats.damaged == 0
            assert stats.by_status.get(Status.COMPLETED, 0) == stats.by_goal["small"]
            counts.add(stats.cases)
            await asyncio.sleep(0)
        await running
    assert len(counts) > 2
