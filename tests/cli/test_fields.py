import pytest

from casehub.cli.fields import fields_to_ask, prompt_for, read_answer


@pytest.mark.parametrize(
    ("schema", "typed", "value"),
    [
        ({"type": "string"}, "007", "007"),
        ({"type": ["integer", "null"]}, "7", 7),
        ({"type": "boolean"}, "Y", True),
        ({"enum": [1, "two"]}, "1", 1),
        ({"type": "array", "items": {"type": "string"}}, "a, b", ["a", "b"]),
        ({"type": "object"}, '{"a": 1}', {"a": 1}),
        ({"$ref": "#/$defs/code"}, "12", "12"),
        ({"type": "number", "default": 3}, "", 3),
    ],
)
def test_what_is_typed_is_read_by_the_type_of_its_field(schema, typed, value):
    [field] = fields_to_ask({"properties": {"a": schema}, "$defs": {"code": {"type": "string"}}})
    assert read_answer(field, typed) == {"a": value}


def test_a_prompt_says_what_is_wanted():
    properties = {"sum": {"type": "number", "title": "Amount"}, "how": {"enum": ["cash", "card"]}}
    fields = fields_to_ask({"properties": properties, "required": ["sum"]})
    assert [prompt_for(each) for each in fields] == [
        "Amount (number)",
        "how (cash / card; optional)",
    ]


def test_a_form_with_branches_is_not_split_into_fields():
    assert fields_to_ask({"properties": {"a": {}}, "oneOf": [{"required": ["b"]}]}) == []
