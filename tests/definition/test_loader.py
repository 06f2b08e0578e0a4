import hashlib
import json
import subprocess
import sys
from datetime import timedelta

import pytest
from ruamel.yaml import YAML

from casehub.definition import GoalSet, Routing, load_definition, parse_definition
from casehub.errors import DefinitionError
from tests.definition import fuzzing
from tests.definition.writing import FILES, binding, define, one_binding, problems, problems_in

FRAUD_CHECK = (FILES / "fraud_check.yaml").read_text()


def test_a_file_becomes_a_model():
    claim = load_definition(FILES / "every_key.yaml")

    assert (claim.qualified_name, claim.version) == ("acme.claims/claim", "1.10")
    assert list(claim.bindings) == ["extract", "adjust", "vote", "pay", "remind", "chase"]
    assert claim.panels == ("extracted",)
    assert claim.max_firings == 20
    assert claim.signals[0].path == ("working", "bank", "confirmed")
    assert claim.capabilities["extract"].routing == Routing(
        threshold=0.4, min_observations=3, blend=0.5, newcomers=False
    )
    assert claim.completion.failure == GoalSet(mode="anyOf", goals=("refused", "unreadable"))
    assert [goal.kind for goal in claim.goals] == ["success", "failure", "failure"]
    assert claim.milestones[0].sla == timedelta(days=5)
    assert (claim.recall.domain, claim.recall.recent) == ("claims", 3)
    assert claim.remember[0].on == "pay"
    assert claim.remember[0].attributes["outcome"].source == ".decision.outcome"
    assert claim.cbr.weights == {"amount": 2, "region": 1}


