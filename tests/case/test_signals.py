import pytest

from casehub import InvalidInput, PermissionDenied
from tests.definitions import case_with, task, work
from tests.hub.stage import giving, held


@pytest.mark.parametrize(
    ("path", "working"),
    [
        ("a", {"a": 2}),
        ("a.b.c", {"a": {"kept": 1, "b": {"c": 2}}}),
        ("working.a.kept", {"a": {"kept": 2}}),
        (["a", "dotted.key"], {"a": {"kept": 1, "dotted.key": 2}}),
    ],
)
async def test_a_signal_replaces_the_value_at_its_path(stage, path, working):
    case = await stage.start(case_with(), {"a": {"kept": 1}})
    assert (await case.after(path, 2)).working == working


@pytest.mark.parametrize(
    ("path", "lines"),
    [
        (".lines[0].sku", [{"n": 1, "sku": 2}, [0]]),
        ("lines[-1][0]", [{"n": 1}, [2]]),
        ('lines[0].a["b.c"]', [{"n": 1, "a": {"b.c": 2}}, [0]]),
    ],
)
async def test_a_signal_into_a_list_replaces_the_list(stage, path, lines):
    case = await stage.start(case_with(), {"lines": [{"n": 1}, [0]]})
    assert (await case.after(path, 2)).working == {"lines": lines}
    [logged] = await case.logged("Signalled")
    assert (logged.data["path"], logged.data["value"]) == (["working", "lines"], lines)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("lines[1]", r".lines holds \[1\]"),
        ("lines[0].a", r".lines\[0\] holds 1"),
        ("other[0]", ".other is missing"),
    ],
)
async def test_a_signal_makes_no_list_and_lengthens_none(stage, path, cause):
    case = await stage.start(case_with(), {"lines": [1]})
    with pytest.raises(InvalidInput, match=cause):
        await case.signal(path, 2)


@pytest.mark.parametrize("path", ["", "a..b", [], [1], None, "working", "n.below", "list.0"])
async def test_a_bad_path_is_refused_and_changes_nothing(stage, path):
    case = await stage.start(case_with(), {"n": 1, "list": [1]})
    with pytest.raises(InvalidInput):
        await case.signal(path, {})
    assert (await case.view()).seq == 1


@pytest.mark.parametrize(
    ("output", "path", "value"),
    [
        ("{ci: {tests: .}}", "ci.tests", "green"),
        ("{ci: {tests: .}}", "ci", {"tests": "green"}),
        ("{ci: {tests: .verdict}}", "ci", {"tests": "green"}),
    ],
)
async def test_a_signal_at_or_above_a_results_place_completes_the_item(stage, output, path, value):
    tests = held("tests")
    definition = case_with(work("tests", ".ci.tests == null", input="{sha}", output=output))
    case = await stage.start(definition, {"sha": "a"}, tests)
    call = await tests.call()
    await case.signal(path, value)
    await call.cancelled()
    [done] = await case.logged("PlanItemCompleted")
    assert (done.via, done.actor, done.capability) == ("signal", "local", "tests")
    assert (done.input, done.output) == ({"sha": "a"}, {"ci": {"tests": "green"}})
    assert (await case.settled()).episodic["workers"] == []


async def test_a_signal_that_leaves_the_guard_true_leaves_the_work_running(stage):
    tests = held("tests")
    case = await stage.start(case_with(work("tests", '.tests != "green"')), {}, tests)
    call = await tests.call()
    await case.signal("tests", "queued")
    await call.answer("green")
    assert [each.via for each in await case.logged("PlanItemCompleted")] == ["worker"]


async def test_a_signal_beside_a_results_place_is_no_result(stage):
    definition = case_with(work("tests", ".ci == null", output="{ci: {tests: .}}", evidence=".sha"))
    case = await stage.start(definition, {"sha": "a"})
    await case.signal("ci.url", "here")
    assert await case.logged("PlanItemCompleted") == []
    assert (await case.after("sha", "b")).working["ci"] == {"url": "here"}


@pytest.mark.parametrize("when", [".tests == null", "false"], ids=["live", "never fired"])
async def test_a_signalled_result_is_bound_to_the_evidence(stage, when):
    case = await stage.start(case_with(work("tests", when, evidence=".sha")), {"sha": "a"})
    await case.signal("tests", "green")
    assert len(await case.logged("PlanItemCompleted")) == 1
    await case.signal("sha", "b")
    assert (await case.view()).working == {"sha": "b"}


async def test_a_field_signalled_into_a_result_goes_with_it(stage):
    definition = case_with(work("tests", '.sha == "a" and .tests == null', evidence=".sha"))
    case = await stage.start(definition, {"sha": "a"}, giving("tests", {"passed": False}))
    await case.settled()
    await case.signal("tests.passed", True)
    assert (await case.after("sha", "b")).working == {"sha": "b"}


async def test_one_signal_may_bring_new_evidence_and_its_result(stage):
    binding = work("tests", ".pr.tests == null", output="{pr: {tests: .}}", evidence=".pr.sha")
    case = await stage.start(case_with(binding), {"pr": {"sha": "a"}})
    view = await case.after("pr", {"sha": "b", "tests": "green"})
    assert (view.working, view.status) == ({"pr": {"sha": "b", "tests": "green"}}, "WAITING")
    assert (await case.after("pr.sha", "c")).working == {"pr": {"sha": "c"}}


