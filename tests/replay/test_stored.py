"""Replay on what is on disk: old, damaged, or being worked on."""

import asyncio
import sqlite3
from contextlib import closing
from datetime import datetime

import asyncpg
import pytest

from casehub import open_hub
from casehub.definition import parse_definition
from casehub.hub.open import look_at_hub
from casehub.testing import ManualClock
from tests.definitions import case_with, sub_case, work
from tests.hub.stage import Stage, giving
from tests.releases.conftest import told
from tests.releases.story import CLAIM
from tests.replay.test_replay import refund, refunds

__all__ = ["told"]

released = pytest.mark.parametrize("release", ["format-1"])


@pytest.fixture
async def stage(tmp_path, clock):
    """On a file, which these tests edit."""
    stage = Stage(tmp_path / "cases.db", clock)
    yield stage
    await stage.close()


def _released_hub(db, told):
    return open_hub(db, clock=ManualClock(datetime.fromisoformat(told["now"])))


@released
async def test_every_case_of_format_1_replays_unchanged_but_the_erased(db, told):
    # With a goal more, each case is decided again.
    again = CLAIM.replace("  goals:\n", "  goals:\n    - {name: never, condition: 'false'}\n")
    async with _released_hub(db, told) as hub:
        found = await hub.replay(parse_definition(again))
        children = await hub.replay(case_with(name="audit", namespace="releases"))
    assert (found.changed, found.needs) == ([], {})
    assert found.skipped == {told["ids"]["erased"]: "It has been erased."}
    assert found.total > 10
    assert len(children.changed) == children.total > 0


@released
async def test_a_result_of_format_1_is_had_back_from_a_projection_that_only_wraps_it(db, told):
    unwrapped = CLAIM.replace('"{payment: .}"', '"{payment: .nothing}"')
    async with _released_hub(db, told) as hub:
        found = await hub.case(told["ids"]["completed"]).replay(parse_definition(unwrapped))
    assert (found.before.goals, found.after.goals) == (["paid"], [])


def _as_format_1(db, edit):
    """Without checksums, and with each commit's data edited."""
    with closing(sqlite3.connect(db)) as file, file:
        file.create_function("edit", 1, edit)
        file.execute("UPDATE commits SET checksum = NULL, data = edit(data)")


async def test_a_result_that_format_1_has_lost_matters_only_to_a_new_projection(stage):
    def scoring(output):
        return case_with(work("score", output=output), done=".score != null")

    case = await stage.start(scoring("{score: .a}"), {}, giving("score", {"a": 1, "b": 2}))
    await case.settled()
    await stage.close()
    _as_format_1(stage.db, lambda data: data.replace(b',"raw":{"a":1,"b":2}', b""))
    await stage.restart()
    assert not (await case.replay(scoring("{score: .a}"))).changed
    found = await stage.hub.replay(scoring("{score: .b}"))
    assert 'the result of "score" as it was before its projection' in found.skipped[case.id]


async def test_a_case_that_its_own_definition_does_not_explain_is_named(stage):
    [case] = await refunds(stage, 150)
    await stage.close()
    _as_format_1(stage.db, lambda data: data.replace(b'"goal":"small"', b'"goal":"other"'))
    await stage.restart()
    assert "its own definition" in (await stage.hub.replay(refund(100))).skipped[case.id]


@released
@pytest.mark.parametrize(
    ("left", "is_erased"), [([0, 1], False), ([1], True), ([0, 2], True), ([], True)]
)
async def test_an_upgrade_notices_what_an_earlier_erasure_took_of_a_cases_recalls(
    db, told, left, is_erased
):
    """Format 1 deleted the rows, and kept no count of them."""
    case_id, piece = told["ids"]["completed"], '{"text": "Came."}'
    number = f"(SELECT number FROM cases WHERE id = '{case_id}')"
    data = f"'{piece}'" if db.startswith("postgres") else f"CAST('{piece}' AS BLOB)"
    await _edit(
        db,
        f"UPDATE cases SET has_recalls = 1 WHERE id = '{case_id}'",
        f"DELETE FROM recalls WHERE case_number = {number}",
        *(f"INSERT INTO recalls VALUES ({number}, {n}, 'memory', 's', {data})" for n in left),
    )
    async with _released_hub(db, told) as hub:
        skipped = (await hub.replay(parse_definition(CLAIM))).skipped
    del skipped[told["ids"]["erased"]]
    reason = "Something that it recalled has been erased."
    assert skipped == ({case_id: reason} if is_erased else {})


async def _edit(db, *statements):
    if db.startswith("postgres"):
        connection = await asyncpg.connect(db)
        await connection.execute(";".join(["SET search_path = casehub", *statements]))
        await connection.close()
    else:
        with closing(sqlite3.connect(db)) as file:
            file.executescript(";".join(statements))


async def test_a_damaged_case_is_named_and_the_others_are_replayed(stage):
    damaged, whole = await refunds(stage, 150, 160)
    await stage.close()
    with closing(sqlite3.connect(stage.db)) as file, file:
        file.execute("UPDATE commits SET data = x'5b5d' WHERE case_number = 1 AND seq > 2")
    await stage.restart()
    found = await stage.hub.replay(refund(100))
    assert [each.case_id for each in found.changed] == [whole.id]
    assert "damaged" in found.skipped[damaged.id]


async def test_no_row_is_written(db, clock):
    async def rows():
        if not db.startswith("postgres"):
            with closing(sqlite3.connect(db)) as file:
                return list(file.iterdump())
        connection = await asyncpg.connect(db)
        tables = await connection.fetch(
            "SELECT tablename FROM pg_tables WHERE schemaname = 'casehub'"
        )
        # A row's `xmin` changes even when it is written again as it was.
        query = "SELECT xmin::text, row::text FROM casehub.{} AS row ORDER BY 2"
        found = {name: await connection.fetch(query.format(name)) for [name] in tables}
        await connection.close()
        return found

    stage = Stage(db, clock)
    await refunds(stage, 150, 250)
    await stage.close()
    async with look_at_hub(db) as hub:
        before = await rows()
        assert len((await hub.replay(refund(100, version="2"))).changed) == 1
        assert await rows() == before
    assert len(before) > 10


async def test_families_that_another_hub_is_working_on_show_no_change(db):
    child = case_with(work("check"), name="child", done=".check != null")
    parent = case_with(sub_case("a", "child"), sub_case("b", "child"), done=".a != null")
    async with (
        open_hub(db, definitions=[parent, child], workers=[giving("check")]) as working,
        open_hub(db) as looking,
    ):

        async def run():
            await asyncio.gather(*[(await working.start("case")).settle() for _ in range(25)])

        running, totals = asyncio.create_task(run()), set()
        while 25 not in totals or not running.done():
            found = await looking.replay(parent)
            assert (found.changed, found.skipped, found.needs) == ([], {}, {})
            totals.add(found.total)
            await asyncio.sleep(0)
        await running
    assert len(totals) > 2
