"""A filter as a value and as text."""

from datetime import UTC, datetime, timedelta, timezone

import pytest

from casehub import CaseFilter, InvalidInput


def where(*conditions):
    return CaseFilter.from_query([("where", each) for each in conditions]).where


@pytest.mark.parametrize(
    ("conditions", "meaning"),
    [
        (["customer=c26"], {"customer": "c26"}),
        ([" name == Ana  B=2 "], {"name": "Ana  B=2"}),
        (["zip=01234"], {"zip": "01234"}),
        (["id=123"], {"id": {"in": [123, "123"]}}),
        (['id="123"'], {"id": "123"}),
        (["paid=true"], {"paid": {"in": [True, "true"]}}),
        (["tag=a", 'tag=["b", 2]'], {"tag": {"in": ["a", "b", 2]}}),
        (["amount>100", "amount <= 2e3"], {"amount": {">": 100, "<=": 2000}}),
        (["day>=2026-03-01"], {"day": {">=": "2026-03-01"}}),
    ],
)
def test_a_condition_is_read_from_text(conditions, meaning):
    assert where(*conditions) == CaseFilter(where=meaning).where


@pytest.mark.parametrize(
    "value", ["c26", "123", " a", "a ", "", "=", "[1]", '"', "a\nb", 123, 1.5, True]
)
def test_a_filter_comes_back_from_its_query(value):
    given = CaseFilter(
        status="waiting",
        stalled=False,
        attention=True,
        search="50% & more",
        where={"one": value, "some": {"in": [value, "x"]}, "day": {">": "2", "<": "3"}},
        since=datetime(2026, 3, 1, 9, 30, tzinfo=timezone(timedelta(hours=2))),
    )
    assert repr(CaseFilter.from_query(given.to_query())) == repr(given)


def test_a_time_without_a_zone_is_read_as_utc():
    read = CaseFilter.from_query([("until", "2026-03-01")])
    assert read.until == datetime(2026, 3, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ([("serach", "a")], "The filters are status, definition, .* since and until"),
        ([("status", "open")], "The statuses are RUNNING, "),
        ([("search", "a"), ("search", "b")], "given twice"),
        ([("search", " ")], "not empty"),
        ([("search", "a " * 51)], "up to 50 words"),
        ([("attention", "maybe")], "true or false"),
        ([("since", "01/02/2026")], "such as 2026-03-01"),
        *(([("where", each)], "one of =, >, >=, < or <=") for each in ("a", "a=", "a!=1", "a=>1")),
        *(([("where", f"a>{each}")], "as in 1200.5") for each in ("1,200", "1,5", ".5", "+3")),
        ([("where", "a>1"), ("where", "a>2")], "by > twice"),
        ([("where", "a=[null]")], "Give text, a number or a boolean"),
    ],
)
def test_a_bad_query_is_told_what_is_allowed(query, message):
    with pytest.raises(InvalidInput, match=message):
        CaseFilter.from_query(query)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"where": "a=1"}, "maps up to 32 fields"),
        ({"where": {"a": {"!=": 1}}}, "The operators are >, >=, < and <=, and either ="),
        ({"where": {"a": {}}}, "The operators are"),
        ({"where": {"a": [1]}}, 'several as {"in"'),
        ({"where": {"a": float("nan")}}, "Give text, a number or a boolean"),
        ({"where": {"a": {"in": "abc"}}}, "takes a list"),
        ({"where": {"a": {">": 1, "<": "z"}}}, "all numbers or all text"),
        ({"since": datetime.fromisoformat("2026-03-01")}, "with a time zone"),
        ({"where": {name: {"in": [*range(501)]} for name in "ab"}}, "1,000 values in all"),
        ({"attention": "yes"}, "True or False"),
    ],
)
def test_a_bad_filter_is_told_what_is_allowed(given, message):
    with pytest.raises(InvalidInput, match=message):
        CaseFilter(**given)


def test_a_flood_of_conditions_is_refused_without_reading_the_rest():
    with pytest.raises(InvalidInput, match="up to 32 fields, and 1,000 values in all"):
        where(*["a=x"] * 2000, "no condition")


def test_values_are_counted_before_any_is_looked_at():
    with pytest.raises(InvalidInput, match='the field "b" brings it to 1,001'):
        CaseFilter(where={"a": 1, "b": {"in": [object()] * 1000}})


def test_a_where_with_all_that_it_may_have_is_read():
    bounds = [f"f{n}{operator}1" for n in range(32) for operator in (">", ">=", "<", "<=")]
    assert len(where(*bounds, *[f"f0=x{n}" for n in range(1000)])["f0"]["in"]) == 1000
