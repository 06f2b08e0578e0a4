"""A damaged row is noticed, names its case, and harms no other."""

import asyncio
import random
from contextlib import aclosing
from datetime import timedelta

import pytest

from casehub import CasehubError, NotFound, Status, StorageError, open_hub, worker
from casehub.storage.tables.roster import NEXT_EPOCH
from tests.definitions import case_with, define, sub_case
from tests.erasure.shop import ORDER, fact, order
from tests.server.running import ADMIN, running
from tests.storage.commits import rows, statement, until

COLUMNS = {
    "commits": ["case_number", "seq", "at", "outline", "data", "checksum"],
    "snapshots": ["case_number", "seq", "format", "data", "checksum"],
    "recalls": ["case_number", "ordinal", "kind", "data", "checksum"],
}
OF_CASE = "case_number = (SELECT number FROM cases WHERE id = $1)"
FIRST = f"{OF_CASE} AND seq = (SELECT min(seq) FROM commits WHERE {OF_CASE})"
BREAK = f"UPDATE commits SET at = at + 1 WHERE {FIRST}"


@pytest.fixture
async def hub(db):
    async with open_hub(db, definitions=[ORDER]) as hub:
        await hub.memory.store(fact("ann", "likes tea"))
        yield hub


async def change(database, sql, *values):
    """The new epoch makes every hub read its cases again."""
    await database.write(NEXT_EPOCH, statement(sql, *values))


async def long_case(hub):
    case = await order(hub, "ann", close=False)
    for start in range(0, 140, 20):
        await asyncio.gather(*(case.signal("n", each) for each in range(start, start + 20)))
    return case


async def readings(hub, cases):
    """All that can be read of each case, or the error. Any but casehub's own goes through."""
    found = {}
    for case in cases:
        for read in (case.view, case.events, case.explain):
            try:
                found[case.id, read.__name__] = await read()
            except CasehubError as error:
                found[case.id, read.__name__] = error
    assert {view.id for view in await hub.cases()} == {case.id for case in cases}
    return found, await hub.tasks()


async def feed_until(hub, last):
    events = []
    async with asyncio.timeout(60), aclosing(hub.subscribe(after="0")) as feed:
        async for event in feed:
            if event.case_id == last.id:
                break
            events.append(event)
    return events


def flipped(value, chance):
    if isinstance(value, int):
        return value ^ 1 << chance.randrange(31 if 0 <= value < 2**20 else 63)
    if isinstance(value, str):
        return bytes(flipped(value.encode(), chance)).decode("latin-1")
    changed = bytearray(value)
    changed[chance.randrange(len(value))] ^= 1 << chance.randrange(8)
    return bytes(changed)


async def flips(database, count, tables):
    """Flips one bit, yields, and puts it back."""
    chance = random.Random(12)
    while count:
        table = chance.choice(tables)
        names = COLUMNS[table]
        stored = await rows(database, f"SELECT {', '.join(names)} FROM {table} ORDER BY 1, 2")
        # The last case marks the end of the feed.
        was = chance.choice([row for row in stored if row[0] <= 3])
        index = chance.choice([*range(len(names)), *[names.index("data")] * 4])
        if was[index] is None:
            continue
        now = [*was[:index], flipped(was[index], chance), *was[index + 1 :]]
        if (index < 2 and tuple(now[:2]) in {row[:2] for row in stored}) or now[0] == 4:
            continue
        sql = f"UPDATE {table} SET {names[index]} = $3 WHERE case_number = $1 AND {names[1]} = $2"
        await change(database, sql, *was[:2], now[index])
        yield f"{table}.{names[index]}: {was[index]!r} became {now[index]!r}"
        await change(database, sql, *now[:2], was[index])
        count -= 1


async def some_cases(hub):
    cases = [await order(hub, "bo"), await order(hub, "cy", close=False), await long_case(hub)]
    await cases[0].settle()
    return [*cases, await order(hub, "last", close=False)]


