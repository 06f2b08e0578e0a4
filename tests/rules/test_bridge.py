from dataclasses import dataclass, make_dataclass

import pytest

from casehub.errors import InvalidInput
from casehub.rules import RuleError, WorkingMemoryBridge


@dataclass
class Line:
    product: str
    quantity: int = 1


def facts(source, panels, fact_type=Line):
    bridge = WorkingMemoryBridge({fact_type: source}, conclusions=[fact_type])
    return bridge.facts({"working": {}} | panels)[fact_type.__name__]


def one_field(kind, value):
    fact_type = make_dataclass("Thing", [("value", kind)])
    [fact] = facts(".thing", {"working": {"thing": {"value": value}}}, fact_type)
    return fact["value"]


@pytest.mark.parametrize(
    ("value", "products"),
    [(None, []), ([], []), ({"product": "a"}, ["a"]), ([{"product": "a"}] * 2, ["a", "a"])],
)
def test_an_expression_gives_no_fact_one_or_several(value, products):
    assert [f["product"] for f in facts(".lines", {"working": {"lines": value}})] == products


def test_a_fact_has_the_fields_of_its_type_and_no_others():
    working = {"line": {"product": "tea", "colour": "green"}}
    assert facts(".line", {"working": working}) == [{"product": "tea", "quantity": 1}]


@pytest.mark.parametrize("panel", ["semantic", "episodic", "system", "extracted"])
def test_a_panels_name_means_that_panel_whatever_working_holds(panel):
    panels = {"working": {panel: {"product": "forged"}}, panel: {"product": "real"}}
    assert facts(f".{panel}", panels)[0]["product"] == "real"


@pytest.mark.parametrize(
    ("source", "place"),
    [
        (".order.lines", ".order.lines[1].quantity"),
        (".order.lines[1]", ".order.lines[1] | .quantity"),
        (".order.lines | reverse", ".order.lines | reverse | .[0].quantity"),
    ],
)
def test_a_value_that_does_not_fit_is_named_by_its_path(source, place):
    lines = [{"product": "tea"}, {"product": "tea", "quantity": "2"}]
    with pytest.raises(RuleError) as error:
        facts(source, {"working": {"order": {"lines": lines}}})
    assert f"{place} is '2', but must be a whole number" in str(error.value)


def test_an_element_that_is_no_object_is_named():
    with pytest.raises(RuleError, match=r"\.lines\[0\] is 'tea', but must be an object"):
        facts(".lines", {"working": {"lines": ["tea"]}})


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (str, None),
        (str, 1),
        (str, "cut\0short"),
        (int, True),
        (int, 1.5),
        (int, 2**63),
        (float, "1"),
        (float, 2**53 + 1),
        (float, 10**400),
        (bool, 1),
        (list[str], "a"),
        (list[str], ["a", None]),
    ],
)
def test_a_value_that_an_engine_would_change_is_refused(kind, value):
    with pytest.raises(RuleError, match=r"\.thing\.value"):
        one_field(kind, value)


def test_a_number_takes_its_fields_type_when_nothing_is_lost():
    assert (repr(one_field(float, 2)), repr(one_field(int, 2.0))) == ("2.0", "2")


def test_an_expression_that_fails_names_its_fact_type():
    with pytest.raises(RuleError, match=r"The Line facts: `\.lines\[\]` failed"):
        facts(".lines[]", {})


def test_an_invalid_expression_is_refused_when_the_bridge_is_made():
    with pytest.raises(RuleError, match="Line facts is not valid"):
        WorkingMemoryBridge({Line: ".lines["}, conclusions=[Line])


@pytest.mark.parametrize(
    ("conclusions", "message"),
    [
        ([], "at least one"),
        ([dict], "is a dataclass"),
        ([make_dataclass("Line", [("other", int)])], "Two different fact types are named Line"),
        ([make_dataclass("Order", [("lines", list[Line])])], r"Order\.lines is"),
        ([make_dataclass("Order", [("id", int | str)])], r"Order\.id is"),
        ([make_dataclass("Order", [("größe", int)])], "ASCII"),
        ([make_dataclass("Order", [("id", int, "none")])], r"default of Order\.id"),
    ],
)
def test_a_type_that_cannot_be_a_fact_is_refused(conclusions, message):
    with pytest.raises(InvalidInput, match=message):
        WorkingMemoryBridge({Line: ".lines"}, conclusions=conclusions)
