import pytest

from tests.definitions import case_with, task, work
from tests.hub.stage import giving, held


async def test_bindings_fire_in_file_order(stage):
    case = await stage.start(case_with(work("zebra"), work("apple"), work("mango")))
    assert await case.fired() == ["zebra", "apple", "mango"]


@pytest.mark.parametrize(
    ("guard", "fires"),
    [("false", 0), ("null", 0), ("empty", 0), ("0", 1), ('""', 1), ("[]", 1), ("null < 30", 1)],
)
async def test_a_guard_holds_unless_it_gives_false_null_or_nothing(stage, guard, fires):
    case = await stage.start(case_with(work("a", guard)))
    assert len(await case.fired()) == fires


async def test_the_filter_and_when_must_both_hold(stage):
    case = await stage.start(case_with(work("a", ".y", on={"contextChange": {"filter": ".x"}})))
    await case.signal("y", True)
    await case.signal("y", False)
    await case.signal("x", True)
    assert await case.fired() == []
    await case.signal("y", True)
    assert await case.fired() == ["a"]


async def test_a_guard_that_stays_true_fires_again_only_for_another_input(stage):
    a = giving("a")
    case = await stage.start(case_with(work("a", "true", input="{x}")), {"x": 1}, a)
    await case.settled()
    await case.after("unrelated", 1)
    await case.after("x", 1)
    await case.after("x", 2)
    await case.after("x", 1)
    assert a.inputs == [{"x": 1}, {"x": 2}, {"x": 1}]


async def test_true_is_another_input_than_one(stage):
    a = giving("a")
    case = await stage.start(case_with(work("a", "true", input=".x")), {"x": 1}, a)
    await case.settled()
    await case.after("x", True)
    assert list(map(repr, a.inputs)) == ["1", "True"]


async def test_a_guard_that_has_been_false_fires_again_for_the_same_input(stage):
    a = giving("a")
    case = await stage.start(case_with(work("a", ".go")), {"go": True}, a)
    await case.settled()
    await case.after("go", False)
    await case.after("go", True)
    assert a.inputs == [{}, {}]


async def test_a_guard_that_was_false_only_while_the_item_lived_does_not_fire_again(stage):
    a = held("a")
    case = await stage.start(case_with(work("a", ".go")), {"go": True}, a)
    call = await a.call()
    await case.signal("go", False)
    await case.signal("go", True)
    await call.answer()
    assert await case.fired() == ["a"]


async def test_an_input_that_changes_under_a_live_item_fires_when_that_has_ended(stage):
    a = held("a")
    case = await stage.start(case_with(work("a", "true", input=".x")), {"x": 1}, a)
    first = await a.call()
    await case.signal("x", 2)
    await case.signal("x", 3)
    assert await case.fired() == ["a"]
    await first.answer()
    assert (first.input, (await a.call()).input) == (1, 3)


async def test_with_the_whole_context_as_input_its_own_writes_do_not_count(stage):
    a = giving("a", "done")
    binding = work("a", "true", input=".", contextWrite={"busy": True})
    case = await stage.start(case_with(binding), {"x": 1}, a)
    await case.settled()
    assert a.inputs == [{"x": 1}]
    await case.after("y", 2)
    assert a.inputs == [{"x": 1}, {"x": 1, "busy": True, "a": "done", "y": 2}]


async def test_a_running_workers_result_counts_though_its_guard_has_turned_false(stage):
    a = held("a")
    case = await stage.start(case_with(work("a", ".go")), {"go": True}, a)
    call = await a.call()
    await case.signal("go", False)
    await call.answer(7)
    assert (await case.view()).working == {"go": False, "a": 7}


async def test_every_attempt_sees_the_input_of_the_firing(stage):
    a = giving("a", OSError("down"), backoff=60)
    case = await stage.start(case_with(work("a", input="{x}")), {"x": 1}, a)
    await case.settled()
    await case.signal("x", 2)
    await stage.advance(minutes=1)
    assert a.inputs == [{"x": 1}, {"x": 1}]


