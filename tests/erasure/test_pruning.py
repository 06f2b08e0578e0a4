from datetime import timedelta

import pytest

from casehub import (
    CaseEnded,
    InvalidInput,
    NotFound,
    PermissionDenied,
    Principal,
    observer,
    open_hub,
)
from tests.erasure.shop import ORDER, order
from tests.erasure.traces import holds

MONTH = timedelta(days=30)


async def test_pruning_takes_only_the_tenants_old_final_cases_that_are_not_held(db, clock):
    async with open_hub(db, definitions=[ORDER], clock=clock) as hub:
        acme = hub.acting_as(Principal("root", tenant="acme", roles={"admin"}))
        old, held, foreign = await order(hub, "a"), await order(hub, "b"), await order(acme, "c")
        still_open = await order(hub, "d", close=False)
        await held.hold("An audit.")
        await clock.advance(2 * MONTH)
        recent = await order(hub, "e")
        await recent.settle()

        planned = await hub.prune(older_than=MONTH, dry_run=True)
        assert len(await hub.cases()) == 4
        done = await hub.prune(older_than=MONTH)

        assert (done.pruned, done.held) == (planned.pruned, planned.held) == (1, [held.id])
        assert [view.id for view in await hub.cases()] == [recent.id, still_open.id, held.id]
        assert (await foreign.view()).status == "COMPLETED"
        with pytest.raises(NotFound):
            await old.view()


async def test_a_pruned_cases_precedent_stays_and_can_still_be_erased(db, clock):
    async with open_hub(db, definitions=[ORDER], clock=clock) as hub:
        await order(hub, "zeldapeng")
        await clock.advance(2 * MONTH)
        assert (await hub.prune(older_than=MONTH)).pruned == 1
        later = await (await order(hub, "otto", close=False)).view()
        assert [each["problem"] for each in later.episodic["precedents"]] == ["zeldapeng"]
        assert (await hub.erase_subject("customer:zeldapeng")).counts["precedents"] == 1
    assert not await holds(db, "zeldapeng")


async def test_a_case_whose_observer_has_not_heard_of_it_is_not_pruned(db, clock):
    async with open_hub(db, observers=[observer(CaseEnded, name="audit")(lambda event: None)]):
        pass
    async with open_hub(db, definitions=[ORDER], clock=clock) as hub:
        await order(hub, "a")
        await clock.advance(2 * MONTH)
        assert (await hub.prune(older_than=MONTH)).pruned == 0
        await hub.retire("audit")
        assert (await hub.prune(older_than=MONTH)).pruned == 1


async def test_pruning_needs_an_admin_and_an_age():
    async with open_hub(":memory:") as hub:
        with pytest.raises(PermissionDenied, match="admin"):
            await hub.acting_as(Principal("op", roles={"operator"})).prune(older_than=MONTH)
        with pytest.raises(InvalidInput, match="older_than"):
            await hub.prune(older_than=-MONTH)


async def test_a_case_with_a_parked_observer_is_not_pruned(db, clock):
    broken = observer(CaseEnded, name="audit", attempts=1)(lambda event: 1 / 0)
    async with open_hub(db, definitions=[ORDER], observers=[broken], clock=clock) as hub:
        await order(hub, "a")
        await clock.advance(2 * MONTH)
        assert (await hub.prune(older_than=MONTH)).pruned == 0
