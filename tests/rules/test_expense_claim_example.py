"""examples/expense_claim: rules, an agent and a person in one case."""

import json
import runpy
from pathlib import Path

import pytest

from casehub import Principal, open_hub
from casehub.definition import load_definition
from casehub.errors import PermissionDenied

EXAMPLE = Path(__file__).parents[2] / "examples" / "expense_claim"
ANA = Principal("ana", groups={"managers"})


@pytest.fixture
def claim():
    return json.loads((EXAMPLE / "claim.json").read_text())


@pytest.fixture
async def hub(monkeypatch):
    monkeypatch.delenv("MODEL", raising=False)
    names = runpy.run_path(str(EXAMPLE / "workers.py"))
    workers = [names["check_policy"], names["brief"]]
    async with open_hub(":memory:", definitions=[EXAMPLE / "case.yaml"], workers=workers) as hub:
        yield hub


async def waiting(hub, claim):
    case = await hub.start("expense-claim", claim)
    await case.settle()
    [task] = await hub.acting_as(ANA).tasks(case_id=case.id)
    return case, task


def test_the_definition_loads_with_no_warnings():
    assert not load_definition(EXAMPLE / "case.yaml").warnings


@pytest.mark.parametrize(("outcome", "status"), [("APPROVED", "COMPLETED"), ("REJECTED", "FAILED")])
async def test_a_manager_decides_with_the_breaches_and_the_briefing(hub, claim, outcome, status):
    case, task = await waiting(hub, claim)
    assert task.input["breaches"] == [
        {"item": "Dinner", "reason": "no receipt"},
        {"item": "Hotel", "reason": "60.00 over the allowance"},
    ]
    assert task.input["briefing"]["advice"] == "ask"
    await hub.acting_as(ANA).complete_task(task.id, outcome)
    assert (await case.wait(timeout=30)).status == status


async def test_nobody_approves_their_own_claim(hub, claim):
    _, task = await waiting(hub, claim)
    ben = hub.acting_as(Principal("ben", groups={"managers"}))
    with pytest.raises(PermissionDenied):
        await ben.complete_task(task.id, "APPROVED")


async def test_a_claim_corrected_to_fit_the_policy_needs_no_model_and_no_manager(hub, claim):
    case, _ = await waiting(hub, claim)
    await case.signal("claim.expenses", claim["claim"]["expenses"][:1])
    view = await case.wait(timeout=30)
    assert (view.status, view.working["breaches"]) == ("COMPLETED", [])
    assert "briefing" not in view.working
