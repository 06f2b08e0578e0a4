import threading

import pytest

from casehub import Conflict, Decline, worker
from tests.definitions import case_with, task, work
from tests.hub.stage import giving, held, set_by_thread

CHECK = work("check", ".sha != null and .check == null", input=".sha", evidence=".sha")


async def test_new_evidence_takes_a_result_back_and_the_work_runs_again(stage):
    check = giving("check", lambda sha: f"ok {sha}")
    case = await stage.start(case_with(CHECK), {"sha": "a"}, check)
    await case.settled()
    await case.after("sha", "a")
    assert (await case.after("sha", "b")).working == {"sha": "b", "check": "ok b"}
    assert check.inputs == ["a", "b"]
    assert check.keys[0] != check.keys[1]


async def test_null_is_evidence_like_any_other(stage):
    check = giving("check", lambda sha: [sha])
    case = await stage.start(case_with(work("check", input=".sha", evidence=".sha")), {}, check)
    await case.settled()
    await case.after("sha", "a")
    await case.after("sha", None)
    assert check.inputs == [None, "a", None]


async def test_new_evidence_cancels_the_live_item(stage):
    check = held("check")
    case = await stage.start(case_with(CHECK), {"sha": "a"}, check)
    first = await check.call()
    await case.signal("sha", "b")
    await first.cancelled()
    assert (await check.call()).input == "b"


async def test_a_late_result_is_refused_even_if_its_evidence_has_returned(stage):
    begun, go_on = threading.Event(), threading.Event()

    @worker("check")
    def check(sha):
        if begun.is_set():
            return "fresh"
        begun.set()
        go_on.wait()
        return "late"

    case = await stage.start(case_with(CHECK), {"sha": "a"}, check)
    await set_by_thread(begun)
    await case.signal("sha", None)
    await case.signal("sha", "a")
    await case.until("PlanItemCompleted")
    go_on.set()
    assert (await case.until("ResultRefused")).data["result"] == "late"
    assert (await case.view()).working["check"] == "fresh"


async def test_a_result_that_writes_its_own_evidence_stands(stage):
    fix = giving("fix", {"sha": "fixed", "fix": True})
    definition = case_with(work("fix", output=".", evidence=".sha"))
    case = await stage.start(definition, {"sha": "a"}, fix)
    assert ((await case.settled()).working, len(fix.inputs)) == ({"sha": "fixed", "fix": True}, 1)


def about_x(name, **keys):
    return work(name, ".x == 1", evidence=".x", **keys)


async def test_emptied_parents_and_context_write_go_with_the_result(stage):
    binding = about_x(
        "a",
        output="{checks: {lint: {result: .}}}",
        conflictResolverStrategy="DEEP_MERGE",
        contextWrite={"state": {"lint": "asked"}},
    )
    case = await stage.start(case_with(binding), {"x": 1}, giving("a"))
    assert (await case.settled()).working.keys() == {"x", "checks", "state"}
    assert (await case.after("x", 2)).working == {"x": 2}


async def test_what_others_wrote_beside_a_result_stays(stage):
    deep = {"conflictResolverStrategy": "DEEP_MERGE"}
    a = about_x("a", output="{checks: {a: .}}", **deep)
    b = work("b", ".checks.a and .checks.b == null", output="{checks: {b: .}}", **deep)
    case = await stage.start(case_with(a, b), {"x": 1}, giving("a"), giving("b"))
    await case.settled()
    await case.signal("checks.note", "by hand")
    assert (await case.after("x", 2)).working["checks"] == {"b": True, "note": "by hand"}


async def test_a_value_that_a_result_overwrote_returns(stage):
    case = await stage.start(case_with(about_x("a")), {"x": 1, "a": "given"}, giving("a"))
    assert (await case.settled()).working["a"] is True
    assert (await case.after("x", 2)).working["a"] == "given"


async def test_a_later_result_of_another_binding_in_the_same_place_stays(stage):
    b = work("b", '.a == "first"', output="{a: .}")
    workers = giving("a", "first"), giving("b", "second")
    case = await stage.start(case_with(about_x("a"), b), {"x": 1}, *workers)
    await case.settled()
    assert (await case.after("x", 2)).working["a"] == "second"


async def test_a_result_in_a_declared_panel_is_taken_back(stage):
    definition = case_with(about_x("a", panel="notes"), panels=["notes"])
    case = await stage.start(definition, {"x": 1}, giving("a"))
    assert (await case.settled()).panels == {"notes": {"a": True}}
    assert (await case.after("x", 2)).panels == {"notes": {}}


@pytest.mark.parametrize(("when", "input"), [(".a", "{}"), (".go", "{a}")])
async def test_a_retraction_cancels_live_work_whose_guard_or_input_read_what_went(
    stage, when, input
):
    b, other = held("b"), held("other")
    definition = case_with(about_x("a"), work("b", when, input=input), work("other"))
    case = await stage.start(definition, {"x": 1}, giving("a"), b, other)
    await case.until("PlanItemCompleted")
    await case.signal("go", True)
    leaning, unrelated = await b.call(), await other.call()
    await case.signal("x", 2)
    await leaning.cancelled()
    await unrelated.answer()
    assert (await case.view()).working == {"x": 2, "go": True, "other": True}


async def test_a_retraction_takes_back_a_chain_of_answers_but_no_finished_workers_result(stage):
    definition = case_with(
        about_x("a"),
        work("summary", ".a and .summary == null"),
        task("first", ".a and .first == null"),
        task("second", ".first and .second == null"),
    )
    case = await stage.start(definition, {"x": 1}, giving("a"), giving("summary"))
    await case.settled()
    await case.answer("OK")
    await case.answer("OK")
    assert (await case.after("x", 2)).working == {"x": 2, "summary": True}
    await case.after("x", 1)
    assert (await case.task()).binding == "first"