def listening(panel, when="true", **keys):
    return work("a", when, on={"contextChange": {"listenPanel": panel}}, **keys)


async def test_a_listening_binding_is_considered_at_the_start(stage):
    case = await stage.start(case_with(listening("notes"), panels=["notes"]))
    assert await case.fired() == ["a"]


async def test_a_listening_binding_is_considered_only_when_its_panel_changes(stage):
    a = giving("a")
    definition = case_with(listening("notes", ".go", input="{x}"), panels=["notes"])
    case = await stage.start(definition, {"x": 1}, a)
    await case.after("go", True)
    assert a.inputs == []
    await case.after("notes.n", 1)
    await case.after("x", 2)
    await case.after("notes.n", 1)
    assert a.inputs == [{"x": 1}]
    await case.after("notes.n", 2)
    assert a.inputs == [{"x": 1}, {"x": 2}]


async def test_a_change_to_the_panel_under_a_live_item_is_not_lost(stage):
    a = held("a")
    case = await stage.start(case_with(listening("notes", input=".notes"), panels=["notes"]), {}, a)
    first = await a.call()
    await case.signal("notes.n", 1)
    await first.answer()
    assert (await a.call()).input == {"n": 1}


async def test_a_change_to_the_panel_of_a_suspended_case_is_not_lost(stage):
    case = await stage.start(case_with(listening("notes", ".go"), panels=["notes"]))
    await case.signal("go", True)
    await case.suspend()
    await case.resume()
    assert await case.fired() == []
    await case.suspend()
    await case.signal("notes.n", 1)
    await case.resume()
    assert await case.fired() == ["a"]


async def test_the_guard_of_a_listening_binding_cannot_fail_while_it_is_not_considered(stage):
    case = await stage.start(case_with(listening("notes", ".x + 1 > 5"), panels=["notes"]))
    assert (await case.after("x", "text")).status == "WAITING"
    assert (await case.after("notes.n", 1)).status == "FAULTED"


async def test_context_write_lands_after_the_input_is_fixed_and_merges_in_depth(stage):
    a = held("a")
    binding = work("a", input="{job}", contextWrite={"job": {"state": "running"}})
    case = await stage.start(case_with(binding), {"job": {"id": 1}}, a)
    assert (await a.call()).input == {"job": {"id": 1}}
    assert (await case.view()).working == {"job": {"id": 1, "state": "running"}}


async def test_context_write_is_seen_by_the_next_binding(stage):
    claim = {"when": ".taken == null", "contextWrite": {"taken": True}}
    case = await stage.start(case_with(work("a", **claim), work("b", **claim), work("c", ".taken")))
    assert await case.fired() == ["a", "c"]


@pytest.mark.parametrize("strategy", ["FAIL", "FIRST_WRITER_WINS"])
async def test_context_write_never_conflicts_with_the_result(stage, strategy):
    binding = work("a", contextWrite={"a": "pending"}, conflictResolverStrategy=strategy)
    case = await stage.start(case_with(binding), {}, giving("a", "done"))
    assert (await case.settled()).working == {"a": "done"}


@pytest.mark.parametrize(
    ("strategy", "merged"),
    [
        (None, {"deep": {"new": 2}}),
        ("LAST_WRITER_WINS", {"deep": {"new": 2}}),
        ("FIRST_WRITER_WINS", {"deep": {"old": 1}, "kept": 0}),
        ("DEEP_MERGE", {"deep": {"old": 1, "new": 2}, "kept": 0}),
    ],
)
async def test_a_result_merges_by_its_strategy(stage, strategy, merged):
    keys = {"conflictResolverStrategy": strategy} if strategy else {}
    a = giving("a", {"r": {"deep": {"new": 2}}, "a": True})
    given = {"r": {"deep": {"old": 1}, "kept": 0}}
    case = await stage.start(case_with(work("a", output=".", **keys)), given, a)
    assert (await case.settled()).working == {"r": merged, "a": True}


