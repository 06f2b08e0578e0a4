"""What needs attention, and why."""

import pytest

from casehub import CaseEnded, FaultGroup
from casehub.case.explain.causes import cause_of
from casehub.storage.tables.log import Log
from tests.definitions import define
from tests.find.orders import ACME, ORDER, charger, found, started
from tests.hub.stage import giving, hearing


async def reasons(hub, **filters):
    return {case.id: case.attention for case in await hub.summaries(**filters)}


async def test_each_kind_of_trouble_needs_attention_until_it_is_over(stage):
    audit, charge = hearing(CaseEnded, attempts=1), charger()
    audit.error = OSError("The disk is full.")
    hub = await stage.open(ORDER, workers=[charge], observers=[audit])
    fine, faulted, stalled, unserved, parked = await started(
        hub, {}, {"error": "down"}, {"asks": False}, {"ships": True}, {"done": True}
    )
    assert await reasons(hub, attention=True) == {
        faulted: ["faulted"],
        stalled: ["stalled"],
        unserved: ["no worker"],
        parked: ["parked job"],
    }
    assert await reasons(hub, attention=False) == {fine: []}

    audit.error, charge.mended = None, True
    hub = await stage.restart(workers=[charge, giving("ship")])
    await hub.case(stalled).signal("asks", True)
    for id in (faulted, parked):
        await hub.case(id).retry()
    for id in (faulted, unserved, parked):
        await hub.case(id).settle()
    assert await reasons(hub, attention=True) == {}


async def test_another_tenants_waiting_work_neither_shows_nor_hides_any(stage):
    hub = await stage.open(ORDER)
    [ours] = await started(hub, {"ships": True})
    await started(hub.acting_as(ACME), *[{"lines": [{"id": "a", "ships": True}]}] * 2)

    assert await reasons(hub, attention=True, limit=1) == {ours: ["no worker"]}
    assert await hub.count(attention=True) == 1


async def test_a_parked_undo_needs_attention_and_is_retried_with_the_rest(stage):
    spec = """
    capabilities: [{name: book, outputProjection: "{booked: .}"}, {name: unbook}]
    bindings: [{name: book, when: .booked == null, capability: book, undo: unbook}]
    """
    unbook = giving("unbook", OSError("The line is dead."), attempts=1)
    case = await stage.start(define(spec), {}, giving("book"), unbook)
    await case.settled()
    await case.cancel()
    await case.settled()
    assert await reasons(stage.hub, attention=True) == {case.id: ["parked job"]}

    unbook.result = True
    await stage.hub.act_on_cases("retry", attention=True)
    await case.settled()
    assert (len(unbook.inputs), await reasons(stage.hub, attention=True)) == (2, {})


async def test_ancestors_need_attention_and_a_list_folds_no_case(stage, monkeypatch):
    hub = await stage.open(ORDER, workers=[charger()])
    deep = {"id": "deep", "lines": [{"id": "bad", "error": "down"}]}
    [top] = await started(hub, {"id": "top", "lines": [{"id": "fine", "asks": True}, deep]})
    hub = await stage.restart()
    monkeypatch.delattr(Log, "load_at")

    rows = await hub.summaries(attention=True)
    assert [(row.label, row.parent_binding, row.parent_key, row.attention) for row in rows] == [
        ("Order bad of", "lines", "bad", ["faulted"]),
        ("Order deep of", "lines", "deep", ["sub-case"]),
        ("Order top of", None, None, ["sub-case"]),
    ]
    assert "ConnectionError: down" in rows[0].fault
    assert await found(hub, parent=top[:8], attention=True) == [rows[1].id]
    assert [group.count for group in await hub.fault_groups()] == [1]


async def test_faults_are_found_by_their_text_and_grouped_by_cause(stage):
    charge = charger()
    hub = await stage.open(ORDER, workers=[charge])
    errors = ["Order p1 timed  out", "Order p22 timed out", "100% of\0quota_used"]
    one, two, other = await started(hub, *({"error": each} for each in errors))
    await started(hub.acting_as(ACME), {"error": errors[0]})
    await hub.case(two).suspend()
    failed = 'Binding "charge" failed: worker "charge": ConnectionError:'

    groups = await hub.fault_groups()
    assert groups == [
        FaultGroup(cause=f"{failed} Order … timed out", count=2),
        FaultGroup(cause=f"{failed} …% of quota_used", count=1),
    ]
    assert await found(hub, fault="TIMED OUT") == [one, two]
    assert await found(hub, cause=groups[0].cause) == [one, two]
    assert await found(hub, fault="%") == await found(hub, fault="_") == [other]
    assert await hub.fault_groups(fault="quota") == groups[1:]

    charge.mended = True
    await hub.case(one).retry()
    await hub.case(two).cancel()
    assert await found(hub, fault="timed out") == []


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (
            'Binding "step2" for "a "b" c" failed: worker "w1", attempt 3: HTTP 503 from a@x.org.',
            'Binding "step2" failed: worker "w1": HTTP 503 from ….',
        ),
        (
            'case.yaml:4: binding "b", when: `.a + 1` failed: string ("x") cannot be added. '
            'It read .a = "x".',
            'case.yaml:4: binding "b", when: `.a + 1` failed: string (…) cannot be added.',
        ),
        (
            'The task "Check Ana" of binding "review" has passed its deadline.',
            'The task … of binding "review" has passed its deadline.',
        ),
    ],
)
def test_a_cause_keeps_names_and_drops_particulars(fault, cause):
    assert cause_of(fault) == cause
