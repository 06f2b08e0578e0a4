import runpy
from datetime import timedelta

import pytest

from casehub import Principal, open_hub
from tests.examples.onboarding import APPLICATION, FOLDER, calls_in
from tests.examples.running import answer


@pytest.fixture
async def hub(db, clock, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(FOLDER)
    plan = runpy.run_path(FOLDER / "plan.py")["onboarding"]
    async with open_hub(db, definitions=[plan], clock=clock) as hub:
        yield hub


@pytest.fixture
async def case(hub):
    case = await hub.start("onboarding", APPLICATION)
    await case.settle()
    return case


@pytest.fixture
def calls(tmp_path):
    return lambda call, key: [each[key] for each in calls_in(tmp_path, call)]


@pytest.fixture
def report(hub, calls):
    async def report(*hits):
        for reference in calls("screen", "reference"):
            await hub.send(f"screening:{reference}", [], key="sanctions")
            await hub.send(f"screening:{reference}", list(hits), key="exposed")

    return report


def analyst(hub, name):
    return hub.acting_as(Principal(name, groups={"analysts"}))


async def test_a_clear_screening_needs_one_analyst(hub, case, report, calls):
    await report()
    view = await answer(analyst(hub, "ana"), case, "review", "APPROVED")
    assert view.working["screenings"] == {"Ada Moss": [], "Bo Lind": []}
    assert (view.status, [view.working["account"]]) == ("WAITING", calls("open", "account"))
    await case.signal("deposit", 500)
    assert ((await case.settle()).status, calls("close", "account")) == ("COMPLETED", [])


@pytest.mark.parametrize(
    ("outcome", "status", "accounts"), [("APPROVED", "WAITING", 1), ("REJECTED", "FAILED", 0)]
)
async def test_a_hit_needs_another_analyst(hub, case, report, calls, outcome, status, accounts):
    await report("A mayor")
    await answer(analyst(hub, "ana"), case, "review", "APPROVED")
    assert (await analyst(hub, "ana").tasks(), calls("open", "account")) == ([], [])
    view = await answer(analyst(hub, "ben"), case, "second_review", outcome)
    assert (view.status, len(calls("open", "account"))) == (status, accounts)


async def test_cases_are_found_by_an_owner_by_their_hits_and_by_the_account(hub, case, report):
    assert await hub.count(where={"hits": {">=": 0}}) == 0
    await report()
    view = await answer(analyst(hub, "ana"), case, "review", "APPROVED")
    found = await hub.cases(where={"owner": "Bo Lind", "account": view.working["account"]})
    assert ([each.id for each in found], await hub.count(where={"hits": 0})) == ([case.id], 2)


async def test_a_silent_provider_is_no_clear_screening(hub, case, clock):
    await clock.advance(timedelta(days=2))
    await answer(analyst(hub, "ana"), case, "review", "APPROVED")
    assert [task.binding for task in await hub.tasks()] == ["second_review"]


async def test_a_cancellation_closes_the_account(hub, case, report, calls):
    await report()
    view = await answer(analyst(hub, "ana"), case, "review", "APPROVED")
    await case.cancel()
    await case.settle()
    assert calls("close", "account") == [view.working["account"]]


async def test_a_corrected_document_screens_its_new_owner_and_voids_the_approval(
    hub, case, report, calls
):
    await report()
    before = await answer(analyst(hub, "ana"), case, "review", "APPROVED")
    deed = {"name": "deed", "text": "Di Roy holds 30%"}
    await case.signal("documents", [APPLICATION["documents"][0], deed])
    view = await case.settle()
    assert sorted(calls("screen", "owner")) == ["Ada Moss", "Bo Lind", "Di Roy"]
    assert view.working.keys().isdisjoint({"review", "account"})
    assert calls("close", "account") == [before.working["account"]]
    await report()
    view = await answer(analyst(hub, "ana"), case, "review", "APPROVED")
    assert calls("open", "account") == [before.working["account"], view.working["account"]]
    assert view.working["account"] != before.working["account"]