async def test_no_flipped_bit_changes_what_is_read_in_silence(hub, database):
    cases = await some_cases(hub)
    whole, tasks = await readings(hub, cases)
    events, noticed = await feed_until(hub, cases[-1]), 0

    async for flip in flips(database, 200, ["commits", "commits", "snapshots", "recalls"]):
        found, found_tasks = await readings(hub, cases)
        damaged = {id for (id, _), each in found.items() if isinstance(each, StorageError)}
        for (id, what), each in found.items():
            assert each == whole[id, what] or f"Case {id} is damaged" in str(each), flip
        assert [task for task in tasks if task in found_tasks or task.case_id not in damaged] == (
            found_tasks
        ), flip
        assert bool(damaged) != flip.startswith("snapshots"), flip
        noticed += bool(damaged)

        originals = {(each.case_id, each.seq): each.data for each in events}
        fed = {(each.case_id, each.seq): each.data for each in await feed_until(hub, cases[-1])}
        assert all(originals[key] == data for key, data in fed.items()), flip
        assert {id for id, _ in originals.keys() - fed.keys()} <= damaged, flip
    assert noticed > 100


async def test_a_flipped_bit_in_a_row_of_format_1_gives_no_raw_exception(hub, database):
    cases = await some_cases(hub)
    whole = await readings(hub, cases)
    for table in COLUMNS:
        await change(database, f"UPDATE {table} SET checksum = NULL")
    await change(database, "UPDATE cases SET recall_count = NULL")
    assert await readings(hub, cases) == whole

    noticed = 0
    async for _ in flips(database, 100, ["commits", "commits", "commits", "recalls"]):
        found, _ = await readings(hub, cases)
        await feed_until(hub, cases[-1])
        noticed += any(isinstance(each, StorageError) for each in found.values())
    assert noticed > 30


@pytest.mark.parametrize(
    "damage",
    [
        f"UPDATE commits SET data = NULL WHERE {FIRST}",
        f"DELETE FROM commits WHERE {FIRST}",
        f"DELETE FROM commits WHERE {OF_CASE} AND NOT ({FIRST})",
        f"DELETE FROM recalls WHERE {OF_CASE}",
    ],
)
async def test_what_is_missing_is_damage_and_not_an_erasure(hub, database, damage):
    case = await order(hub, "ann", close=False)
    await case.signal("n", 1)
    await change(database, damage, case.id)
    with pytest.raises(StorageError, match=f"Case {case.id} is damaged"):
        await case.view()


@pytest.mark.parametrize("column", ["seq", "at", "outline", "data", "checksum"])
@pytest.mark.parametrize("value", ["1.5", "CAST(x'ff' AS TEXT)"])
async def test_a_value_of_the_wrong_type_is_damage(tmp_path, connect, column, value):
    async with open_hub(tmp_path / "cases.db", definitions=[ORDER]) as hub:
        case, last = [await order(hub, name, close=False) for name in ("ann", "bo")]
        sql = f"UPDATE commits SET {column} = {value} WHERE {OF_CASE}"
        await change(await connect(tmp_path / "cases.db"), sql, case.id)
        with pytest.raises(StorageError, match=f"Case {case.id} is damaged"):
            await case.view()
        assert await feed_until(hub, last) == []


async def test_a_damaged_case_is_listed_from_its_row(hub, database):
    case, other = [await order(hub, name, close=False) for name in ("ann", "bo")]
    await change(database, BREAK, case.id)

    _, view = await hub.cases(status=Status.WAITING)
    assert (view.id, view.definition, view.working) == (case.id, "order", {})
    assert f"Case {case.id} is damaged" in view.fault
    [task] = await hub.tasks()
    await hub.complete_task(task.id, "SHIP")
    assert (await other.view()).status == Status.COMPLETED


