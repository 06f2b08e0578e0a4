import json

import pytest

from casehub.budget.meter import METER, STEPS
from casehub.definition.forms import check_form, form_for
from casehub.definition.stored import restore_format_1
from casehub.errors import InvalidInput
from tests.definition.writing import binding, one_binding, problems, source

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


def doubling(depth):
    refer = [{"$ref": f"#/$defs/d{number}"} for number in range(depth + 1)]
    steps = {f"d{number}": {"allOf": [refer[number + 1]] * 2} for number in range(depth)}
    return {"$defs": {**steps, f"d{depth}": {"type": "object"}}, **refer[0]}


def test_every_amount_of_whole_cents_is_a_multiple_of_a_cent():
    for cents in [*range(1900, 2000), -7, 0, 123456789012345]:
        check_form({"multipleOf": 0.01}, None, cents / 100)
    check_form({"multipleOf": 0.5}, None, 10**400)


@pytest.mark.parametrize(("unit", "amount"), [(0.01, 19.995), (0.1, 0.1 + 0.2), (3, 1e22)])
def test_what_is_no_multiple_as_a_decimal_is_refused(unit, amount):
    assert "must be a multiple of" in refusal({"multipleOf": unit}, None, amount)


def test_a_subschema_that_names_its_dialect_is_checked_like_any_other():
    dialect = "http://json-schema.org/draft-07/schema#"
    form = {"$schema": dialect, "multipleOf": 0.01, "items": {"$ref": "#"}}
    check_form(form, None, [19.99])


def test_unique_items_take_steps_in_line_with_their_number():
    steps = []
    for count in (1000, 10_000):
        check_form({"type": "array", "uniqueItems": True}, None, [{"a": n} for n in range(count)])
        steps.append(STEPS - METER.left)
    assert steps[0] < steps[1] < 15 * steps[0]


def test_unique_items_are_told_apart_as_json_does():
    form = {"type": "array", "uniqueItems": True}
    check_form(form, None, [1, True, "1", [1], [True], {"a": 0}, {"a": False}, None])
    assert "non-unique" in refusal(form, None, [{"a": 1, "b": 2}, 3, {"b": 2.0, "a": 1}])


RUNAWAY, BAIT = "^(a+)+$", "a" * 50 + "!"


@pytest.mark.parametrize(
    ("form", "data"),
    [
        ({"pattern": RUNAWAY}, BAIT),
        ({"patternProperties": {RUNAWAY: {}}}, {BAIT: 1}),
        ({"additionalProperties": False, "patternProperties": {RUNAWAY: {}}}, {BAIT: 1}),
        (
            {"unevaluatedProperties": False, "allOf": [{"patternProperties": {RUNAWAY: {}}}]},
            {BAIT: 1},
        ),
        ({"allOf": [{"items": {"$ref": "#"}}] * 2}, json.loads("[" * 40 + "]" * 40)),
        ({"items": {"type": "integer"}}, [0] * 1_000_000),
        ({"items": True, "unevaluatedItems": False}, [0] * 100_000),
    ],
    ids=["pattern", "keys", "other keys", "unevaluated keys", "deep", "wide", "unevaluated items"],
)
def test_data_that_takes_more_than_the_budget_to_check_is_refused(form, data):
    assert "more than the budget of 2,000,000 steps" in refusal(form, None, data)


def test_faults_that_were_found_before_the_budget_ran_out_are_named():
    message = refusal({"items": {"type": "string"}}, None, [0] * 100_000)
    assert "[0] must be text" in message
    assert message.endswith("and perhaps more.")


def test_a_form_whose_references_double_is_refused_unless_it_is_stored():
    spec = one_binding(task(json.dumps(doubling(40))))
    [problem] = problems(spec)
    assert "even an empty answer takes more than the budget" in problem
    assert "b" in restore_format_1(hash="h", file="case.yaml", source=source(spec)).bindings
