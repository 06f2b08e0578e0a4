"""What `Database` promises of the log, on each database."""

import asyncio

import pytest

from casehub.errors import InvalidInput, StorageError
from casehub.storage.database import CaseHeader, Outcome, Stale
from casehub.storage.tables import trust
from casehub.storage.tables.roster import NEXT_EPOCH
from tests.storage.commits import NOW, commit, job, pin, rows, statement


async def outcomes(*appends):
    return await asyncio.gather(*appends, return_exceptions=True)


async def test_a_commit_is_stored_whole_and_seen_by_others(database, other):
    header = CaseHeader("shop", "order", "key", "digest", "parent", has_recalls=True)
    data = bytes(range(256))
    parts = {"add_jobs": [job("a")], "statements": [pin("x")]}
    number = await database.append(commit("a", header=header, data=data, stalled=True, **parts))

    columns = "number, tenant, namespace, name, start_key, start_digest, parent, has_recalls"
    assert await rows(other, f"SELECT {columns}, seq, status, stalled, created_at FROM cases") == [
        (number, "acme", "shop", "order", "key", "digest", "parent", 1, 1, "RUNNING", 1, NOW)
    ]
    assert await rows(other, "SELECT case_number, seq, at, outline, data FROM commits") == [
        (number, 1, NOW, b"outline", data)
    ]
    assert await rows(other, "SELECT name, address, due FROM jobs") == [("work/1/1", "here", NOW)]
    assert await rows(other, "SELECT hash FROM definitions") == [("x",)]


async def test_a_later_commit_moves_the_case_on(database):
    number = await database.append(commit("a", add_jobs=[job("a", "old"), job("a", "kept")]))
    jobs = {"add_jobs": [job("a", "new")], "drop_jobs": ["old", "unknown"]}
    ended = {"status": "COMPLETED", "status_changed": True, "at": NOW + 5}

    assert await database.append(commit("a", number, 4, expected=1, **ended, **jobs)) == number
    assert await rows(database, "SELECT seq, status, created_at, updated_at FROM cases") == [
        (4, "COMPLETED", NOW, NOW + 5)
    ]
    assert await rows(database, "SELECT name FROM jobs ORDER BY name") == [("kept",), ("new",)]


@pytest.mark.parametrize("fault", [{"expected": 0}, {"expected": 2}, {"epoch": 2}])
async def test_a_stale_commit_writes_nothing(database, fault):
    number = await database.append(commit("a", add_jobs=[job("a", "old")]))
    parts = {"add_jobs": [job("a", "new")], "drop_jobs": ["old"], "statements": [pin("x")]}

    with pytest.raises(Stale):
        await database.append(commit("a", number, 3, **{"expected": 1} | fault, **parts))
    assert await rows(database, "SELECT seq FROM commits") == [(1,)]
    assert await rows(database, "SELECT name FROM jobs") == [("old",)]
    assert await rows(database, "SELECT hash FROM definitions") == []


async def test_of_writers_that_expect_the_same_seq_one_wins(database, other):
    number = await database.append(commit("a"))
    for seq in range(2, 12):
        writers = [database, other, database, other]
        ends = await outcomes(*(each.append(commit("a", number, seq)) for each in writers))
        assert sorted(type(end).__name__ for end in ends) == ["Stale", "Stale", "Stale", "int"]
    assert await rows(database, "SELECT count(*) FROM commits") == [(11,)]


async def test_an_id_or_a_start_key_is_born_once(database, other):
    keys = [f"key{index}" for index in range(30)]
    await outcomes(
        *(database.append(commit(f"a{key}", header=CaseHeader("n", "c", key))) for key in keys),
        *(
            other.append(commit(f"b{key}", header=CaseHeader("n", "c", key)))
            for key in reversed(keys)
        ),
        *(each.append(commit("same")) for each in (database, other, database)),
    )
    assert await rows(database, "SELECT count(*), count(start_key) FROM cases") == [(31, 30)]
    assert await rows(database, "SELECT count(*) FROM commits") == [(31,)]


@pytest.mark.parametrize("bad", [pin("taken"), statement("NOT SQL"), (pin("")[0], (object(), b""))])
async def test_a_failure_falls_on_its_own_commit_alone(database, bad):
    await database.write(pin("taken"))
    first, failed, last = await outcomes(
        database.append(commit("a", statements=[pin("a")])),
        database.append(commit("b", statements=[pin("b"), bad])),
        database.append(commit("c")),
    )
    assert isinstance(failed, StorageError)
    assert await rows(database, "SELECT id, number FROM cases ORDER BY id") == [
        ("a", first),
        ("c", last),
    ]
    assert await rows(database, "SELECT hash FROM definitions ORDER BY 1") == [("a",), ("taken",)]


async def test_a_write_is_one_transaction(database):
    with pytest.raises(StorageError):
        await database.write(pin("x"), pin("y"), pin("x"))
    assert await rows(database, "SELECT hash FROM definitions") == []


async def test_each_commits_statements_keep_their_order(database):
    def rename(old, new):
        return statement("UPDATE definitions SET hash = $2 WHERE hash = $1", old, new)

    await asyncio.gather(
        database.write(pin("b")),
        database.append(commit("a", statements=[pin("a"), rename("a", "a2"), pin("a")])),
    )
    await asyncio.gather(
        database.append(commit("c", statements=[pin("c"), rename("c", "c2")])),
        database.append(commit("b", statements=[rename("b", "b2"), pin("b")])),
    )
    found = await rows(database, "SELECT hash FROM definitions ORDER BY hash")
    assert [hash for [hash] in found] == ["a", "a2", "b", "b2", "c2"]


