import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from casehub.definition import json_schema
from casehub.definition.datafile import read_inputs
from casehub.definition.syntax.keys import DEFINITION
from casehub.definition.syntax.shapes import Record
from casehub.limits import DEFAULT_LIMITS
from tests.definition.writing import FILES

MANUAL = Path(__file__).parents[3] / "docs/reference/definitions.md"
EDITOR = Draft202012Validator(json_schema())


def keys_in(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
        schema = list(schema.values())
    for inner in schema if isinstance(schema, list) else ():
        yield from keys_in(inner)


def later_keys_in(record):
    for name, key in record.keys.items():
        if key.later:
            yield name
        elif isinstance(inner := getattr(key.shape, "element", key.shape), Record):
            yield from later_keys_in(inner)


def test_the_schema_is_valid_json_schema():
    Draft202012Validator.check_schema(json.loads(json.dumps(json_schema())))


@pytest.mark.parametrize("name", ["fraud_check.yaml", "every_key.yaml"])
def test_an_editor_accepts_what_loads(name):
    [(_, data)] = read_inputs(FILES / name, DEFAULT_LIMITS)

    assert [error.message for error in EDITOR.iter_errors(data)] == []


@pytest.mark.parametrize(
    "spec",
    [
        {"bindings": [{"name": "b"}]},
        {"bindings": [{"name": "b", "capability": "c", "once": "maybe"}]},
        {"goals": [{"name": "g"}]},
        {"limits": {"maxFirings": 0}},
    ],
)
def test_an_editor_marks_what_does_not(spec):
    assert not EDITOR.is_valid({"name": "test", "spec": spec})


def test_the_manual_names_every_key():
    manual = MANUAL.read_text("utf-8")

    assert {key for key in keys_in(json_schema()) if f"`{key}`" not in manual} == set()


def test_the_manual_lists_the_newer_keys():
    listed = re.search(r"The newer keys are (.*?) itself", MANUAL.read_text("utf-8"), re.DOTALL)[1]

    assert set(re.findall(r"(\w+)`", listed)) == set(later_keys_in(DEFINITION))
