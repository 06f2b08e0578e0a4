import pytest

from casehub.definition import load_definition
from tests.definition.writing import FILES, define, one_binding

SEMANTIC = "semanticData: {threshold: 0.8}"
SCORING = """
capabilities:
  - {name: score, inputProjection: '{payment}', outputProjection: '{risk: .}'}
  - {name: enrich, inputProjection: '{payment}', outputProjection: '{profile: {country: .c}}'}
bindings:
  - {name: score, capability: score, when: .payment != null and .risk == null}
  - {name: enrich, capability: enrich, when: .risk != null and .profile == null}
"""


def codes(spec, top=""):
    return [warning.code for warning in define(spec, top).warnings]


def asking(when, keys=""):
    return f"{SCORING}  - {{name: ask, humanTask: {{}}, when: '{when}', {keys}}}\n"


def ending(condition, kind="success"):
    return (
        f"{SCORING}goals: [{{name: end, kind: {kind}, condition: '{condition}'}}]\n"
        f"completion: {{{kind}: {{allOf: [end]}}}}"
    )


@pytest.mark.parametrize("name", ["fraud_check.yaml", "every_key.yaml"])
def test_a_sound_definition_has_no_warning(name):
    assert load_definition(FILES / name).warnings == ()


def test_bare_key_says_how_a_half_migrated_file_is_read():
    [warning] = define(one_binding("humanTask: {}, when: .working.a and .b")).warnings[1:]

    assert str(warning) == (
        'case.yaml:4: binding "b", when has a bare .b, read as .working.b, while line 4 spells '
        "out .working. Write them one way. [bare-key]"
    )


@pytest.mark.parametrize(
    "keys",
    [
        "when: .a and .semantic.b, humanTask: {}",
        "when: .working.a, humanTask: {title: '#{a}', outputMapping: '{b: .outcome}'}",
        "when: '.working.a | .b', humanTask: {}",
    ],
)
def test_bare_key_is_quiet_on_a_consistent_file(keys):
    assert codes(f"bindings: [{{name: b, {keys}}}]") == []


def test_wrong_panel_points_to_the_semantic_key():
    [warning] = define(asking(".amount > .threshold"), SEMANTIC).warnings

    assert (warning.code, warning.line) == ("wrong-panel", 9)
    assert warning.message.endswith("Did you mean .semantic.threshold?")


@pytest.mark.parametrize(
    "spec",
    [
        asking(".amount > .semantic.threshold"),
        asking(".amount > (.threshold // .semantic.threshold)"),
        asking(".amount > .threshold") + "signals: [threshold]",
        asking(".amount > .threshold", "contextWrite: {threshold: 1}"),
    ],
)
def test_wrong_panel_is_quiet_when_the_key_has_a_source(spec):
    assert codes(spec, SEMANTIC) == []


@pytest.mark.parametrize(
    ("when", "meant"),
    [
        (".rsik.score > 1", ".risk"),
        (".working.Risk", ".risk"),
        (".profile != null and .profile.contry == 1", ".profile.country"),
        (".semantic.treshold", ".semantic.threshold"),
        (".sematic.threshold", ".semantic.threshold"),
        (".episodic.milestone", ".episodic.milestones"),
        (".system.workItemEscalated.asks", ".system.workItemEscalated.ask"),
    ],
)
def test_near_miss_names_the_key_that_is_written(when, meant):
    warnings = define(asking(when), SEMANTIC).warnings

    [warning] = (each for each in warnings if each.code == "near-miss")
    assert warning.message.endswith(f"Did you mean {meant}?")


@pytest.mark.parametrize(
    ("reads", "input", "writes"),
    [
        (".customer", "{}", "risk"),
        (".risk.scroe", "{}", "risk"),
        (".step1", "{}", "step2"),
        (".reviewA", "{}", "reviewB"),
        (".ip", "{}", "id"),
        (".invoice", "{invoice}", "invoiced"),
        (".invoice and .invoiced == null", "{}", "invoiced"),
    ],
)
def test_near_miss_is_quiet_on_what_may_be_start_input(reads, input, writes):
    capability = f"inputProjection: '{input}', outputProjection: '{{{writes}: .}}'"

    assert codes(one_binding(f"capability: work, when: {reads}", capability)) == []


@pytest.mark.parametrize("use", [asking, ending])
@pytest.mark.parametrize(
    "condition",
    [
        ".risk.score < 1",
        '.risk != "REJECTED"',
        '.risk.verdict == "REJECTED" | not',
        ".risk.ok != false",
        ".semantic.threshold >= .risk.score",
        ".payment != null and .risk.score < 1",
        ".payment.amount > .risk.limit",
        ".risk.score < 1 or .payment.trusted",
    ],
)
def test_null_compare_finds_what_holds_before_the_result(use, condition):
    [warning] = define(use(condition), SEMANTIC).warnings

    assert warning.code == "null-compare"
    assert 'can hold before binding "score" has a result' in warning.message


def test_null_compare_takes_filter_and_when_together():
    assert codes(asking(".risk.score < 1", "on: {contextChange: {filter: .risk.done}}")) == []


def test_null_compare_learns_a_result_from_the_guard_that_awaits_it():
    spec = one_binding("capability: work, when: .risk == null")

    assert codes(f"{spec}\ncompletion: {{doneWhen: .risk.score < 1}}") == ["null-compare"]


