import asyncio
from decimal import Decimal
from itertools import pairwise

import pytest

from casehub import (
    Conflict,
    DefinitionError,
    InvalidInput,
    Limits,
    NotFound,
    PermissionDenied,
    Principal,
    StorageError,
    open_hub,
)
from tests.definitions import case_with, source_with, task, work
from tests.hub.stage import giving, held, in_memory

PLAIN = case_with(done=".done")
ODD = {
    "large": 2**63 + 1,
    "huge": -(10**40),
    "fraction": 0.1,
    "whole": 1.0,
    "nul\0": "a\0b",
    "emoji": "🧾 e\u0301",
    "working": {"working": 1},
    "semantic": None,
    "actionGateRejected": {"a": True},
    "rows": [{"a": [{}]}, {"b": []}],
}


@pytest.mark.parametrize("padding", [0, 300], ids=["from the log", "from a snapshot"])
async def test_odd_data_is_the_same_after_a_restart(stage, padding):
    case = await stage.start(case_with(work("a", input=".")), ODD, giving("a", lambda given: given))
    await case.settled()
    await case.signal("signalled", ODD)
    await asyncio.gather(*(case.signal("padding", f"{n:100}") for n in range(padding)))
    before = await case.after("padding", None)
    await stage.restart()
    assert await case.view() == before
    expected = {**ODD, "a": ODD, "signalled": ODD, "padding": None}
    assert repr((await case.view()).working) == repr(expected)


@in_memory
async def test_changing_what_was_handed_in_or_out_changes_nothing_in_the_case(stage):
    def meddle(input):
        input["list"].append("worker")
        return result

    given, result, value = {"list": []}, [], []
    definition = case_with(
        work("a", input="."), task("t", inputMapping="{list}"), semanticData={"s": []}
    )
    case = await stage.start(definition, given, giving("a", meddle))
    await case.settled()
    view = await case.after("v", value)
    [done] = await case.logged("PlanItemCompleted")
    handed = [given["list"], result, value, view.working["list"], view.semantic["s"]]
    handed += [(await case.task()).input["list"], done.input["list"], done.output["a"]]
    for each in handed:
        each.append("caller")
    view = await case.view()
    assert (view.working, view.semantic) == ({"list": [], "a": [], "v": []}, {"s": []})


@pytest.mark.parametrize("fate", ["edited", "deleted"])
async def test_a_waiting_case_goes_on_under_its_own_version_of_the_file(stage, tmp_path, fate):
    file = tmp_path / "case.json"
    file.write_text(source_with(work("a", ".go", output="{by: 1}"), done=".by == 1"))
    hub = await stage.open(file, workers=[giving("a")])
    case = stage.case((await hub.start("case")).id)
    file.write_text(source_with(work("a", ".go", output="{by: 2}"), done=".by == 2"))
    if fate == "deleted":
        file.unlink()
    await stage.restart(definitions=[file] if fate == "edited" else [])
    view = await case.after("go", True)
    assert (view.status, view.working["by"]) == ("COMPLETED", 1)


async def test_starts_with_one_key_give_one_case(play):
    await play.open(PLAIN)
    first = await asyncio.gather(*(play.another({"a": 1, "b": 2}, key="k") for _ in range(5)))
    await play.interlude()
    again = await play.another({"b": 2, "a": 1}, key="k")
    assert {case.id for case in first} == {again.id} == {(await play.hub.find("case", "k")).id}
    with pytest.raises(Conflict, match=f"already started case {again.id}, with other input"):
        await play.another({"a": 2}, key="k")
    assert (len(await play.hub.cases()), await play.hub.find("case", "other")) == (1, None)


async def test_a_start_key_counts_per_tenant_and_name_but_not_per_version(stage):
    hub = await stage.open(PLAIN, case_with(version="2"), case_with(name="other"))
    acme = hub.acting_as(Principal("svc", tenant="acme", roles=["operator"]))
    cases = [await hub.start("case", key="k", version=version) for version in "12"]
    cases += [await hub.start("other", key="k"), await acme.start("case", key="k")]
    assert (cases[0].id == cases[1].id, len({case.id for case in cases})) == (True, 3)


