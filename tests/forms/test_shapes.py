"""What an ordinary JSON Schema describes beyond Pydantic's ways, and what becomes of typed text."""

import pytest

from casehub import InvalidInput
from casehub.forms import Group, fill

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


class Person:
    def __init__(self, schema):
        self.schema, self.typed = schema, {}

    @property
    def form(self):
        return fill(self.schema, self.typed)

    @property
    def sees(self):
        return [trail for trail, each in self.form.walk() if not isinstance(each, Group)]

    @property
    def is_told(self):
        return {trail: each.problem for trail, each in self.form.problems}

    def writes(self, trail, text):
        control = [each for at, each in self.form.walk() if at == trail][-1]
        chosen = (each.text for each in control.options if each.label == text)
        self.typed[control.name] = next(chosen, text)

    def presses(self, label):
        fields = [each for _, each in self.form.walk()]
        edits = [edit for each in fields for edit in (each.removal, *getattr(each, "edits", ()))]
        [edit] = [each for each in edits if each and each.label == label]
        self.typed[edit.name] = edit.text


def having(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


@pytest.mark.parametrize(
    ("reference", "home"),
    [
        ({"$ref": "#/$defs/a~1b"}, {"$defs": {"a/b": NUMBER}}),
        ({"$ref": "#/definitions/a%20b"}, {"definitions": {"a b": NUMBER}}),
        ({"allOf": [{"$ref": "#/definitions/a"}]}, {"definitions": {"a": NUMBER}}),
        ({"$ref": "#money"}, {"$defs": {"a": {"$anchor": "money", **NUMBER}}}),
    ],
)
def test_a_reference_is_followed_however_it_is_spelled(reference, home):
    person = Person({**having(sum=reference), **home})
    person.writes("Sum", "12")
    assert person.form.value == {"sum": 12}


def test_two_fields_of_one_model_are_labelled_by_their_own_keys():
    address = {"$ref": "#/$defs/Address"}
    shared = {"$defs": {"Address": {**having(city=TEXT), "title": "Address"}}}
    person = Person({**having("home", "work", home=address, work=address), **shared})
    assert person.sees == ["Home › City", "Work › City"]


def test_a_form_that_holds_itself_goes_as_deep_as_it_is_opened():
    person = Person(having(name=TEXT, boss={"$ref": "#"}))
    person.presses("Add boss")
    person.writes("Boss › Name", "Bo")
    assert person.form.value == {"boss": {"name": "Bo"}}


def test_a_schema_that_doubles_without_end_still_gives_a_form():
    form = fill(having("a", "b", a={"$ref": "#"}, b={"$ref": "#"}), {})
    assert {each.problem for _, each in form.problems} == {"Add this."}


def test_a_default_that_brings_itself_in_again_still_gives_a_form():
    form = fill(having(parts={"items": {"$ref": "#"}, "default": [{}, {}]}), {})
    assert form.problems == []


def test_more_rows_than_a_form_can_have_are_refused():
    schema = having(a={"type": "array", "items": TEXT})
    [adding] = fill(schema, {}).root.fields[0].edits
    with pytest.raises(InvalidInput, match="10,000 fields"):
        fill(schema, {adding.name: "10001"})


def test_rows_of_a_long_choice_are_refused_before_there_are_millions_of_options():
    schema = having(a={"type": "array", "items": {"enum": list(map(str, range(1000)))}})
    [adding] = fill(schema, {}).root.fields[0].edits
    with pytest.raises(InvalidInput, match="100,000 options"):
        fill(schema, {adding.name: "9000"})


def test_a_condition_brings_in_its_fields_and_their_text_outlasts_it():
    person = Person(
        {
            **having("how", how={"enum": ["bank", "cash"]}),
            "if": {"properties": {"how": {"const": "bank"}}},
            "then": having("iban", iban=TEXT),
            "else": having(till=NUMBER),
        }
    )
    assert person.sees == ["How"]
    person.writes("How", "bank")
    assert person.is_told == {"Iban": "Fill this in."}
    person.writes("Iban", "NL91")
    person.writes("How", "cash")
    assert (person.sees, person.form.value) == (["How", "Till"], {"how": "cash"})
    person.writes("How", "bank")
    assert person.form.value == {"how": "bank", "iban": "NL91"}


def test_a_condition_may_rest_on_a_field_that_a_later_one_brings_in():
    conditions = [
        {"if": {"required": ["b"]}, "then": having(c=TEXT)},
        {"if": {"required": ["a"]}, "then": having(b=TEXT)},
    ]
    person = Person({**having(a=TEXT), "allOf": conditions})
    person.writes("A", "1")
    person.writes("B", "2")
    assert person.sees == ["A", "B", "C"]


def test_one_field_can_make_another_required():
    person = Person({**having(card=TEXT, code=TEXT), "dependentRequired": {"card": ["code"]}})
    assert person.is_told == {}
    person.writes("Card", "4111")
    assert person.is_told == {"Code": "Fill this in."}


def test_branches_that_only_require_fields_need_no_choosing():
    forks = [{"required": ["email"]}, {"required": ["phone"]}]
    person = Person({**having(email=TEXT, phone=TEXT), "oneOf": forks})
    assert person.is_told == {"": "Fill in Email or Phone, and only one of them."}
    person.writes("Phone", "0612")
    assert (person.is_told, person.form.value) == ({}, {"phone": "0612"})


def test_a_variant_gets_its_tag_and_keeps_the_text_that_it_shares_with_another():
    cat = having("kind", kind={"const": "cat"}, name=TEXT)
    dog = having("kind", kind={"const": "dog"}, name=TEXT, weight=NUMBER)
    person = Person(having("pet", pet={"oneOf": [cat, dog]}))
    person.writes("Pet › Kind", "cat")
    person.writes("Pet › Name", "Tom")
    person.writes("Pet › Kind", "dog")
    assert person.form.value == {"pet": {"kind": "dog", "name": "Tom"}}


def test_a_removed_row_can_be_brought_back_in_its_place():
    person = Person(having(tags={"type": "array", "items": TEXT}))
    for number, tag in enumerate("abc", 1):
        person.presses("Add item")
        person.writes(f"Tags › Item {number}", tag)
    person.presses("Remove item 1")
    assert person.form.value == {"tags": ["b", "c"]}
    person.presses("Bring back what was removed")
    assert person.form.value == {"tags": ["a", "b", "c"]}


def test_a_list_begins_with_the_rows_that_it_needs_and_offers_no_more_than_it_may_have():
    rows = {"type": "array", "items": NUMBER, "minItems": 2, "maxItems": 2, "uniqueItems": True}
    person = Person(having("pair", pair=rows))
    person.writes("Pair › Item 1", "1")
    person.writes("Pair › Item 2", "1")
    assert person.form.root.fields[0].edits == []
    assert person.is_told == {"Pair": "Two of these are the same."}


def test_a_tuple_in_the_older_spelling_has_a_field_for_each_part():
    draft = {"$schema": "http://json-schema.org/draft-07/schema#"}
    person = Person({**having("at", at={"type": "array", "items": [TEXT, NUMBER]}), **draft})
    person.writes("At › Part 2", "2")
    assert person.is_told == {"At › Part 1": "Fill this in, since a later part is."}
    person.writes("At › Part 1", "1")
    assert person.form.value == {"at": ["1", 2]}


def test_a_map_takes_its_values_by_the_pattern_of_their_keys_and_no_key_twice():
    person = Person({"patternProperties": {"^n_": NUMBER}, "additionalProperties": False})
    for number, key in enumerate(["n_a", "n_a", "other"], 1):
        person.presses("Add entry")
        person.writes(f"Entry {number} › Name", key)
        person.writes(f"Entry {number} › Value", "1")
    assert person.is_told == {
        "Entry 2 › Name": "This name is already used.",
        "Entry 3 › Name": "Write it like n_.",
    }
    assert person.form.value["n_a"] == 1


def test_where_anything_is_allowed_a_person_says_what_kind_of_value_it_is():
    person = Person({"type": "object"})
    person.presses("Add entry")
    person.writes("Entry 1 › Name", "sizes")
    person.writes("Entry 1 › Value › Kind", "List")
    person.presses("Add item")
    person.writes("Entry 1 › Value › Item 1 › Kind", "Number")
    person.writes("Entry 1 › Value › Item 1", "3")
    assert person.form.value == {"sizes": [3]}


def test_what_is_optional_and_blank_is_left_out():
    optional = {
        "a": TEXT,
        "b": {"type": ["number", "null"]},
        "c": having("d"),
        "e": {"items": TEXT},
    }
    form = fill(having(**optional), {})
    assert (form.value, form.problems) == ({}, [])