@pytest.mark.parametrize(
    "spec",
    [
        asking(".risk.score > 1"),
        asking(".risk != null and .risk.score < 1"),
        asking(".risk == null or .risk.score < 1"),
        asking(".risk.done and .risk.score < 1"),
        asking(".risk.score > 0 and .risk.score < 1"),
        asking(".risk.ok != true"),
        asking(".risk.sha != .payment.sha"),
        asking(".payment.amount < 100"),
        asking(".profile != null and .risk.score < 1"),
        asking('(.episodic.milestones | index("scored")) and .risk.score < 1'),
        asking('.ask.outcome != "APPROVED"'),
        asking('.risk.verdict != "FINE"', "after: P3D"),
        ending(".risk.score < 1", "failure"),
    ],
)
def test_null_compare_is_quiet_when_the_absence_is_minded_or_meant(spec):
    assert codes(spec) == []


def test_null_compare_is_quiet_on_the_first_turn_of_a_loop():
    assert not codes("""
        bindings:
          - {name: draft, humanTask: {}, when: .review.outcome != "FINE"}
          - {name: review, humanTask: {}, when: .draft != null}
    """)


@pytest.mark.parametrize("keys", ["when: .payment != null", ""])
def test_refires_finds_a_guard_that_stays_true(keys):
    spec = one_binding(f"capability: work, {keys}", "outputProjection: '{risk: .}'")

    assert codes(spec) == ["refires"]


@pytest.mark.parametrize(
    "keys",
    [
        "when: .risk == null",
        "when: .payment, inputProjectionOverride: '{payment}'",
        "when: .sent != true, contextWrite: {sent: true}",
        "when: .episodic.workers | length == 0",
        "on: {schedule: {every: P1D}}",
        "forEach: .payments",
        "once: true",
    ],
)
def test_refires_is_quiet_when_another_write_cannot_run_it(keys):
    assert codes(one_binding(f"capability: work, {keys}", "outputProjection: '{risk: .}'")) == []


def test_refires_is_quiet_when_the_result_may_hold_any_key():
    assert codes(one_binding("capability: work, when: .payment != null")) == []


REROUTING = one_binding(
    "capability: work, when: .risk == null, outcomePolicy: {onFailure: REROUTE}",
    "outputProjection: '{risk: .}'",
)


@pytest.mark.parametrize("done", [".risk != null", ".other.status == 1"])
def test_unhandled_exhaustion_names_the_status_that_nothing_reads(done):
    [warning] = define(f"{REROUTING}\ncompletion: {{doneWhen: {done}}}").warnings

    assert warning.code == "unhandled-exhaustion"
    assert 'sets .risk.status to "REROUTES_EXHAUSTED"' in warning.message


def test_unhandled_exhaustion_is_quiet_when_the_status_is_read():
    done = '.risk != null and .risk.status == "REROUTES_EXHAUSTED"'

    assert codes(f"{REROUTING}\ncompletion: {{doneWhen: {done}}}") == []


def test_unknown_key_says_where_a_misplaced_key_belongs():
    [warning] = define(top="filter: .a\ngoals: []").warnings[1:]

    assert str(warning) == (
        'case.yaml:5: the definition has an unknown key "goals". It is ignored here, and has a '
        "meaning under spec. [unknown-key]"
    )


def test_unknown_key_is_quiet_inside_data():
    assert codes("bindings: [{name: b, humanTask: {}, contextWrite: {wehn: 1}}]", SEMANTIC) == []


def test_unused_names_the_capability_and_the_goal():
    warnings = define("capabilities: [{name: c}]\ngoals: [{name: g, condition: .a}]").warnings

    assert [(each.line, each.code) for each in warnings] == [(3, "unused"), (4, "unused")]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("outcomes: [OK], form: {required: [outcome]}", ["overwritten-field"]),
        ("outcomes: [OK], form: {OK: {properties: {outcome: {}}}}", ["overwritten-field"]),
        ("form: {properties: {completedBy: {}}}", ["overwritten-field"]),
        ("form: {properties: {outcome: {}}}", []),
    ],
)
def test_overwritten_field_names_what_every_answer_would_replace(keys, expected):
    assert codes(f"bindings: [{{name: b, when: .b == null, humanTask: {{{keys}}}}}]") == expected


def test_unused_is_quiet_on_a_goal_that_an_expression_names():
    assert not codes("""
        goals: [{name: paid, condition: .a}]
        completion: {doneWhen: '.episodic.goals | index("paid")'}
    """)


SCHEMA_PLACES = {
    "spec.input": "input: %s\nbindings: [{name: a, when: .a == null, humanTask: {}}]",
    "schema": "signals: [{path: s, schema: %s}]\n"
    "bindings: [{name: a, when: .a == null, humanTask: {}}]",
    "humanTask.form": "bindings:\n"
    "  - {name: a, when: .a == null, humanTask: {outcomes: [OK], form: {OK: %s}}}",
}


@pytest.mark.parametrize("place", SCHEMA_PLACES)
def test_a_slip_for_a_keyword_of_a_schema_is_a_warning(place):
    schema = "{type: object, note: x, properties: {enums: {type: number, maximun: 5}}}"
    [warning] = define(SCHEMA_PLACES[place] % schema).warnings

    assert warning.code == "unknown-key"
    assert warning.message.endswith(
        f'{place}: the keyword "maximun" checks nothing. Did you mean "maximum"?'
    )