async def test_signals_with_one_key_make_one_change(play):
    case = await play.start(PLAIN)
    await asyncio.gather(*(case.signal("x", 1, key="k") for _ in range(3)))
    await case.signal("x", 2)
    await play.interlude()
    await case.signal("x", 1, key="k")
    with pytest.raises(Conflict, match="for something else"):
        await case.signal("x", 3, key="k")
    assert ((await case.view()).working, len(await case.logged("Signalled"))) == ({"x": 2}, 2)


@in_memory
async def test_a_refused_signal_does_not_use_up_its_key(stage):
    case = await stage.start(PLAIN, {"x": 1})
    with pytest.raises(InvalidInput):
        await case.signal("x.y", 1, key="k")
    await case.signal("y", 1, key="k")
    assert (await case.view()).working == {"x": 1, "y": 1}


async def test_a_final_case_takes_nothing_but_the_repeat_of_a_key(play):
    case = await play.start(case_with(task("a"), task("b"), done=".done"))
    a, b = await case.tasks()
    await play.hub.complete_task(a.id, key="answer")
    await case.signal("done", True, key="last")
    await play.interlude()
    before = await case.view()
    await case.signal("done", True, key="last")
    await play.hub.complete_task(a.id, key="answer")
    for act in (case.suspend, case.resume, case.retry, case.cancel, lambda: case.signal("x", 1)):
        with pytest.raises(Conflict, match="is COMPLETED and cannot"):
            await act()
    with pytest.raises(Conflict, match="ended"):
        await play.hub.complete_task(b.id)
    assert await case.view() == before


async def test_a_suspended_case_keeps_what_arrives_and_acts_on_it_at_resume(play):
    a, b = held("a"), giving("b")
    definition = case_with(work("a"), task("t"), work("b", ".a and .t and .x"), done=".b")
    case = await play.start(definition, {}, a, b)
    call = await a.call()
    await case.suspend()
    await case.suspend()
    await call.answer()
    await case.answer()
    await play.interlude()
    view = await case.after("x", 1)
    assert (view.status, view.working.keys(), b.inputs) == ("SUSPENDED", {"a", "t", "x"}, [])
    await case.resume()
    assert (await case.settled()).status == "COMPLETED"


async def test_suspension_holds_back_further_attempts(stage):
    a = giving("a", OSError(), backoff=60)
    case = await stage.start(case_with(work("a")), {}, a)
    await case.settled()
    await case.suspend()
    await stage.advance(hours=1)
    assert len(a.inputs) == 1
    await case.resume()
    await case.settled()
    assert len(a.inputs) == 2


async def test_suspending_and_resuming_does_not_call_running_work_again(stage):
    a = held("a")
    case = await stage.start(case_with(work("a")), {}, a)
    call = await a.call()
    await case.suspend()
    await case.resume()
    await call.answer()
    assert ((await case.settled()).working, a.count) == ({"a": True}, 1)


@in_memory
async def test_a_faulted_case_keeps_results_and_completes_only_at_retry(stage):
    a = held("a")
    case = await stage.start(case_with(work("a"), work("b", ".x + 1 > 5"), done=".a"), {}, a)
    call = await a.call()
    await case.signal("x", "text")
    await call.answer()
    await case.resume()
    assert (await case.after("x", 0)).status == "FAULTED"
    await case.retry()
    assert (await case.view()).status == "COMPLETED"


async def test_cancelling_stops_the_work_and_may_be_repeated(stage):
    a = held("a")
    case = await stage.start(case_with(work("a")), {}, a)
    call, waiting = await a.call(), asyncio.ensure_future(case.wait())
    await case.cancel()
    await case.cancel()
    await call.cancelled()
    assert (await waiting).status == "CANCELLED"


@in_memory
async def test_waiting_ends_at_its_timeout(stage):
    case = await stage.start(case_with(work("a")), {}, held("a"))
    for wait in (case.wait, case.settle):
        with pytest.raises(TimeoutError):
            await wait(timeout=0.01)


@in_memory
async def test_a_name_means_its_highest_version_and_must_not_be_ambiguous(stage):
    versions = [case_with(version=version) for version in ("1.9", "1.10")]
    twins = [case_with(name="twin", namespace=namespace) for namespace in "ab"]
    hub = await stage.open(*versions, *twins)
    assert (await (await hub.start("case")).view()).version == "1.10"
    assert (await (await hub.start("b/twin")).view()).namespace == "b"
    with pytest.raises(InvalidInput, match="Write a/twin or b/twin"):
        await hub.start("twin")
    with pytest.raises(NotFound, match="This hub has: case, twin"):
        await hub.start("cas")
    with pytest.raises(NotFound, match=r"This hub has: 1\.9, 1\.10"):
        await hub.start("case", version="2")


