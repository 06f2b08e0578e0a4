import pytest

from casehub.definition.stored import dump, restore
from tests.definition.writing import define, one_binding, problems

CONTEXT = {"working": {"payment": {"id": "p1", "amount": 7}}}
LISTED = """
label: "Payment #{payment.id}"
fields: {amount: .payment.amount}
"""


def test_a_label_and_fields_are_compiled_and_stored():
    loaded = define("", LISTED)
    stored = restore(dump(loaded), hash=loaded.hash, file=loaded.file, source=loaded.source)

    text, inserted = stored.label
    assert (text, inserted.value(CONTEXT)) == ("Payment ", "p1")
    assert {name: each.value(CONTEXT) for name, each in stored.fields.items()} == {"amount": 7}
    assert loaded.warnings == ()


@pytest.mark.parametrize(
    ("top", "cause"),
    [
        ("label: [a]", "label must be text, not a list"),
        ("label: 'Payment #{'", "an insertion is a path in braces"),
        ("label: Payment #{id}", "Put the text in quotes"),
        ("fields: [a]", "fields must be a map, not a list"),
        ("fields: {a: '.a |'}", "fields.a: "),
        ("fields: {'a>b': .a}", '"a>b" cannot be written in a filter'),
        ("fields: {" + ", ".join(f"f{n}: .a" for n in range(33)) + "}", "32 are allowed"),
    ],
)
def test_an_unusable_label_or_fields_is_an_error_only_in_a_strict_file(top, cause):
    lenient = define("", top)
    [warning] = lenient.warnings
    [error] = problems("strict: true", top)

    assert (lenient.label, lenient.fields, warning.code) == ((), {}, "unusable-key")
    assert cause in warning.message
    assert cause in error


def test_a_label_that_yaml_takes_for_a_comment_is_not_lost_in_silence():
    [warning] = define("", "label: #{payment.id}").warnings

    assert "Put the text in quotes" in warning.message


def test_a_field_that_shows_a_status_does_not_handle_it():
    keys = "capability: work, when: .risk == null, outcomePolicy: {onFailure: REROUTE}"
    spec = one_binding(keys, "outputProjection: '{risk: .}'")

    warnings = define(spec, "fields: {state: .risk.status}").warnings

    assert [each.code for each in warnings] == ["unhandled-exhaustion"]
