from datetime import timedelta

import pytest

from casehub.definition import Group, Merge, OutcomePolicy, load_definition
from casehub.definition.codec import to_data
from casehub.definition.identity import definition_hash
from tests.definition.writing import FILES, binding, define, one_binding, problems

CONTEXT = {"working": {"a": {"b": 7, "c-d": [8]}}}
ITEM = {"item": {"id": "i"}, "key": "k"}
TASK, CHILD = "humanTask: {}", "subCase: {name: child}"


@pytest.mark.parametrize(
    ("keys", "input", "output"),
    [
        ("capability: work", CONTEXT["working"], "result"),
        (TASK, {}, {"b": "result"}),
        (CHILD, CONTEXT["working"], {"b": "result"}),
        ("forEach: .xs, capability: work", ITEM["item"], "result"),
        (f"forEach: .xs, {TASK}", ITEM["item"], {"b": {"k": "result"}}),
        (f"forEach: .xs, {CHILD}", ITEM["item"], {"b": {"k": "result"}}),
        ("humanTask: {inputMapping: .a.b, outputMapping: '{x: .}'}", 7, {"x": "result"}),
        ("humanTask: {inputMapping: .a}, inputProjectionOverride: .a.b", 7, {"b": "result"}),
    ],
)
def test_input_and_output_are_resolved(keys, input, output):
    resolved = binding(keys)

    assert resolved.input.value(CONTEXT, ITEM) == input
    assert resolved.output.value("result", ITEM) == output


def test_a_name_stays_text_in_the_default_output():
    [task] = define(r"""bindings: [{name: 'a"\(1)', humanTask: {}}]""").bindings.values()

    assert task.output.value(1) == {'a"\\(1)': 1}


def test_an_output_sees_the_result_and_no_panels():
    output = binding("capability: work", "outputProjection: '{a: .semantic}'").output

    assert output.value({"semantic": 1}) == {"a": 1}


def test_a_fan_out_deep_merges_unless_told_otherwise():
    assert binding(TASK).merge is Merge.LAST_WRITER_WINS
    assert binding(f"{TASK}, forEach: .xs").merge is Merge.DEEP_MERGE
    assert binding(f"{TASK}, forEach: .xs, conflictResolverStrategy: FAIL").merge is Merge.FAIL


@pytest.mark.parametrize("key", [".id", "$item.id"])
def test_an_item_key_sees_its_element(key):
    assert (
        binding(f"{TASK}, forEach: .xs, itemKey: {key}").item_key.value(ITEM["item"], ITEM) == "i"
    )


@pytest.mark.parametrize(
    "on", ["", "on: ~", "on: {}", "on: {contextChange: }", "on: {contextChange: null}"]
)
def test_the_trigger_defaults_to_any_change(on):
    plain = binding(f"{TASK}, {on}")

    assert (plain.schedule, plain.listen_panel, plain.guard) == (None, None, ())


def test_every_key_of_a_binding_reaches_the_model():
    bindings = load_definition(FILES / "every_key.yaml").bindings
    adjust, pay, vote = bindings["adjust"], bindings["pay"], bindings["vote"].action

    assert [part.source for part in adjust.guard] == [
        ".extracted.documents != null",
        ".decision == null",
    ]
    assert (adjust.listen_panel, adjust.context_write) == ("extracted", {"stage": "adjusting"})
    assert (adjust.action.escalate_to, adjust.action.expires_in) == (("leads",), timedelta(days=3))
    assert (adjust.action.scope, adjust.action.types) == ("claims/eu", ("adjustment",))
    assert (pay.once, pay.after) == (True, timedelta(hours=1))
    assert pay.gate.task.candidate_groups == ("adjusters",)
    assert pay.gate.task.expires_in.source == ".claim.deadline"
    assert (vote.reference, vote.max_depth) == ("acme.claims/vote@2.0", 2)
    assert vote.group == Group(id="board", total=3, required=2, cancel_rest=True)
    assert bindings["extract"].output_panel == "extracted"
    assert bindings["extract"].policy == OutcomePolicy(
        on_decline="REROUTE", on_failure="FAULT", max_reroutes=2
    )


def test_a_gate_with_nothing_in_it_is_still_a_gate():
    gate = binding("capability: work, gate: ").gate

    assert (gate.task.title, gate.task.outcomes) == (("b",), ("APPROVED", "REJECTED"))


def test_a_title_is_text_and_the_values_it_inserts():
    title = "No. #1: #{a.b}#{ .a.b + 1 } #{a.c-d} #{$item.id}"
    parts = binding(f"forEach: .xs, humanTask: {{title: '{title}'}}").action.title

    values = [part if isinstance(part, str) else part.value(CONTEXT, ITEM) for part in parts]

    assert values == ["No. #1: ", 7, 8, " ", [8], " ", "i"]


def test_a_title_cut_short_by_a_comment_is_an_error():
    [problem] = problems("bindings:\n- name: b\n  humanTask:\n    title: Check #{payment.id}")

    assert problem.startswith('case.yaml:6: binding "b", humanTask.title: YAML reads " #{" as')


def test_the_members_of_a_group_share_what_one_of_them_states():
    bindings = define("""
        bindings:
          - {name: a, subCase: {name: c, groupId: g}}
          - {name: b, subCase: {name: c, groupId: g, totalInGroup: 2, requiredCount: 1}}
    """).bindings

    assert bindings["a"].action.group == Group(id="g", total=2, required=1, cancel_rest=False)


