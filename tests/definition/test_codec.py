from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from datetime import timedelta

import pytest

from casehub.definition import Definition, parse_definition
from casehub.definition.codec import UnknownData, from_data, to_data
from casehub.expr import Expression
from casehub.values import copy
from tests.releases.story import HERE


def laid_open(value):
    """All that a value holds, with its types, found without the codec."""
    if is_dataclass(value):
        return type(value), [laid_open(getattr(value, each.name)) for each in fields(value)]
    if isinstance(value, Expression):
        return value.source, value.label, value.panels, value.variables, sorted(value.reads)
    if isinstance(value, Mapping):
        return [(key, laid_open(member)) for key, member in value.items()]
    if isinstance(value, tuple | list):
        return type(value), [laid_open(element) for element in value]
    return type(value), value


@pytest.mark.parametrize("path", sorted((HERE / "sources").iterdir()), ids=lambda path: path.name)
def test_a_definition_comes_back_whole(path):
    usable = path.read_text("utf-8").replace("see the wiki", "{type: object}")
    usable = usable.replace("labels: [billing]", "label: 'Note #{note.id}'")
    definition = parse_definition(usable.replace("undo: by hand", "undo: file"))

    again = from_data(copy(to_data(definition)), Definition)

    assert laid_open(again) == laid_open(definition)


@dataclass
class Step:
    wait: int | timedelta
    tags: tuple[str, ...] = ("new",)


def test_data_from_before_a_field_was_added_or_widened_still_loads():
    assert from_data({"$type": "Step", "wait": 3}, Step) == Step(3, ("new",))


@pytest.mark.parametrize(
    ("data", "named"),
    [
        ({"wait": 3, "undo": None}, "Step.undo"),
        ({"wait": "soon"}, "soon"),
        ({"wait": True}, "true"),
    ],
)
def test_data_that_the_model_has_no_place_for_is_refused(data, named):
    with pytest.raises(UnknownData, match=named):
        from_data({"$type": "Step", **data}, Step)


def test_a_value_with_no_stored_form_is_refused_before_it_is_stored():
    with pytest.raises(TypeError, match="frozenset"):
        to_data(Step(3, frozenset()))
