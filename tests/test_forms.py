import pytest

from casehub import InvalidInput
from casehub.definition.forms import check_form
from casehub.forms import form_of


def test_members_are_those_described_and_then_those_only_required():
    form = form_of({"properties": {"sum": {"type": ["number", "null"]}}, "required": ["why"]})
    found = [(each.key, each.type, each.required) for each in form.members]
    assert found == [("sum", "number", False), ("why", "", True)]


@pytest.mark.parametrize("home", ["$defs", "definitions"])
def test_references_are_followed_and_a_fields_own_words_win(home):
    shared = {"a/b": {"$ref": f"#/{home}/money"}, "money": {"type": "number", "title": "Money"}}
    schema = {"properties": {"sum": {"$ref": f"#/{home}/a~1b", "title": "Sum"}}, home: shared}
    [field] = form_of(schema).members
    assert (field.type, field.title) == ("number", "Sum")


def test_a_form_that_holds_itself_can_be_walked_to_any_depth():
    part = {"properties": {"parts": {"type": "array", "items": {"$ref": "#/$defs/part"}}}}
    field = form_of({"$ref": "#/$defs/part", "$defs": {"part": part}})
    for _ in range(50):
        [parts] = field.members
        field = parts.element
    assert parts.type == "array"


@pytest.mark.parametrize(("wanted", "beyond"), [("a", False), ("b", True)])
def test_a_branch_may_ask_for_a_key_that_has_no_field(wanted, beyond):
    form = form_of({"properties": {"a": {}}, "oneOf": [{"required": [wanted]}]})
    assert (form.has_branches, form.asks_beyond_members) == (True, beyond)


def test_one_answer_is_checked_without_the_others():
    schema = {"properties": {"a": {"type": "number"}}, "required": ["a", "b"]}
    alone = form_of(schema).members[0].schema_alone()
    check_form(alone, None, {"a": 1})
    with pytest.raises(InvalidInput, match="a number"):
        check_form(alone, None, {"a": "one"})
