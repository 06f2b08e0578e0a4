from datetime import timedelta

import pytest

from casehub import Principal
from tests.examples.running import answer, input_of, open_example

CLAIM = input_of("insurance_claim/claim.yaml")


@pytest.fixture
async def hub(db, clock):
    async with open_example("insurance_claim", db, clock) as hub:
        yield hub


@pytest.fixture
async def case(hub):
    case = await hub.start("insurance-claim", CLAIM)
    await case.settle()
    return case


def adjuster(hub, name):
    return hub.acting_as(Principal(name, groups={"adjusters"}))


async def test_a_small_sum_is_paid_with_no_vote(hub, case):
    view = await answer(adjuster(hub, "ana"), case, "adjuster", "ACCEPTED", amount=5000)
    assert (view.status, view.working["payout"]["amount"]) == ("COMPLETED", 5000)
    assert view.working["estimate"] == {"claimed": 7440.5, "amount": 7190.5}


async def test_a_claim_need_not_have_an_excess(hub):
    case = await hub.start("insurance-claim", {**CLAIM, "claim": {"id": 1, "customer": "c1"}})
    assert (await case.settle()).working["estimate"] == {"claimed": 7440.5, "amount": 7440.5}


@pytest.mark.parametrize(
    ("votes", "status"),
    [
        (["APPROVED", "APPROVED"], "COMPLETED"),
        (["APPROVED", "REJECTED", "APPROVED"], "COMPLETED"),
        (["REJECTED", "APPROVED", "REJECTED"], "FAILED"),
    ],
)
async def test_a_large_sum_needs_two_of_three_other_adjusters(hub, case, votes, status):
    voter = adjuster(hub, "ana")
    view = await answer(voter, case, "adjuster", "ACCEPTED", amount=7000)
    for number, vote in enumerate(votes):
        assert (view.status, await voter.tasks()) == ("WAITING", [])
        voter = adjuster(hub, f"voter-{number}")
        view = await answer(voter, case, "vote", vote)
    assert (view.status, "payout" in view.working) == (status, status == "COMPLETED")


async def test_a_changed_document_is_read_alone_and_voids_the_answers(hub, case):
    await answer(adjuster(hub, "ana"), case, "adjuster", "ACCEPTED", amount=7000)
    await answer(adjuster(hub, "ben"), case, "vote", "APPROVED")
    await case.signal(
        "documents", [*CLAIM["documents"][:2], {"name": "floor", "text": "Total 900"}]
    )
    view = await case.settle()
    assert {each["name"]: each["runs"] for each in view.episodic["workers"]}["extract"] == 4
    assert view.working.keys().isdisjoint({"assessment", "votes"})
    assert [task.title for task in await hub.tasks()] == [
        "Assess claim CL-204, estimated at 1130.5"
    ]


async def test_the_adjusters_are_reminded_once_after_three_days(case, clock, capsys):
    await clock.advance(timedelta(days=2, hours=23))
    assert capsys.readouterr().out == ""
    await clock.advance(timedelta(days=10))
    assert capsys.readouterr().out.count("has waited for three days") == 1
