"""`needs`, `uses` and `settled`, as YAML has them. The tests of plans go through the rest."""

import pytest

from casehub import DefinitionError
from casehub.definition import parse_definition
from tests.hub.stage import giving

DIAMOND = """
name: diamond
spec:
  capabilities:
    - {name: risk, outputProjection: "{risk: .}"}
    - {name: decide, inputProjection: "{risk, review}", outputProjection: "{decision: .}"}
  bindings:
    - {name: decide, needs: risk, uses: review, capability: decide, evidence: "[.risk, .review]"}
    - {name: risk, needs: [], capability: risk, evidence: .amount}
    - {name: review, needs: risk, when: .risk >= 5, humanTask: {}, evidence: .risk}
  completion: {settled: true}
"""


def workers():
    return giving("risk", lambda working: working["amount"]), giving("decide", lambda given: given)


async def test_a_join_waits_for_an_optional_branch_only_until_it_is_skipped(stage):
    diamond = parse_definition(DIAMOND)
    assert diamond.warnings == ()
    case = await stage.start(diamond, {"amount": 9}, *workers())
    assert "decision" not in (await case.settled()).working
    view = await case.after("amount", 1)
    assert (view.status, view.working["decision"]) == ("COMPLETED", {"risk": 1, "review": None})


async def test_a_signalled_result_makes_its_binding_done(stage):
    case = await stage.start(parse_definition(DIAMOND), {"amount": 9}, *workers())
    await case.settled()
    assert (await case.after("review", {"outcome": "FINE"})).status == "COMPLETED"


async def test_a_sub_case_that_is_not_waited_for_is_done_at_once(stage):
    parent = parse_definition("""
    name: parent
    spec:
      bindings:
        - {name: second, needs: first, humanTask: {}}
        - {name: first, needs: [], subCase: {name: child, waitForCompletion: false}}
    """)
    case = await stage.start(parent, children=[parse_definition("{name: child, spec: {}}")])
    assert await case.fired() == ["first", "second"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("needs: risk", "needs: rsik", '"rsik" is not a binding or a declared signal. Did you'),
        ("needs: [], ", "", 'binding "risk" does not say what it needs'),
        ("needs: []", "needs: [review]", "there is a cycle: "),
    ],
)
def test_a_mistake_is_an_error_in_a_strict_file_and_a_warning_in_another(old, new, message):
    text = DIAMOND.replace(old, new)
    with pytest.raises(DefinitionError, match=message):
        parse_definition(text + "  strict: true\n")
    assert any(message in each.message for each in parse_definition(text).warnings)
