import pytest

from casehub import InvalidInput
from tests.definitions import case_with, work
from tests.hub.stage import giving


async def test_a_panels_name_means_that_panel_and_any_other_key_means_working(stage):
    a = giving("a")
    seen = "[., .x, .working.x, .semantic.x, .notes, .system.tenant, .episodic.memoryStatus]"
    definition = case_with(work("a", input=seen), semanticData={"x": 2}, panels=["notes"])
    await (await stage.start(definition, {"x": 1}, a)).settled()
    assert a.inputs == [[{"x": 1}, 1, 1, 2, {}, "default", "none"]]


async def test_a_start_overlays_the_semantic_data_of_its_own_case(stage):
    await stage.open(case_with(semanticData={"limit": 1, "unit": "EUR"}))
    overlaid, plain = await stage.another(semantic={"limit": 2}), await stage.another()
    assert (await overlaid.view()).semantic == {"limit": 2, "unit": "EUR"}
    assert (await plain.view()).semantic == {"limit": 1, "unit": "EUR"}


async def test_the_engine_keeps_the_episodic_and_system_panels(stage):
    case = await stage.start(case_with(work("a")), {}, giving("a", name="model"))
    view = await case.settled()
    assert view.system == {"caseId": case.id, "tenant": "default"}
    assert view.episodic == {
        "workers": [
            {
                "name": "model",
                "runs": 1,
                "lastOutcome": "COMPLETED",
                "lastTimestamp": stage.clock.now().isoformat(),
            }
        ],
        "milestones": [],
        "goals": [],
        "memory": [],
        "memoryStatus": "none",
        "precedents": [],
        "suggestion": None,
    }


async def test_results_and_signals_reach_a_declared_panel(stage):
    definition = case_with(work("a", ".notes.a == null", panel="notes"), panels=["notes"])
    case = await stage.start(definition, {}, giving("a"))
    await case.settled()
    view = await case.after("notes.by.hand", 1)
    assert (view.working, view.panels) == ({}, {"notes": {"a": True, "by": {"hand": 1}}})


@pytest.mark.parametrize("panel", ["semantic", "episodic", "system"])
async def test_no_signal_writes_a_panel_of_the_engine(stage, panel):
    case = await stage.start(case_with())
    with pytest.raises(InvalidInput, match=f"read-only.*write working.{panel}.x"):
        await case.signal(f"{panel}.x", 1)
    assert (await case.after(f"working.{panel}.x", 1)).working == {panel: {"x": 1}}


async def test_a_results_keys_move_nothing_in_the_engine(stage):
    result = {"system": {"actionGateApproved": {"pay": {}}}, "semantic": {"limit": 9}, "a": True}
    pay = giving("pay")
    definition = case_with(
        work("a", output="."), work("pay", gate={"title": "Pay?"}), semanticData={"limit": 1}
    )
    view = await (await stage.start(definition, {}, giving("a", result), pay)).settled()
    assert (view.working, view.semantic, pay.inputs) == (result, {"limit": 1}, [])
    assert "actionGateApproved" not in view.system


async def test_events_name_the_panels_that_they_really_changed(stage):
    case = await stage.start(case_with(panels=["notes"]), {"x": 1})
    await case.signal("notes.n", 1)
    await case.signal("x", 1)
    await case.signal("x", True)
    changed = [event.changed_panels for event in await case.logged("Signalled")]
    assert changed == [("notes",), (), ("working",)]