@in_memory
async def test_two_files_cannot_claim_one_version(stage):
    with pytest.raises(DefinitionError, match="also defined, differently"):
        await stage.open(PLAIN, case_with())


async def test_cases_are_listed_newest_first_by_filter_and_in_pages(stage):
    await stage.open(case_with(done=".done", subjects=[".who"]), case_with(name="other"))
    a, b, c = [await stage.another({"who": who}) for who in ("ana", "bo", ["bo", "cy"])]
    other = await stage.hub.start("other")
    await a.signal("who", "cy")
    await b.signal("done", True)

    async def listed(**filters):
        return [view.id for view in await stage.hub.cases(**filters)]

    assert await listed(limit=2) == [other.id, c.id]
    assert await listed(after=c.id) == [b.id, a.id]
    assert await listed(status="COMPLETED") == [b.id]
    assert await listed(definition="test/case", status="WAITING") == [c.id, a.id]
    assert await listed(subject="cy") == [c.id, a.id]
    assert await listed(subject="ana") == [a.id]


async def test_a_unique_prefix_names_a_case_or_a_task(stage):
    await stage.open(case_with(task("t")))
    ids = sorted(case.id for case in await asyncio.gather(*(stage.another() for _ in range(17))))
    shared = next(one[0] for one, other in pairwise(ids) if one[0] == other[0])
    with pytest.raises(InvalidInput, match="more than one case"):
        await stage.hub.case(shared).view()
    [open_task] = await stage.hub.tasks(case_id=ids[0][:12])
    assert (await stage.hub.complete_task(open_task.id[:12])).id == ids[0]


async def test_an_id_that_names_nothing_is_not_found(stage):
    await stage.start(case_with(task("t")))
    for id in ("f" * 24, "", "%", "it's", "\0", "\ud800"):
        for ask in (stage.hub.case(id).view(), stage.hub.complete_task(id)):
            with pytest.raises(NotFound):
                await ask


async def test_another_tenants_case_does_not_exist(stage):
    await stage.open(case_with(task("t"), subjects=['"ana"']))
    ours = await stage.another(key="k")
    before, open_task = await ours.view(), await ours.task()
    hub = stage.hub.acting_as(Principal("root", tenant="acme", roles=["admin"]))
    case = hub.case(ours.id)
    for ask in (
        *(case.view(), case.events(), case.wait(), case.settle(), case.explain()),
        *(case.signal("x", 1), case.cancel(), case.suspend(), case.retry(), case.migrate(PLAIN)),
        *(hub.case(ours.id[:8]).view(), anext(hub.subscribe(case_id=ours.id))),
        *(hub.tasks(case_id=ours.id), hub.task(open_task.id), hub.complete_task(open_task.id)),
    ):
        with pytest.raises(NotFound):
            await ask
    assert await hub.cases() == await hub.cases(subject="ana") == await hub.tasks() == []
    assert (await hub.find("case", "k"), await ours.view()) == (None, before)


@in_memory
async def test_anyone_may_look_an_operator_may_steer_and_an_admin_may_migrate(stage):
    ours = await stage.start(PLAIN)
    guest, operator = stage.person("guest"), stage.person("op", roles=["operator"])
    case = guest.case(ours.id)
    assert (await guest.cases(), len(await case.events())) == ([await case.view()], 1)
    for act in (
        *(guest.start("case"), case.signal("x", 1)),
        *(case.cancel(), case.suspend(), case.resume(), case.retry()),
    ):
        with pytest.raises(PermissionDenied, match='"guest" needs the role "operator"'):
            await act
    with pytest.raises(PermissionDenied, match='needs the role "admin"'):
        await operator.case(ours.id).migrate(case_with(), dry_run=True)
    await operator.case(ours.id).cancel()
    assert [event.data.get("actor") for event in await case.events()] == ["local", "op"]


@in_memory
async def test_only_the_hub_that_was_opened_may_act_as_someone_else(stage):
    a = held("a")
    await stage.start(case_with(work("a")), {}, a)
    for hub in (stage.person("local", roles=["admin"]), (await a.call()).work.hub):
        with pytest.raises(PermissionDenied, match="cannot act as someone else"):
            hub.acting_as(Principal("ana"))