async def test_a_conflict_under_fail_faults_the_case_and_keeps_the_result(stage):
    a = giving("a", {"r": 2, "a": True})
    binding = work("a", output=".", conflictResolverStrategy="FAIL")
    case = await stage.start(case_with(binding), {"r": 1}, a)
    view = await case.settled()
    assert (view.status, view.working) == ("FAULTED", {"r": 1})
    assert 'binding "a" would replace "r", which holds 1' in view.fault
    await case.signal("r", None)
    await case.retry()
    assert ((await case.settled()).working, len(a.inputs)) == ({"r": 2, "a": True}, 1)


async def test_an_override_replaces_the_capabilitys_input(stage):
    a = giving("a")
    binding = work("a", input="{x}", inputProjectionOverride="{y}")
    await (await stage.start(case_with(binding), {"x": 1, "y": 2}, a)).settled()
    assert a.inputs == [{"y": 2}]


async def test_a_result_that_is_no_object_faults_the_case_and_says_what_to_write(stage):
    case = await stage.start(case_with(work("a", output=".")), {}, giving("a", 3))
    assert "must give an object, such as {name: .} does, not 3" in (await case.settled()).fault


@pytest.mark.parametrize(
    ("guard", "cause"),
    [(".x + 1", '.x = "text"'), (".list[]", "value"), ("nan", "NaN")],
)
async def test_an_expression_that_goes_wrong_faults_with_its_name_and_line(stage, guard, cause):
    definition = case_with(work("broken", guard))
    case = await stage.start(definition, {"x": "text", "list": [1, 2]})
    fault = (await case.view()).fault
    line = next(n for n, text in enumerate(definition.source.split("\n"), 1) if '"when"' in text)
    assert fault.startswith(f'case.json:{line}: binding "broken"')
    assert cause in fault


async def test_the_signal_that_breaks_an_expression_is_kept(stage):
    case = await stage.start(case_with(work("a", ".x + 1 > 5")))
    view = await case.after("x", "text")
    assert (view.status, view.working) == ("FAULTED", {"x": "text"})
    await case.retry()
    assert (await case.view()).status == "FAULTED"
    await case.signal("x", 5)
    assert await case.fired() == []
    await case.retry()
    assert await case.fired() == ["a"]


def counting(limit):
    return case_with(work("n", ".n < 100", input=".n"), limits={"maxFirings": limit})


async def test_max_firings_faults_the_case_and_retry_allows_as_many_again(stage):
    case = await stage.start(counting(3), {"n": 0}, giving("n", lambda n: n + 1))
    view = await case.settled()
    assert view.working == {"n": 3}
    assert 'Binding "n" has fired 3 times (maxFirings)' in view.fault
    await case.retry()
    assert (await case.settled()).working == {"n": 6}


async def test_a_loop_of_exactly_max_firings_is_no_fault(stage):
    case = await stage.start(counting(3), {"n": 97}, giving("n", lambda n: n + 1))
    assert (await case.settled()).fault is None


@pytest.mark.parametrize("outside", ["signal", "task"])
async def test_input_from_outside_begins_the_count_of_firings_anew(stage, outside):
    ask = task("ask", "true", inputMapping="{ask}", outputMapping="{ask: .n}")
    definition = case_with(work("a", "true", input="{x, ask}"), ask, limits={"maxFirings": 2})
    case = await stage.start(definition, {}, giving("a"))
    for number in range(4):
        await case.settled()
        await (case.signal("x", number) if outside == "signal" else case.answer(n=number))
    assert ((await case.settled()).fault, len(await case.fired("a"))) == (None, 5)


async def test_a_result_of_null_writes_nothing_and_ends_the_item(stage):
    case = await stage.start(case_with(work("a", output=".")), {}, giving("a", None))
    view = await case.settled()
    assert (view.working, view.stalled, await case.fired()) == ({}, True, ["a"])
