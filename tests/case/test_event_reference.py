"""docs/reference/events.md has every type of event, with all its data."""

import ast
import inspect
import re
from pathlib import Path

from casehub.case.model import facts
from casehub.case.model.event_times import with_times

PAGE = (Path(__file__).parents[2] / "docs/reference/events.md").read_text(encoding="utf-8")
ROWS = dict(re.findall(r"^\| `(\w+)` \|[^|]*\|(.*)\|$", PAGE, re.MULTILINE))
RECORDS = {
    name: each
    for name, each in inspect.getmembers(facts, inspect.isclass)
    if issubclass(each, facts.Record) and each not in (facts.Record, facts.Fact)
}
NEVER_SHOWN = {"raw", "raw_at"}


def times_of(record):
    """From its source, since `Instant` is only another name for `int`."""
    [definition] = ast.parse(inspect.getsource(record)).body
    fields = [each for each in definition.body if isinstance(each, ast.AnnAssign)]
    return {each.target.id for each in fields if "Instant" in ast.unparse(each.annotation)}


def test_every_type_has_a_row_and_no_other_has():
    assert sorted(ROWS) == sorted(RECORDS)


def test_every_key_is_in_its_row():
    undocumented = [
        (name, key)
        for name, record in RECORDS.items()
        for key in set(record.__struct_fields__) - NEVER_SHOWN
        if f"`{key}`" not in ROWS[name]
    ]
    assert undocumented == []


def test_the_times_and_nothing_else_are_marked_and_spelt_out():
    samples = {"offer": None, "completions": [["worker", "capability", 1]]}
    for name, record in RECORDS.items():
        data = {key: samples.get(key, 1) for key in record.__struct_fields__}
        spelt = {key for key, value in with_times(data, str).items() if value != data[key]}
        marked = set(re.findall(r"`(\w+)` \*\(time\)\*", ROWS[name]))
        assert (name, marked, spelt) == (name, times_of(record), times_of(record))
