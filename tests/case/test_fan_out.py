import pytest

from tests.definitions import case_with, task, work
from tests.hub.stage import giving, held


def reading(**keys):
    return work("read", input=None, **{"forEach": ".docs", "itemKey": ".id", **keys})


def docs(*ids, **versions):
    return [{"id": id, "v": v} for id, v in {**dict.fromkeys(ids, 1), **versions}.items()]


async def test_each_element_is_the_input_of_an_item_keyed_by_its_position(stage):
    definition = case_with(work("read", input=None, forEach=".docs"))
    case = await stage.start(definition, {"docs": ["a", "b"]}, giving("read", str.upper))
    assert (await case.settled()).working["read"] == {"0": "A", "1": "B"}


async def test_projections_see_the_item_and_its_key(stage):
    read = giving("read", 1)
    binding = work(
        "read",
        input="{key: $key, v: $item.v, lang}",
        output="{read: {($key): {was: $item.v, now: .}}}",
        forEach=".docs",
        itemKey=".id",
    )
    case = await stage.start(case_with(binding), {"docs": docs(a=5), "lang": "fr"}, read)
    assert (await case.settled()).working["read"] == {"a": {"was": 5, "now": 1}}
    assert read.inputs == [{"key": "a", "v": 5, "lang": "fr"}]


async def test_only_new_and_changed_elements_fire(stage):
    read = giving("read")
    case = await stage.start(case_with(reading()), {"docs": docs("a", "b")}, read)
    await case.settled()
    read.inputs.clear()
    await case.after("docs", docs("c", "b", a=2))
    assert sorted(read.inputs, key=str) == docs(a=2, c=1)


async def test_a_key_that_leaves_the_list_is_retracted_and_fires_again_on_its_return(stage):
    read = giving("read")
    case = await stage.start(case_with(reading()), {"docs": docs("a", "b")}, read)
    await case.settled()
    assert (await case.after("docs", docs("b"))).working["read"] == {"b": True}
    assert (await case.after("docs", [])).working == {"docs": []}
    assert (await case.after("docs", docs("a"))).working["read"] == {"a": True}
    assert len(read.inputs) == 3


async def test_a_key_that_leaves_the_list_has_its_work_cancelled_and_no_other(stage):
    read = held("read")
    case = await stage.start(case_with(reading()), {"docs": docs("a", "b")}, read)
    calls = {call.input["id"]: call for call in [await read.call(), await read.call()]}
    await case.signal("docs", docs("b"))
    await calls["a"].cancelled()
    await calls["b"].answer()
    assert (await case.view()).working["read"] == {"b": True}


async def test_evidence_counts_for_each_key_apart(stage):
    definition = case_with(reading(evidence="$item.v"))
    case = await stage.start(definition, {"docs": docs("a", "b")}, giving("read"))
    await case.settled()
    await case.suspend()
    assert (await case.after("docs", docs("b", a=2))).working["read"] == {"b": True}


async def test_nothing_fans_out_while_the_guard_is_false_or_the_list_is_missing(stage):
    case = await stage.start(case_with(reading(when=".go")), {"go": True})
    await case.signal("go", False)
    await case.signal("docs", docs("a"))
    assert (await case.fired(), (await case.view()).fault) == ([], None)


@pytest.mark.parametrize(
    ("listed", "complaint"),
    [
        ({"id": "a"}, "must give a list"),
        ([{"id": "a"}, {"id": "a"}], 'a key that no other element has, not "a"'),
        ([{"name": "a"}], "text or a whole number, not null"),
    ],
)
async def test_a_list_that_cannot_be_keyed_faults_the_case(stage, listed, complaint):
    case = await stage.start(case_with(reading()), {"docs": listed})
    assert complaint in (await case.view()).fault
    assert await case.fired() == []


async def test_a_list_that_is_broken_for_a_while_takes_no_result_back(stage):
    read = giving("read")
    case = await stage.start(case_with(reading()), {"docs": docs("a")}, read)
    await case.settled()
    assert (await case.after("docs", "garbled")).status == "FAULTED"
    await case.signal("docs", docs("a"))
    await case.retry()
    assert ((await case.settled()).working["read"], len(read.inputs)) == ({"a": True}, 1)


async def test_each_key_has_a_task_of_its_own(stage):
    vote = task("vote", forEach=".voters", itemKey=".", title="Vote")
    case = await stage.start(case_with(vote), {"voters": ["ana", "bo"]})
    first, second = await case.tasks()
    assert (first.input, second.input) == ("ana", "bo")
    await stage.hub.complete_task(second.id, "YES")
    assert (await case.view()).working["vote"] == {"bo": {"outcome": "YES", "completedBy": "local"}}
    assert (await case.task()).id == first.id


async def test_a_signal_for_one_key_completes_that_item_alone(stage):
    read = held("read")
    case = await stage.start(case_with(reading()), {"docs": docs("a", "b")}, read)
    calls = {call.input["id"]: call for call in [await read.call(), await read.call()]}
    await case.signal("read.a", "by hand")
    await calls["a"].cancelled()
    await calls["b"].answer("by worker")
    assert (await case.settled()).working["read"] == {"a": "by hand", "b": "by worker"}
    assert read.count == 2


async def test_exhaustion_is_written_under_the_key_that_failed(stage):
    read = giving("read", lambda doc: 1 / (doc["v"] - 1), attempts=1)
    definition = case_with(reading(outcomePolicy={"onFailure": "REROUTE"}))
    case = await stage.start(definition, {"docs": docs(a=1, b=2)}, read)
    assert (await case.settled()).working["read"] == {"a": {"status": "REROUTES_EXHAUSTED"}, "b": 1}


async def test_a_list_longer_than_max_firings_is_no_fault(stage):
    definition = case_with(reading(), limits={"maxFirings": 2})
    case = await stage.start(definition, {"docs": docs(*"abcde")}, giving("read"))
    assert len((await case.settled()).working["read"]) == 5


async def test_an_answer_that_read_one_keys_result_survives_the_retraction_of_another(stage):
    check = task("check", ".read.a != null and .check == null")
    definition = case_with(reading(), check)
    case = await stage.start(definition, {"docs": docs("a", "b")}, giving("read"))
    await case.settled()
    await case.answer("OK")
    assert "check" in (await case.after("docs", docs("a"))).working
    assert "check" not in (await case.after("docs", [])).working


async def test_the_result_of_one_key_is_replaced_not_mixed_when_it_fires_again(stage):
    read = giving("read", lambda doc: {f"field{doc['v']}": True})
    definition = case_with(reading(evidence="$item.v"))
    case = await stage.start(definition, {"docs": docs("a", "b")}, read)
    await case.settled()
    assert (await case.after("docs", docs("b", a=2))).working["read"]["a"] == {"field2": True}