def test_what_is_left_out_has_its_default():
    definition = define(
        "capabilities: [{name: c, routing: {strategy: trust}}]\ncbr: {features: {a: .a}}",
        """
        episodic:
          memory: {domain: d, entityId: .id}
          remember: [{on: close, domain: d, entityId: .id, text: .text}]
        """,
    )
    cbr = definition.cbr

    assert (definition.namespace, definition.version) == ("default", "0")
    assert definition.max_firings == 100
    assert definition.recall.recent == 10
    assert definition.remember[0].on is None
    assert (cbr.domain, cbr.case_type, cbr.top_k, cbr.min_similarity) == (
        "precedents",
        "test",
        5,
        0,
    )
    assert definition.capabilities["c"].routing == Routing(
        threshold=0, min_observations=5, blend=0.7, newcomers=True
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32-le"])
def test_the_hash_is_of_the_text_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "case.yaml"
    path.write_bytes(FRAUD_CHECK.replace("\n", "\r\n").encode(encoding))

    definition = load_definition(path)

    assert definition.source == FRAUD_CHECK
    assert definition.hash == hashlib.sha256(FRAUD_CHECK.encode()).hexdigest()


def test_a_stored_source_parses_again_without_warnings():
    first = define("capabilities: [{name: idle, colour: red}]")

    again = parse_definition(first.source, file=first.file, lint=False)

    assert len(first.warnings) == 2
    assert (again.hash, again.warnings) == (first.hash, ())


def test_json_is_a_definition_too():
    data = YAML(typ="safe").load(FRAUD_CHECK) | {"title": "Careful 😀"}

    definition = parse_definition(json.dumps(data, indent="\t"))

    assert definition.title == "Careful 😀"
    assert definition.bindings["score"].output.value(1) == {"risk": 1}


def test_a_missing_file_is_a_definition_error(tmp_path):
    with pytest.raises(DefinitionError, match=r"gone\.yaml: there is no such file"):
        load_definition(tmp_path / "gone.yaml")


def test_all_problems_come_at_once_in_line_order():
    assert problems("""
        capabilities: [{name: score}]
        bindings:
          - name: analyst
            wehn: .a
            capability: scroe
            after: 3
            once: maybe
            once: true
        goals: [{name: done, condition: .a ==}]
        completion: {success: {allOf: [dome]}}
    """) == [
        'case.yaml:6: binding "analyst" has an unknown key "wehn". Did you mean "when"?',
        'case.yaml:7: binding "analyst", capability: "scroe" is not under spec.capabilities. '
        'Did you mean "score"?',
        'case.yaml:8: binding "analyst", after: "3" is not a duration. Write weeks, days, hours, '
        "minutes or seconds as in ISO 8601: P2W, P3D, PT4H, PT30M, PT10S or P1DT12H.",
        'case.yaml:9: binding "analyst", once must be true or false, not maybe.',
        'case.yaml:10: duplicate key "once", first on line 9.',
        'case.yaml:11: goal "done", condition: the expression ends too soon',
        'case.yaml:12: spec.completion.success.allOf: "dome" is not under spec.goals. '
        'Did you mean "done"?',
    ]


@pytest.mark.parametrize("slip", ["wehn", "whe", "wheen", "When", "whan"])
def test_a_slip_for_an_absent_key_is_an_error(slip):
    [problem] = problems(one_binding(f"capability: work, {slip}: .a"))

    assert problem.endswith(f'unknown key "{slip}". Did you mean "when"?')


def test_a_slip_for_a_key_that_is_there_is_only_a_warning():
    definition = define(one_binding("capability: work, when: .a, wehn: .b"))

    assert [warning.code for warning in definition.warnings] == ["unknown-key"]


def test_a_guard_left_blank_is_an_error():
    assert problems("bindings:\n- name: b\n  when:\n\n  humanTask: {}") == [
        'case.yaml:5: binding "b", when must be a jq expression, not nothing.'
    ]


@pytest.mark.parametrize(
    ("spec", "top", "message"),
    [
        ("capabilities: [{name: a}, {name: a}]", "", "duplicate of the one on line 3"),
        ("goals: [{name: g, condition: .a}, {name: g, condition: .b}]", "", "duplicate"),
        ("goals: [{name: g}]", "", 'goal "g" needs the key "condition"'),
        ("goals: [{condition: .a}]", "", 'this goal needs the key "name"'),
        ("goals: [{name: g, condition: .a, kind: win}]", "", "must be success or failure, not win"),
        ("goals: {name: g}", "", "spec.goals must be a list, not a map"),
        ('capabilities: [{name: "a\\nb"}]', "", "printable characters"),
        ("capabilities: [{name: a, inputSchema: ., inputProjection: .}]", "", "Keep one"),
        ("capabilities: [{name: a, outputProjection: now}]", "", "now"),
        ("capabilities: [{name: a, outputPanel: semantic}]", "", 'Choose from "working"'),
        ("capabilities: [{name: a, outputPanel: x}]", "panels: [y]", '"working" or "y"'),
        ("capabilities: [{name: a, routing: {blend: 2}}]", "", "a number from 0 to 1, not 2"),
        ("capabilities: [{name: a, inputProjection: {a: '.b'}}]", "", "in one piece of text"),
        ("limits: {maxFirings: 0}", "", "a whole number, 1 or more, not 0"),
        ("limits: {maxFirings: true}", "", "a whole number, 1 or more, not true"),
        ("completion: {success: {allOf: []}}", "", "name at least one goal"),
        ("completion: {success: {}}", "", "needs exactly one of allOf or anyOf"),
        ("completion: {success: {anyOf: []}, doneWhen: .a}", "", "not both"),
        ("signals: [{path: semantic.a}]", "", "not to semantic"),
        ("signals: [{path: a..b}]", "", "is not a path"),
        ("cbr: {features: {amount: .a}, weights: {amuont: 2}}", "", 'Did you mean "amount"?'),
        ("cbr: {topK: 1}", "", "name at least one"),
        ("", "panels: [{name: system}]", "are built in"),
        ("", "namespace: a/b", 'may not hold "/"'),
        ("", "semanticData: [1]", "semanticData must be a map, not a list"),
        ("", "episodic: {remember: [{on: x, domain: d, entityId: .a, text: .b}]}", "not a binding"),
    ],
)
def test_one_mistake_gives_one_problem(spec, top, message):
    [problem] = problems(spec, top)

    assert message in problem


def test_a_file_that_is_no_definition_says_what_one_needs():
    assert problems_in("- a") == [
        "case.yaml:1: the definition must be a map with keys such as name, namespace and version, "
        "not a list."
    ]


def test_aliases_of_keys_mean_the_same():
    definition = define(
        one_binding("capability: work", "inputSchema: .a, outputSchema: '{b: .}'")
        + "\nmilestones: [{name: m, completionCriteria: .b}]",
        "layers: [{name: extra}]",
    )

    assert definition.bindings["b"].input.source == ".a"
    assert definition.bindings["b"].output.source == "{b: .}"
    assert definition.milestones[0].condition.source == ".b"
    assert definition.panels == ("extra",)


def test_an_expression_needs_no_quotes_where_yaml_can_hold_it():
    unquoted = binding(
        "capability: work, when: true", "inputProjection: {a, b}, outputProjection: { c: .d }"
    )

    assert unquoted.guard[0].holds({"working": {}})
    assert unquoted.input.value({"working": {"a": 1, "z": 2}}) == {"a": 1, "b": None}
    assert unquoted.output.value({"d": 3}) == {"c": 3}


def test_an_expression_is_labelled_with_its_place():
    assert binding("capability: work, when: .a").guard[0].label == 'case.yaml:4: binding "b", when'


def test_importing_the_package_loads_no_parser():
    code = "import sys, casehub.definition; print({'ruamel.yaml', 'jsonschema'} & {*sys.modules})"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_mutated_files_load_or_are_refused_with_a_definition_error():
    assert {fuzzing.loads(fuzzing.mutant(seed)) for seed in range(120)} == {True, False}
