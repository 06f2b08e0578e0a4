"""Statements declare what drivers need to know, and compose without losing it."""

from pathlib import Path

from casehub import storage
from casehub.storage.fragments import all_of, filled, listed
from casehub.storage.statements import Sql, named_statements


def test_a_filled_statement_keeps_its_traits_and_is_made_once():
    sql, part = Sql("a", "DELETE FROM {table} WHERE {rows}", ends_job=True), Sql("b", "jobs")
    whole = sql.format(table=part)
    assert (whole.text, whole.ends_job) == ("DELETE FROM jobs WHERE {rows}", True)
    assert sql.format(table=part) is whole


def test_named_parameters_are_numbered_once_each():
    sql, names = Sql("a", "SELECT $seq, $id::text, $seq").numbered()
    assert (sql.text, names) == ("SELECT $1, $2::text, $1", ["seq", "id"])


def test_conditions_count_their_parameters_on():
    among = filled(Sql("a", "a = $1 OR b IN ({some})"), "x", some=listed([1, 2, 3]))
    sql, values = all_of([(Sql("b", "c = $1"), [0]), (Sql("c", "d = 1"), ()), among])
    assert sql.text == "(c = $1) AND (d = 1) AND (a = $2 OR b IN ($3, $4, $5, $6))"
    assert values == [0, "x", 1, 2, 3, None]


def test_whatever_changes_the_epoch_says_so():
    files = (Path(storage.__file__).parent / "sql").glob("*.sql")
    every = [
        sql
        for file in files
        for sql in named_statements("casehub.storage", f"sql/{file.name}").values()
    ]
    declared = [sql for sql in every if sql.raises_epoch]
    assert declared == [sql for sql in every if "UPDATE epoch" in sql.text] != []


def test_each_migration_has_the_next_number_to_itself():
    files = Path(storage.__file__).parents[1].glob("**/migrations/*.sql")
    by_folder = {}
    for file in files:
        by_folder.setdefault(file.parent, set()).add(file.name.split(".")[0])
    assert by_folder
    for names in by_folder.values():
        assert sorted(int(name[:3]) for name in names) == list(range(1, len(names) + 1))