async def test_the_jobs_of_a_damaged_case_are_parked_until_it_is_repaired(db, database):
    go = asyncio.Event()

    @worker("pack", concurrency=1)
    async def pack(input):
        await go.wait()
        return {"packed": True}

    parcel = define(
        """
        capabilities: [{name: pack}]
        bindings: [{name: pack, when: .packed == null, capability: pack}]
        completion: {doneWhen: .packed}
        """,
        name="parcel",
    )
    async with open_hub(db, definitions=[parcel], workers=[pack]) as hub:
        damaged, whole = [(await hub.start("parcel", {})).id for _ in range(2)]
        await change(database, BREAK, damaged)
        go.set()
        assert (await hub.case(whole).wait(timeout=30)).status == Status.COMPLETED
        await until(lambda: rows(database, "SELECT 1 FROM jobs WHERE due IS NULL"))
        await change(database, BREAK.replace("+", "-"), damaged)
        await hub.case(damaged).retry()
        assert (await hub.case(damaged).wait(timeout=30)).status == Status.COMPLETED


async def test_a_damaged_case_can_be_erased(hub, database):
    case = await order(hub, "ann", close=False)
    await case.signal("n", 1)
    await change(database, f"UPDATE commits SET data = outline WHERE {FIRST}", case.id)

    receipt = await hub.erase_subject("customer:ann")
    view = await case.view()
    assert (receipt.cases, view.erased, view.status) == ([case.id], True, Status.CANCELLED)
    assert await rows(database, "SELECT count(data) FROM commits") == [(0,)]
    assert (await case.events())[0].type == "CaseStarted"


async def test_a_hold_keeps_a_damaged_case(hub, database):
    case = await order(hub, "ann", close=False)
    await case.hold("A dispute")
    await change(database, BREAK, case.id)
    assert (await hub.erase_subject("customer:ann")).held == [case.id]


async def test_a_damaged_case_can_be_pruned(hub, database):
    case = await order(hub, "ann")
    await case.settle()
    await change(database, BREAK, case.id)
    await hub.prune(older_than=timedelta(0))
    with pytest.raises(NotFound):
        await case.view()


async def test_a_tombstone_keeps_the_checksum_of_its_outline_and_not_of_its_data(hub, database):
    case = await order(hub, "ann")
    await hub.erase_subject("customer:ann")
    assert all(0 <= each < 2**16 for [each] in await rows(database, "SELECT checksum FROM commits"))
    await change(database, BREAK, case.id)
    with pytest.raises(StorageError, match=f"Case {case.id} is damaged"):
        await case.events()


async def test_a_damaged_definition_hides_no_other_case(db, database):
    async with open_hub(db, definitions=[ORDER]) as hub:
        case = await order(hub, "ann", close=False)
    await change(database, "UPDATE definitions SET data = source")

    async with open_hub(db) as hub:
        [view] = await hub.cases()
        assert (view.id, "is damaged" in view.fault, await hub.tasks()) == (case.id, True, [])
        assert (await hub.erase_subject("customer:ann")).cases == [case.id]


async def test_the_pages_go_on_and_name_the_damage(db, database):
    async with running(db, definitions=[ORDER]) as server:
        case, other = [await order(server.hub, name, close=False) for name in ("ann", "bo")]
        await change(database, BREAK, case.id)
        client = await server.client_of(ADMIN)

        cases, tasks = await client.get("/cases"), await client.get("/tasks")
        assert (case.id in cases.text, other.id in cases.text) == (True, True)
        assert "Order of bo" in tasks.text
        assert f"Case {case.id} is damaged" in (await client.get(f"/cases/{case.id}")).text


async def test_retrying_a_repaired_parent_brings_the_report_that_it_missed(db, database):
    child = case_with(name="child", done=".go")
    parent = case_with(sub_case("part", "child", inputMapping="{}"), done=".part")
    async with open_hub(db, definitions=[parent, child]) as hub:
        case = await hub.start("case")
        await case.settle()
        [part] = await hub.cases(definition="child")
        await change(database, BREAK, case.id)
        await hub.case(part.id).signal("go", True)
        await hub.case(part.id).settle()
        await change(database, f"UPDATE commits SET at = at - 1 WHERE {FIRST}", case.id)
        assert (await case.settle()).status == "WAITING"
        await case.retry()
        assert (await case.settle()).status == "COMPLETED"