def test_the_members_of_a_group_must_agree():
    [problem] = problems("""
        bindings:
          - {name: a, subCase: {name: c, groupId: g, requiredCount: 2}}
          - {name: b, subCase: {name: c, groupId: g, requiredCount: 1}}
    """)

    assert 'group "g" has 1 here and 2 on line 4' in problem


def test_a_fan_out_is_a_group_without_naming_one():
    group = binding("forEach: .xs, subCase: {name: c, requiredCount: 2}").action.group

    assert group == Group(id="b", total=None, required=2, cancel_rest=False)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("when: .a", "needs exactly one of capability, humanTask or subCase."),
        (f"capability: work, {TASK}", "and has capability and humanTask"),
        (f"{TASK}, gate: {{}}", "only a binding that names a capability"),
        (f"{TASK}, itemKey: .id", 'needs "forEach"'),
        (f"{TASK}, evidence: $item", "$item"),
        (f"{TASK}, forEach: .xs, when: $item", "$item"),
        (f"{TASK}, on: {{contextChange: {{listenPanel: x}}}}", 'Choose from "working", "semantic"'),
        (f"{TASK}, on: {{contextChange: {{}}, schedule: {{every: P1D}}}}", "not both"),
        (f"{TASK}, on: {{schedule: {{}}}}", "exactly one of every or cron"),
        (f"{TASK}, on: {{schedule: {{every: PT0S}}}}", "longer than zero"),
        (f"{TASK}, on: {{schedule: {{every: P1D, timezone: UTC}}}}", "has no time zone"),
        (f"{TASK}, on: {{schedule: {{cron: 0 25 * * *}}}}", "(bad hour). Write five fields"),
        (f"{TASK}, on: {{schedule: {{cron: '0 0 9 ? * 2-6'}}}}", "day 1 is Sunday in Quartz"),
        (f"{TASK}, on: {{schedule: {{cron: 0 9 * * *, timezone: Mars}}}}", "Europe/Paris"),
        (f"{TASK}, outcomePolicy: {{onFailure: RETRY}}", "must be REROUTE or FAULT"),
        ("capability: work, gate: {outcomes: [YES]}", "always APPROVED and REJECTED"),
        ("humanTask: {expiresIn: P1D, expiresInExpression: .a}", "not both"),
        ("humanTask: {candidateGroups: .groups}", "only names go here"),
        ("humanTask: {title: 'a #{b'}", "as in #{payment.id}"),
        ("subCase: {name: c, requiredCount: 2}", 'needs "groupId"'),
        ("subCase: {name: c, groupId: g, totalInGroup: 1, requiredCount: 2}", "more than total"),
        ("subCase: {name: c, groupId: g, waitForCompletion: false}", "waits for its children"),
    ],
)
def test_one_mistake_gives_one_problem(keys, message):
    [problem] = problems(one_binding(keys))

    assert problem.startswith('case.yaml:4: binding "b"')
    assert message in problem


def test_undo_names_a_capability_which_then_counts_as_used():
    definition = define(
        """
        capabilities: [{name: open}, {name: close}]
        bindings: [{name: b, capability: open, once: true, undo: close}]
        """
    )

    assert definition.bindings["b"].undo == definition.capabilities["close"]
    assert not [each for each in definition.warnings if "close" in each.message]


def test_an_interval_counts_from_the_start_unless_it_says_otherwise():
    plain = binding("capability: work, on: {schedule: {every: P1D}}")
    guarded = binding("capability: work, on: {schedule: {every: P1D, from: guard}}")

    assert (plain.schedule.from_guard, guarded.schedule.from_guard) == (False, True)


@pytest.mark.parametrize(
    ("others", "later", "message"),
    [
        ("capability: work, %s", "undo: by hand", 'undo: "by hand" is not under spec.capabilities'),
        ("capability: work, %s", "undo: wrok", 'Did you mean "work"?'),
        (f"{TASK}, %s", "undo: work", "only a binding that names a capability has work to undo"),
        (f"{TASK}, on: {{schedule: {{every: P1D, %s}}}}", "from: monday", "must be start or guard"),
        (f"{TASK}, on: {{schedule: {{cron: 0 9 * * *, %s}}}}", "from: guard", 'Use "every"'),
    ],
)
def test_an_unusable_undo_or_from_is_ignored_with_a_warning_unless_strict(others, later, message):
    spec = one_binding(others % later)
    loaded, without = define(spec), define(one_binding(others % ""))
    [warning] = [str(each) for each in loaded.warnings if each.code == "unusable-key"]
    [error] = problems(f"{spec}\nstrict: true")

    assert to_data(loaded.bindings["b"]) == to_data(without.bindings["b"])
    assert loaded.hash == definition_hash(loaded.source)
    assert all(each.startswith('case.yaml:4: binding "b"') for each in (warning, error))
    assert message in warning
    assert message in error


@pytest.mark.parametrize("value", ["high", "true", "[1]", "{level: .a}", "'\"3\"'", "1e30", ".inf"])
def test_a_priority_that_can_never_be_a_number_is_ignored_with_a_warning(value):
    definition = define(f"bindings: [{{name: b, when: .a, humanTask: {{priority: {value}}}}}]")

    assert definition.bindings["b"].task.priority == 0
    [warning] = definition.warnings
    assert (warning.code, "humanTask.priority" in warning.message) == ("unusable-key", True)


@pytest.mark.parametrize(("written", "meant"), [("+3", 3), ("-.5", -0.5), ("2 * 3", 6)])
def test_a_fixed_priority_is_any_number_of_yamls_or_jqs(written, meant):
    assert binding(f"humanTask: {{priority: {written}}}").task.priority == meant