async def test_upserts_of_shared_rows_from_two_processes_all_count(database, other):
    count = (
        "INSERT INTO roster (kind, name, offers, observes, rank) VALUES ('', $1, '', '', 1) "
        "ON CONFLICT (kind, name, offers) DO UPDATE SET rank = roster.rank + 1"
    )

    async def write(each, names):
        for turn in range(20):
            await each.append(
                commit(
                    f"{names}{turn}",
                    statements=[statement(count, n, shares_rows=True) for n in names],
                )
            )

    await asyncio.gather(write(database, "xyz"), write(other, "zyx"))
    assert await rows(database, "SELECT rank FROM roster") == [(40,)] * 3


@pytest.mark.parametrize("statements", [[], [statement("DELETE FROM roster")]])
async def test_only_stored_commits_add_to_trust(database, other, statements):
    done = {"outcomes": [Outcome("model", "score", 1.0, 0.25, 1.0)], "statements": statements}
    number = await database.append(commit("a"))
    await outcomes(
        *(each.append(commit("a", number, 2, **done)) for each in (database, other)),
        *(database.append(commit(id, **done, epoch=1 + (id == "d"))) for id in "bcd"),
    )
    assert await trust.TrustTotals(database).of_tenant("acme") == [
        Outcome("model", "score", 3.0, 0.75, 3.0)
    ]


async def test_a_commit_to_a_case_that_has_been_pruned_is_stale(database):
    number = await database.append(commit("a"))
    await database.write(statement("DELETE FROM commits"), statement("DELETE FROM cases"))
    with pytest.raises(Stale):
        await database.append(commit("a", number, 2))


async def test_no_commit_of_an_old_epoch_lands_after_the_next_has_begun(database, other):
    going = asyncio.Event()

    async def write_until_stale(case_id):
        number = await other.append(commit(case_id))
        with pytest.raises(Stale):
            for seq in range(2, 100_000):
                await other.append(
                    commit(case_id, number, seq, statements=[pin(f"{case_id}{seq}")])
                )
                going.set()

    writing = asyncio.gather(*map(write_until_stale, "abcde"))
    await going.wait()
    await database.write(NEXT_EPOCH, statement("UPDATE commits SET data = NULL"))
    await writing

    assert await rows(database, "SELECT count(data) FROM commits") == [(0,)]
    await other.append(commit("new", epoch=2))


async def test_the_feed_gives_a_tenants_commits_in_pages(database):
    numbers = await asyncio.gather(*(database.append(commit(id)) for id in "abc"))
    await database.append(commit("foreign", tenant="other"))
    await database.append(commit("a", numbers[0], 2, outline=b"second"))

    first = await database.changes("acme", "0", 2)
    rest = await database.changes("acme", first[-1].cursor, 10)
    assert [change[1:4] for change in [*first, *rest]] == [
        ("a", 1, b"outline"),
        ("b", 1, b"outline"),
        ("c", 1, b"outline"),
        ("a", 2, b"second"),
    ]
    assert await database.changes("acme", rest[-1].cursor, 10) == []


async def test_a_cursor_lies_behind_what_its_process_has_committed(database, db, connect):
    await database.append(commit("before"))
    cursors = database.cursor(), (await connect(db)).cursor()
    await database.append(commit("after"))
    for cursor in cursors:
        assert [each.case_id for each in await database.changes("acme", cursor, 9)] == ["after"]


async def test_the_feed_skips_nothing_while_two_processes_write(database, other):
    async def write(each, case_id):
        number = await each.append(commit(case_id))
        for seq in range(2, 31):
            slow = [pin(f"{case_id}{seq}")] if each is other else []
            await each.append(commit(case_id, number, seq, statements=slow))

    writing = asyncio.gather(*map(write, [database, other] * 2, "abcd"))
    seen, cursor = {id: [] for id in "abcd"}, "0"
    while True:
        finished = writing.done()
        for change in (changes := await database.changes("acme", cursor, 7)):
            seen[change.case_id].append(change.seq)
            cursor = change.cursor
        if finished and not changes:
            break
        await asyncio.sleep(0)
    assert seen == {id: list(range(1, 31)) for id in "abcd"}


@pytest.mark.parametrize("cursor", ["", "x", "-1", "1.5", "9" * 30, "1-", "１"])
async def test_a_made_up_cursor_is_refused(database, cursor):
    with pytest.raises(InvalidInput, match="cursor"):
        await database.changes("acme", cursor, 1)


async def test_a_process_hears_of_the_commits_of_others(database, other):
    heard = asyncio.Queue()
    database.watch(heard.put_nowait)
    await other.append(commit("theirs"))
    while not (cases := await heard.get()):
        pass
    assert set(cases) == {"theirs"}


async def test_text_sorts_by_its_bytes_and_nul_matches_nothing(database):
    await database.write(*map(pin, ["b", "B", "a\tz", "ab", "é"]))
    found = await rows(database, "SELECT hash FROM definitions ORDER BY hash")
    assert [hash for [hash] in found] == ["B", "a\tz", "ab", "b", "é"]
    assert await rows(database, "SELECT hash FROM definitions WHERE hash = $1", "b\0") == []


async def test_processes_that_open_an_empty_database_together_all_succeed(db, connect):
    opened = await asyncio.gather(*(connect(db) for _ in range(5)))
    assert await rows(opened[0], "SELECT epoch FROM epoch") == [(1,)]


async def test_a_failed_read_is_a_storage_error(database):
    with pytest.raises(StorageError, match="cannot be read"):
        await rows(database, "SELECT * FROM nowhere")


async def test_a_closed_database_says_so(database):
    await database.close()
    for call in (
        rows(database, "SELECT 1"),
        database.write(pin("x")),
        database.append(commit("a")),
    ):
        with pytest.raises(StorageError, match="closed"):
            await call
