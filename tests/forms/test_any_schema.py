"""Schemas that nobody would write, filled in at random. A page shows whatever a definition has."""

from random import Random

import pytest

from casehub.definition.forms import schema_problems
from casehub.forms import Control, fill

VALUES = [None, True, 0, 7.125, "", "a", "2026-01-31T09:00:00Z", [], [1, {}], {}, {"a": [None]}]
TEXTS = ["", " ", "a", '""', "7.190", "-1e999", "9" * 399, "0001-01-01T00:00", "UTC", "P1D", "\0"]
TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"]


def schema_of(random, depth=0):
    def inner():
        return schema_of(random, depth + 1) if random.random() < 0.9 else random.random() < 0.5

    def some(make):
        return [make() for _ in range(random.randint(1, 3))]

    plain = {
        "type": lambda: random.choice([*TYPES, random.sample(TYPES, 2)]),
        "format": lambda: random.choice(["date", "date-time", "time", "duration", "uuid", "other"]),
        "enum": lambda: random.sample(VALUES, 3),
        "required": lambda: random.sample("abc", 2),
        "pattern": lambda: random.choice(["^a*$", r"(\d)\1", "[^a]|$"]),
        "dependentRequired": lambda: {"a": ["c"]},
        "$ref": lambda: "#/$defs/shared",
        **dict.fromkeys(("const", "default"), lambda: random.choice(VALUES)),
        **dict.fromkeys(("minItems", "maxItems", "maxProperties", "multipleOf"), lambda: 2.0),
    }
    holding = {
        "properties": lambda: {key: inner() for key in "ab"},
        "patternProperties": lambda: {"^a": inner()},
        **dict.fromkeys(("items", "additionalProperties", "propertyNames", "not"), inner),
        **dict.fromkeys(("if", "then", "else"), inner),
        **dict.fromkeys(("anyOf", "oneOf", "allOf", "prefixItems"), lambda: some(inner)),
    }
    keywords = plain | holding if depth < 3 else plain
    return {word: keywords[word]() for word in random.sample(list(keywords), random.randint(0, 3))}


@pytest.mark.parametrize("seed", range(60))
def test_any_schema_gives_a_form_whose_controls_hold_what_was_typed(seed):
    random, typed = Random(seed), {}
    members = {key: schema_of(random) for key in "abc"}
    schema = {"properties": members, "$defs": {"shared": {"properties": {"a": {"$ref": "#"}}}}}
    assert list(schema_problems(schema)) == []
    for _ in range(12):
        _, field = random.choice(list(fill(schema, typed).walk()))
        if isinstance(field, Control):
            typed[field.name] = random.choice([each.text for each in field.options] or TEXTS)
        elif edits := [each for each in (*field.edits, field.removal) if each]:
            edit = random.choice(edits)
            typed[edit.name] = edit.text

    controls = fill(schema, typed).controls

    assert len({each.name for each in controls}) == len(controls)
    for each in controls:
        assert each.kind == "choice" or typed.get(each.name, each.text) == each.text
