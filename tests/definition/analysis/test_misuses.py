"""Warnings from what is known of answers and schemas."""

from typing import Literal

import pytest
from pydantic import BaseModel, ConfigDict

from casehub import DefinitionError
from tests.definitions import case_with, sub_case, task, work


class Line(BaseModel):
    model_config = ConfigDict(extra="forbid")
    kind: Literal["goods", "service"]


class Start(BaseModel):
    customer: str
    lines: list[Line]
    coupon: str | None = None


OUTCOMES = ["APPROVED", "REJECTED"]
CLOSED = {"type": "object", "properties": {"note": {}}, "additionalProperties": False}
BINDINGS = (
    work("risk"),
    work("pay", ".risk != null and .pay == null", gate={"title": "Pay?"}),
    task("review", outcomes=OUTCOMES),
    task("audit", outcomes=OUTCOMES, form=CLOSED),
    task("vote", forEach="[1, 2]", outcomes=OUTCOMES),
    task("verdict", outcomes=OUTCOMES, outputMapping="{verdict: .outcome}"),
)
SIGNALS = [{"path": "screening", "schema": {"enum": ["clear", "hit"]}}]


def warnings(*bindings, **keys):
    keys = {"input": Start.model_json_schema(), "signals": SIGNALS, **keys}
    return case_with(*BINDINGS, *bindings, **keys).warnings


def codes(when):
    return [each.code for each in warnings(task("last", f".last == null and ({when})"))]


def test_a_slip_in_a_field_of_an_answer_is_named():
    [warning] = warnings(task("last", excludeUsers=".review.completedby"))
    assert (warning.code, warning.message) == (
        "near-miss",
        'binding "last", humanTask.excludeUsers reads .review.completedby, which nothing writes. '
        "Did you mean .review.completedBy?",
    )


def test_an_outcome_that_no_answer_has_is_named():
    [warning] = warnings(task("last", 'any(.vote[]?; .outcome == "APROVED")'))
    assert warning.message == (
        'binding "last", when compares .vote[].outcome with "APROVED", which it never is. '
        'Did you mean "APPROVED"?'
    )


@pytest.mark.parametrize(
    ("when", "code"),
    [
        (".review.completed_by", "near-miss"),
        ("[.vote[]?.completedby] == []", "near-miss"),
        (".custommer", "near-miss"),
        (".audit.comment", "unknown-field"),
        (".lines[0].price", "unknown-field"),
        (".system.actionGateApproved.pay.completedBy", "unknown-field"),
        ('.review.outcome == "APROVED"', "unknown-value"),
        ('"approved" == .verdict', "unknown-value"),
        ('.review.outcome | IN("APPROVED", "DENIED")', "unknown-value"),
        ('.lines | map(.kind) | any(. == "good")', "unknown-value"),
        (".screening == true", "unknown-value"),
        ("null | keys", "null-input"),
        (".risk | keys", "null-input"),
        (".vote | to_entries", "null-input"),
        ("[.risk.flags[]]", "null-input"),
        (".risk.score * 2", "null-input"),
        ('.coupon | test("^A")', "null-input"),
        (".screening | ascii_downcase", "null-input"),
    ],
)
def test_a_use_at_odds_with_what_is_known_is_a_warning(when, code):
    assert codes(when) == [code]


@pytest.mark.parametrize(
    "when",
    [
        ".review.comment and .audit.note and .risk.anything",
        '.review.outcome == "REJECTED" or .verdict == null or .review.note == "APROVED"',
        '(.review.outcome // "PENDING") == "PENDING"',
        ".risk != null and (.risk | keys)",
        ".pay != null and (.risk | keys)",
        "if .coupon then .coupon | ascii_downcase else true end",
        ".risk // {} | keys",
        ".risk | values | keys",
        "try (.risk | keys)",
        "(.risk | length) > 0 and ([.vote[]?] | length) > 0",
        '(.customer | test("^c")) and (.lines | map(.kind))',
    ],
)
def test_a_sound_use_is_no_warning(when):
    assert codes(when) == []


def test_a_guard_speaks_for_its_bindings_other_expressions():
    sound = work("sound", ".risk != null and .sound == null", input=".risk | keys")
    [warning] = warnings(sound, work("hasty", input=".risk | keys"))
    assert (warning.code, "hasty" in warning.message) == ("null-input", True)


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        ('"ref:" + null', ["null-subject"]),
        ('"ref:" + .risk.reference', ["null-subject"]),
        ('"coupon:\\(.coupon)"', ["null-subject"]),
        ('"ref:" + .reference', ["null-subject"]),
        ('"customer:" + .customer', []),
        ('select(.coupon != null) | "coupon:" + .coupon', []),
        (".coupon", []),
    ],
)
def test_a_subject_that_joins_text_to_null_is_a_warning(subject, expected):
    assert [each.code for each in warnings(subjects=[subject])] == expected


def test_without_a_schema_the_input_may_hold_anything():
    definition = case_with(task("ask", ".order | keys"), subjects=['"c:" + .order.customer'])
    assert definition.warnings == ()


@pytest.mark.parametrize(
    ("keys", "bindings", "message"),
    [
        ({"input": {"type": "string"}}, [], "always an object"),
        ({"input": {"order": {"type": "object"}}}, [], "its fields go under properties"),
        ({"input": {"$ref": "#/$defs/gone"}}, [], "points to nothing"),
        ({"signals": [{"path": "a", "schema": {"type": "text"}}]}, [], "not valid JSON Schema"),
        ({}, [task("review"), task("b", notBy="reveiw")], 'Did you mean "review"'),
        ({}, [sub_case("a", "child"), task("b", notBy="a")], "is a sub-case"),
    ],
)
def test_a_new_key_that_cannot_be_used_is_a_warning_or_if_strict_an_error(keys, bindings, message):
    [warning] = case_with(*bindings, **keys).warnings
    assert (warning.code, message in warning.message) == ("unusable-key", True)
    with pytest.raises(DefinitionError, match=message):
        case_with(*bindings, strict=True, **keys)
