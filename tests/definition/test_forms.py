import pytest

from casehub.definition.forms import check_form, form_for
from casehub.errors import InvalidInput
from tests.definition.writing import binding, one_binding, problems

FORM = {
    "type": "object",
    "required": ["amount", "reason"],
    "additionalProperties": False,
    "properties": {
        "amount": {"type": "number", "minimum": 0},
        "reason": {"enum": ["fire", "flood"]},
        "days": {"type": "array", "items": {"format": "date"}},
    },
}


def refusal(form, outcome, data):
    with pytest.raises(InvalidInput) as error:
        check_form(form, outcome, data)
    return str(error.value)


def task(form):
    return f"humanTask: {{outcomes: [APPROVED, REJECTED], form: {form}}}"


@pytest.mark.parametrize("schema", [FORM, {}, {"properties": {"APPROVED": {}}}])
def test_one_schema_applies_to_every_outcome(schema):
    assert form_for(schema, "APPROVED") == form_for(schema, None) == schema


def test_a_map_gives_each_outcome_its_schema():
    assert form_for({"APPROVED": FORM}, "APPROVED") == FORM
    assert form_for({"APPROVED": FORM}, "REJECTED") is None
    assert form_for(None, "APPROVED") is None


def test_only_data_that_misses_its_own_form_is_refused():
    check_form({"APPROVED": FORM}, "APPROVED", {"amount": 1, "reason": "fire"})
    check_form({"APPROVED": FORM}, "REJECTED", {"amount": "any"})

    assert refusal({"APPROVED": FORM}, "APPROVED", None) == (
        "The data does not fit the form for APPROVED: amount is missing (a number); "
        'reason is missing ("fire" or "flood").'
    )


def test_each_field_is_named_with_what_is_allowed():
    assert refusal(FORM, None, {"amount": -1, "reason": "x", "days": ["soon"], "nite": 1}) == (
        "The data does not fit the form: nite is not a field (the fields are amount, reason and "
        'days); amount must be at least 0, and is -1; reason must be "fire" or "flood", not "x"; '
        'days[0] must have the format "date", and is "soon".'
    )


def test_a_reference_inside_the_form_is_followed():
    form = "{properties: {n: {$ref: '#/$defs/n'}}, $defs: {n: {type: integer}}}"

    assert "n must be a whole number" in refusal(binding(task(form)).action.form, None, {"n": "1"})


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("{type: objct}", 'not valid JSON Schema: type must be "array", "boolean"'),
        ("{APPROVED: {required: a}}", "under APPROVED, this is not valid JSON Schema: required"),
        ("{APROVED: {}}", 'Did you mean "APPROVED"?'),
        ("{properties: {a: {pattern: (}}}", "properties.a.pattern"),
        ("{properties: {a: {$ref: other.json}}}", "nothing is ever fetched"),
        ("{properties: {a: {$ref: '#/x-a'}}, x-a: {$ref: other.json}}", "nothing is ever fetched"),
        ("{properties: {a: {$ref: '#/$defs/gone'}}}", "points to nothing"),
        ("{$ref: '#'}", "refers to itself without end"),
        ("{$schema: []}", "not valid JSON Schema"),
    ],
)
def test_a_form_that_cannot_be_used_is_refused_at_load(form, message):
    [problem] = problems(one_binding(task(form)))

    assert problem.startswith('case.yaml:4: binding "b", humanTask.form: ')
    assert message in problem
