"""One action on all that a filter finds."""

import sqlite3
from contextlib import closing

import pytest

from casehub import CaseEnded, InvalidInput, PermissionDenied, worker
from casehub.hub import bulk
from casehub.storage.search import index
from tests.definitions import case_with, work
from tests.find.orders import ACME, ORDER, charger, found, started
from tests.hub.stage import giving, hearing, in_memory


def counts(result):
    return result.matched, result.changed, result.skipped, result.failed


async def test_a_retry_says_how_many_has_a_dry_run_and_can_be_repeated(stage, monkeypatch):
    monkeypatch.setattr(bulk, "_AT_ONCE", 2)
    charge, steps = charger(), []
    hub = await stage.open(ORDER, workers=[charge])
    errors = ["timed out", "timed out", "refused", "timed out"]
    ids = await started(hub, *({"error": each} for each in errors))
    await started(hub.acting_as(ACME), {"error": "timed out"})
    charge.mended = True

    dry = await hub.act_on_cases("retry", fault="timed out", dry_run=True)
    assert (counts(dry), await found(hub, status="faulted")) == ((3, 3, 0, 0), ids)
    real = await hub.act_on_cases("retry", fault="timed out", progress=steps.append)
    assert (counts(real), await found(hub, status="faulted")) == ((3, 3, 0, 0), [ids[2]])
    assert [counts(step) for step in steps] == [(3, 0, 0, 0), (3, 2, 0, 0), (3, 3, 0, 0)]
    assert counts(await hub.act_on_cases("retry", fault="timed out")) == (0, 0, 0, 0)
    assert await hub.acting_as(ACME).count(status="faulted") == 1


async def test_an_action_skips_the_cases_that_it_would_not_change(stage):
    hub = await stage.open(ORDER)
    *_, ended = await started(hub, {}, {}, {"done": True})
    changed = [
        (await hub.act_on_cases(action, definition="order")).changed
        for action in ("resume", "retry", "suspend", "suspend", "resume", "cancel", "cancel")
    ]
    assert changed == [0, 0, 2, 0, 2, 2, 0]
    assert await hub.count(status="cancelled") == 2
    assert await found(hub, status="completed") == [ended]


@in_memory
async def test_a_retry_revives_a_parked_job(stage):
    audit = hearing(CaseEnded, attempts=1)
    audit.error = OSError("The disk is full.")
    hub = await stage.open(ORDER, observers=[audit])
    [id] = await started(hub, {"done": True})
    audit.error = None

    assert (await hub.act_on_cases("retry", attention=True)).changed == 1
    await hub.case(id).settle()
    assert len(audit.events) == 2


async def test_a_parent_is_cancelled_before_it_can_fault_for_a_lost_child(stage, monkeypatch):
    monkeypatch.setattr(bulk, "_AT_ONCE", 2)
    hub = await stage.open(ORDER)
    [parent] = await started(hub, {"lines": [{"id": id, "asks": True} for id in "abcde"]})

    await hub.act_on_cases("cancel", definition="order")
    await hub.case(parent).settle()

    assert await hub.count(status="cancelled") == 6
    assert await stage.case(parent).logged("CaseFaulted") == []


@in_memory
async def test_a_case_that_stops_matching_before_its_turn_is_left_alone(stage, monkeypatch):
    hub = await stage.open(ORDER)
    first, second = await started(hub, {"amount": 1}, {"amount": 1})
    cancel = bulk._ACTIONS["cancel"]

    async def cancel_and_change_the_other(case):
        await case.cancel()
        await hub.case(second).signal("amount", 2)

    monkeypatch.setattr(bulk, "_AT_ONCE", 1)
    monkeypatch.setitem(bulk._ACTIONS, "cancel", cancel._replace(apply=cancel_and_change_the_other))

    assert counts(await hub.act_on_cases("cancel", where={"amount": 1})) == (2, 1, 1, 0)
    assert await found(hub, status="cancelled") == [first]


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
async def test_a_damaged_case_is_reported_and_the_rest_go_on(stage, db):
    damaged, whole = await started(await stage.open(ORDER), {}, {})
    await stage.close()
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("UPDATE commits SET at = at + 1 WHERE case_number = 1")
    hub = await stage.restart()

    result = await hub.act_on_cases("suspend", status="waiting")

    assert (counts(result), await found(hub, status="suspended")) == ((2, 1, 0, 1), [whole])
    assert "is damaged" in result.errors[damaged]