@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        ({"a": [1, float("nan")]}, r"\.a\[1\] is NaN"),
        ({"a": Decimal(1)}, r"\.a is of type Decimal"),
        ({"a": "x" * 2000}, "limit value_bytes of 1,000"),
        ({"a": [[[[[1]]]]]}, "limit nesting of 5"),
    ],
)
@in_memory
async def test_a_value_is_refused_at_the_door_with_its_place(stage, value, complaint):
    limits = Limits(value_bytes=1000, nesting=5)
    case = await stage.start(case_with(task("t")), limits=limits)
    before, id = await case.view(), (await case.task()).id
    for act in (
        *(stage.another(value), stage.another(semantic=value)),
        *(case.signal("x", value), stage.hub.complete_task(id, data=value)),
    ):
        with pytest.raises(InvalidInput, match=complaint):
            await act
    assert await stage.hub.cases() == [before]


@in_memory
async def test_a_path_counts_towards_the_limit_on_nesting(stage):
    case = await stage.start(PLAIN, limits=Limits(nesting=3))
    await case.signal("a.b.c", 1)
    for path, value in [("x.b.c", [1]), ("x.b.c.d", 1)]:
        with pytest.raises(InvalidInput, match="nesting"):
            await case.signal(path, value)


@in_memory
async def test_a_context_may_be_rewritten_for_ever_but_not_outgrow_its_limit(stage):
    a = giving("a", {"a": "x" * 1500})
    case = await stage.start(
        case_with(work("a", ".go", output=".")), {}, a, limits=Limits(context_bytes=3000)
    )
    for letter in "abcde":
        await case.signal("text", letter * 1500)
    for act in (case.signal("more", "x" * 1500), stage.another({"text": "x" * 3000})):
        with pytest.raises(InvalidInput, match="limit context_bytes of 3,000"):
            await act
    assert "limit context_bytes" in (await case.after("go", True)).fault
    await case.retry()
    assert "limit context_bytes" in (await case.view()).fault
    await case.signal("text", None)
    await case.retry()
    assert ((await case.settled()).working["a"], len(a.inputs)) == ("x" * 1500, 1)


@in_memory
async def test_a_projection_cannot_multiply_a_result_past_the_limit_on_the_context(stage):
    binding = work("a", output="{a: [., ., ., .]}")
    limits = Limits(context_bytes=3000)
    case = await stage.start(case_with(binding), {}, giving("a", "x" * 1000), limits=limits)
    assert "limit context_bytes" in (await case.settled()).fault


@in_memory
async def test_a_definition_over_its_limit_is_refused_by_name(stage, tmp_path):
    (tmp_path / "case.json").write_text(source_with(work("a")))
    with pytest.raises(DefinitionError, match="definition_bytes"):
        await stage.open(tmp_path / "case.json", limits=Limits(definition_bytes=100))


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda hub: hub.start("case", [1]), "must be an object"),
        (lambda hub: hub.start("case", key=""), "key must be text"),
        (lambda hub: hub.start(PLAIN), "name must be text"),
        (lambda hub: hub.cases(status="DONE"), "The statuses are RUNNING, WAITING"),
        (lambda hub: hub.cases(limit=0), "1 or more"),
        (lambda hub: hub.tasks(limit="5"), "whole number"),
        (lambda hub: hub.case(7).view(), "is text"),
        (lambda hub: anext(hub.subscribe(after="yesterday")), "not the cursor"),
    ],
)
@in_memory
async def test_a_bad_argument_is_told_what_is_allowed(stage, call, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        await call(await stage.open(PLAIN))


async def test_a_closed_hub_says_so_to_those_who_call_or_still_wait(db):
    async with open_hub(db, definitions=[PLAIN]) as hub:
        case = await hub.start("case")
        waiting = asyncio.ensure_future(case.wait())
        await case.view()
    for act in (hub.start("case"), case.view(), waiting):
        with pytest.raises(StorageError, match="closed"):
            await act


async def test_a_caller_who_gives_up_does_not_disturb_the_others(stage):
    case = await stage.start(PLAIN)
    signals = [asyncio.ensure_future(case.signal(name, 1)) for name in "abc"]
    await asyncio.sleep(0)
    signals[1].cancel()
    await asyncio.gather(signals[0], signals[2])
    assert {"a", "c"} <= (await case.view()).working.keys()
