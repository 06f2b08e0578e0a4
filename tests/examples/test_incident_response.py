from datetime import timedelta

import pytest

from casehub import Principal
from tests.examples.running import answer, input_of, open_example


@pytest.fixture
async def hub(db, clock):
    async with open_example("incident_response", db, clock) as hub:
        yield hub


@pytest.fixture
async def case(hub):
    case = await hub.start("incident-response", input_of("incident_response/alert.json"))
    await case.settle()
    return case


async def test_the_suspect_is_rolled_back_only_after_approval(hub, case):
    assert "rollback" not in (await answer(hub, case, "acknowledge", "ACKNOWLEDGED")).working
    view = await answer(hub, case, "roll-back", "APPROVED")
    assert (view.working["rollback"], view.stalled) == ({"deploy": "checkout-212"}, False)
    await case.signal("monitor.healthy", True)
    assert (await case.settle()).status == "COMPLETED"


async def test_a_refused_rollback_leads_to_a_repair_by_hand(hub, case):
    await answer(hub, case, "acknowledge", "ACKNOWLEDGED")
    await answer(hub, case, "roll-back", "REJECTED")
    view = await answer(hub, case, "mend-by-hand", "DONE", action="Restarted the pool")
    assert view.working.keys() & {"repair", "rollback"} == {"repair"}


async def test_a_recovery_withdraws_the_open_gate(hub, case):
    await answer(hub, case, "acknowledge", "ACKNOWLEDGED")
    await case.signal("monitor.healthy", True)
    assert (await hub.tasks(), "rollback" in (await case.settle()).working) == ([], False)


async def test_silence_reaches_the_leads_and_then_the_director(hub, case, clock, capsys):
    lead = hub.acting_as(Principal("lee", groups={"incident-leads"}))
    assert await lead.tasks() == []
    await clock.advance(timedelta(minutes=15))
    assert [task.overdue for task in await lead.tasks()] == [True]
    await clock.advance(timedelta(minutes=110))
    told = [line.partition(":")[0] for line in capsys.readouterr().out.splitlines()]
    assert sorted(told) == ["To director", "To incident-leads", *["To status-page"] * 4]