async def test_evidence_that_is_another_bindings_result_cascades(stage):
    b = work("b", ".a and .b == null", evidence=".a")
    case = await stage.start(case_with(about_x("a"), b), {"x": 1}, giving("a"), giving("b"))
    await case.settled()
    assert (await case.after("x", 2)).working == {"x": 2}


async def test_retraction_comes_before_completion(stage):
    definition = case_with(CHECK, done='.check and .sha == "b"')
    check = giving("check", lambda sha: sha == "a")
    case = await stage.start(definition, {"sha": "a"}, check)
    await case.settled()
    assert (await case.after("sha", "b")).status == "WAITING"


@pytest.mark.parametrize("halt", ["suspend", "fault"])
async def test_a_halted_case_takes_no_answer_about_old_evidence(stage, halt):
    definition = case_with(task("approve", evidence=".sha"), work("other", ".n + 1 > 5"))
    case = await stage.start(definition, {"sha": "a"})
    old = await case.task()
    await (case.suspend() if halt == "suspend" else case.signal("n", "text"))
    await case.signal("sha", "b")
    with pytest.raises(Conflict, match=r"its evidence, \.sha, has changed"):
        await stage.hub.complete_task(old.id)


async def test_a_kept_result_is_dropped_when_its_evidence_changes(stage):
    check = giving("check", lambda sha: "text" if sha == "a" else 1)
    binding = work("check", input=".sha", output="{check: (. + 1)}", evidence=".sha")
    case = await stage.start(case_with(binding), {"sha": "a"}, check)
    assert (await case.settled()).status == "FAULTED"
    await case.signal("sha", "b")
    await case.retry()
    assert (await case.settled()).working == {"sha": "b", "check": 2}


PAY = work("pay", input=".amount", evidence=".amount", once=True)


async def test_once_work_that_has_not_been_called_is_retracted_like_any_other(stage):
    pay = giving("pay")
    gated = work("pay", input=".amount", evidence=".amount", once=True, gate={"title": "Pay?"})
    case = await stage.start(case_with(gated), {"amount": 1}, pay)
    await case.signal("amount", 2)
    await case.answer("APPROVED")
    assert ((await case.settled()).fault, pay.inputs) == (None, [2])


async def test_once_work_never_fires_again(stage):
    pay = giving("pay")
    definition = case_with(work("pay", ".go", input=".amount", once=True))
    case = await stage.start(definition, {"go": True, "amount": 1}, pay)
    await case.settled()
    for path, value in [("amount", 2), ("go", False), ("go", True)]:
        await case.after(path, value)
    assert pay.inputs == [1]


@pytest.mark.parametrize("error", [OSError("down"), Decline("not today")])
async def test_once_work_is_not_rerouted_and_retry_goes_to_the_same_worker(stage, error):
    first, second = giving("pay", error, attempts=1), giving("pay", name="second")
    case = await stage.start(case_with(PAY), {"amount": 1}, first, second)
    assert (await case.settled()).status == "FAULTED"
    first.result = "paid"
    await case.retry()
    assert (await case.settled()).working["pay"] == "paid"
    assert (len(first.keys), len(set(first.keys)), second.inputs) == (2, 1, [])


async def test_once_work_is_not_cancelled_when_what_it_read_is_taken_back(stage):
    pay = held("pay")
    definition = case_with(
        task("ok", evidence=".x"), work("pay", ".ok and .pay == null", once=True)
    )
    case = await stage.start(definition, {"x": 1}, pay)
    await case.answer()
    call = await pay.call()
    await case.signal("x", 2)
    await call.answer("paid")
    view = await case.view()
    assert view.working == {"x": 2, "pay": "paid"}
    assert 'it read .working.ok, which was taken back from "ok"' in view.fault


async def test_once_work_for_a_key_that_leaves_the_list_faults_one_time(stage):
    pay = giving("pay")
    definition = case_with(work("pay", forEach=".to", itemKey=".", once=True))
    case = await stage.start(definition, {"to": ["ana"]}, pay)
    await case.settled()
    assert 'Binding "pay" for "ana" is marked once' in (await case.after("to", [])).fault
    await case.retry()
    await case.after("to", ["bo"])
    view = await case.after("to", ["bo", "ana"])
    assert (view.fault, view.working["pay"], len(pay.inputs)) == (
        None,
        {"ana": True, "bo": True},
        2,
    )


async def test_a_fault_holds_back_once_work_that_has_not_begun(stage):
    pay = giving("pay")
    definition = case_with(PAY, work("other", ".n + 1 > 5"))
    case = await stage.start(definition, {"amount": 1, "n": "text"}, pay)
    assert ((await case.settled()).status, pay.inputs) == ("FAULTED", [])
    await case.signal("n", 0)
    await case.retry()
    assert (await case.settled()).working["pay"] is True


@pytest.mark.parametrize("by", ["signal", "worker"])
async def test_an_answer_goes_though_the_new_evidence_itself_wiped_what_it_read(stage, by):
    definition = case_with(
        work(
            "check",
            '.pr.sha == "a" and .pr.check == null',
            output="{pr: {check: .}}",
            conflictResolverStrategy="DEEP_MERGE",
            evidence=".pr.sha",
        ),
        task("approve", ".pr.check and .approve == null"),
        work("fetch", ".pushed", output="."),
    )
    workers = giving("check"), giving("fetch", {"pr": {"sha": "b"}})
    case = await stage.start(definition, {"pr": {"sha": "a"}}, *workers)
    await case.settled()
    await case.answer("APPROVED")
    view = await (case.after("pr", {"sha": "b"}) if by == "signal" else case.after("pushed", True))
    assert "approve" not in view.working