@in_memory
async def test_it_takes_a_role_a_known_action_and_a_filter(stage):
    hub = await stage.open(ORDER)
    await started(hub, {})

    with pytest.raises(PermissionDenied, match="operator"):
        await stage.person("vic").act_on_cases("cancel", status="waiting", dry_run=True)
    with pytest.raises(InvalidInput, match="actions are retry, cancel, suspend and resume"):
        await hub.act_on_cases("erase", status="waiting")
    for nothing in ({}, {"where": {}}, {"search": None}):
        with pytest.raises(InvalidInput, match="at least one filter"):
            await hub.act_on_cases("cancel", **nothing)
    assert await hub.count(status="waiting") == 1


GATED = case_with(work("pay", input=".amount", evidence=".amount", once=True, gate={}))


async def corrected_after_a_failure(stage, error="timed out", amount=90):
    """900 was approved and could not be paid, and the amount is now `amount`."""
    paid = []

    @worker("pay", attempts=1)
    async def pay(amount):
        if not paid:
            paid.append("failed")
            raise TimeoutError(error)
        paid.append(amount)
        return amount

    hub = await stage.open(GATED, workers=[pay])
    case = await hub.start(GATED.name, {"amount": 900})
    await hub.complete_task((await hub.tasks())[0].id, "APPROVED")
    await case.settle()
    await case.signal("amount", amount)
    return hub, case, paid


@pytest.mark.parametrize("row_shows_it", [True, False])
async def test_a_retry_for_another_fault_does_not_pay_on_an_approval_that_has_lapsed(
    stage, monkeypatch, row_shows_it
):
    if not row_shows_it:
        monkeypatch.setattr(index, "_LONGEST_FAULT", 80)
    hub, case, paid = await corrected_after_a_failure(stage)

    dry = await hub.act_on_cases("retry", fault="timed out", dry_run=True)
    real = await hub.act_on_cases("retry", fault="timed out")

    assert (dry.changed, counts(real)) == (0 if row_shows_it else 1, (1, 0, 1, 0))
    assert ((await case.settle()).status, paid) == ("FAULTED", ["failed"])


@in_memory
async def test_a_retry_that_names_the_old_evidence_accepts_it_as_the_fault_said(stage):
    hub, case, paid = await corrected_after_a_failure(stage)
    assert "retry lets it go on with its old input" in str(await case.explain())

    assert (await hub.act_on_cases("retry", fault="Marked once")).changed == 1
    await case.settle()
    assert paid == ["failed", 900]


QUOTES = [
    "the invoice was marked once already",
    'see\nBinding "pay" is marked once and has already acted, but it has left the list.',
]


@pytest.mark.parametrize("error", QUOTES)
async def test_a_fault_that_only_has_the_words_is_retried_like_any_other(stage, error):
    hub, case, paid = await corrected_after_a_failure(stage, error, amount=900)

    dry = await hub.act_on_cases("retry", status="faulted", dry_run=True)
    real = await hub.act_on_cases("retry", status="faulted")

    await case.settle()
    assert (dry.changed, real.changed, paid) == (1, 1, ["failed", 900])


async def test_naming_such_a_fault_accepts_no_old_evidence(stage):
    hub, case, paid = await corrected_after_a_failure(stage, QUOTES[0])
    [group] = await hub.fault_groups()

    for wanted in ({"fault": QUOTES[0]}, {"cause": group.cause}, {"fault": '"pay"'}):
        assert counts(await hub.act_on_cases("retry", **wanted)) == (1, 0, 1, 0)
    assert ((await case.settle()).status, paid) == ("FAULTED", ["failed"])


@in_memory
async def test_a_cause_names_the_old_evidence_of_its_own_binding_only(stage):
    acts = [work(name, input=".n", evidence=f".{name}Of", once=True) for name in ("pay", "ship")]
    one = await stage.start(case_with(*acts), {}, giving("pay"), giving("ship"))
    both = await stage.another()
    for case, paths in (one, ["payOf"]), (both, ["payOf", "shipOf"]):
        await case.settled()
        for path in paths:
            await case.signal(path, 1)
    [group] = await stage.hub.fault_groups()

    assert counts(await stage.hub.act_on_cases("retry", cause=group.cause)) == (2, 1, 1, 0)
    assert await found(stage.hub, status="faulted") == [both.id]


@in_memory
async def test_an_earlier_fault_does_not_hide_the_old_evidence_from_the_summary(stage):
    _, case, _ = await corrected_after_a_failure(stage)
    summary = (await case.explain()).summary
    assert 'timed out Also: Binding "pay" is marked once' in summary