async def test_signalling_null_over_a_result_runs_the_work_again(stage):
    a = giving("a")
    case = await stage.start(case_with(work("a")), {}, a)
    await case.settled()
    assert ((await case.after("a", None)).working, len(a.inputs)) == ({"a": True}, 2)


APPROVAL = task(
    "approve",
    ".pr.ok == null",
    candidateGroups=["leads"],
    outputMapping="{pr: {ok: .}}",
    conflictResolverStrategy="DEEP_MERGE",
)


@pytest.mark.parametrize(
    ("path", "value"), [("pr.ok", {}), ("pr", {"ok": {}}), ("pr.ok.outcome", "APPROVED")]
)
async def test_only_a_candidate_may_signal_a_tasks_answer(stage, path, value):
    case = await stage.start(case_with(APPROVAL))
    with pytest.raises(PermissionDenied, match="it is for group leads"):
        await stage.person("bo", roles=["operator"]).case(case.id).signal(path, value)
    assert (await case.view()).working == {}
    await stage.person("ana", "leads", roles=["operator"]).case(case.id).signal(path, value)
    [done] = await case.logged("PlanItemCompleted")
    assert (done.actor, done.via, await case.tasks()) == ("ana", "signal", [])


async def test_a_stranger_may_signal_above_an_answer_that_is_not_there(stage):
    case = await stage.start(case_with(APPROVAL))
    await stage.person("hook", roles=["operator"]).case(case.id).signal("pr", {"sha": "b"})
    assert (await case.task()).binding == "approve"


async def test_a_stranger_cannot_signal_an_answer_before_it_is_asked_for(stage):
    case = await stage.start(case_with(task("ok", ".asked", candidateUsers=["ana"])))
    with pytest.raises(PermissionDenied, match="it is for user ana"):
        await stage.person("bo", roles=["operator"]).case(case.id).signal("ok", True)


async def test_a_strangers_new_evidence_may_replace_the_object_that_holds_an_answer(stage):
    case = await stage.start(case_with({**APPROVAL, "evidence": ".pr.sha"}), {"pr": {"sha": "a"}})
    await case.answer("APPROVED")
    await stage.person("hook", roles=["operator"]).case(case.id).signal("pr", {"sha": "b"})
    assert (await case.view()).working == {"pr": {"sha": "b"}}
    assert (await case.task()).binding == "approve"


async def test_a_signal_cannot_stand_in_for_gated_work_by_running_it(stage):
    pay = giving("pay")
    case = await stage.start(case_with(work("pay", gate={"title": "Pay?"})), {}, pay)
    view = await case.after("pay", "paid by hand")
    assert (pay.inputs, await case.tasks()) == ([], [])
    assert "actionGateApproved" not in view.system


async def test_the_result_of_once_work_that_a_signal_overtook_is_still_logged(stage):
    pay = held("pay")
    case = await stage.start(case_with(work("pay", once=True)), {}, pay)
    call = await pay.call()
    await case.signal("pay", "confirmed by the bank")
    await call.answer("sent")
    assert (await case.view()).working == {"pay": "confirmed by the bank"}
    assert len(await case.logged("ResultRefused")) == 1


async def test_a_stranger_cannot_wipe_an_answer_whose_evidence_stays(stage):
    case = await stage.start(case_with({**APPROVAL, "evidence": ".pr.sha"}), {"pr": {"sha": "a"}})
    await case.answer("REJECTED")
    with pytest.raises(PermissionDenied):
        await stage.person("bo", roles=["operator"]).case(case.id).signal("pr", {"sha": "a"})


@pytest.mark.parametrize("evidence", [".pr", ".pr.ok"])
async def test_a_stranger_cannot_signal_part_of_an_answer_that_lies_in_its_evidence(
    stage, evidence
):
    case = await stage.start(case_with({**APPROVAL, "evidence": evidence}))
    with pytest.raises(PermissionDenied):
        await stage.person("bo", roles=["operator"]).case(case.id).signal("pr.ok.outcome", "YES")


async def test_keys_beside_those_that_a_mapping_spells_out_are_no_part_of_the_answer(stage):
    approval = task(
        "approve",
        ".pr.verdict == null",
        candidateGroups=["leads"],
        outputMapping="{pr: {verdict: .outcome}}",
        conflictResolverStrategy="DEEP_MERGE",
        evidence=".pr.sha",
    )
    case = await stage.start(case_with(approval), {"pr": {"sha": "a"}})
    await case.answer("APPROVED")
    hook = stage.person("hook", roles=["operator"]).case(case.id)
    with pytest.raises(PermissionDenied):
        await hook.signal("pr.verdict", "REJECTED")
    await hook.signal("pr.title", "Better")
    await hook.signal("pr.sha", "b")
    assert (await case.view()).working == {"pr": {"sha": "b", "title": "Better"}}


async def test_evidence_inside_a_results_place_is_signalled_as_evidence(stage):
    fetch = giving("fetch", lambda sha: {"sha": sha, "diff": f"of {sha}"})
    binding = work(
        "fetch", ".pr.diff == null", input=".pr.sha", output="{pr: .}", evidence=".pr.sha"
    )
    case = await stage.start(case_with(binding), {"pr": {"sha": "a"}}, fetch)
    await case.settled()
    assert (await case.after("pr.sha", "b")).working == {"pr": {"sha": "b", "diff": "of b"}}
