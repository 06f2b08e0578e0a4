"""Payloads that GitHub really sent, from the examples of github.com/octokit/webhooks."""

import random
from pathlib import Path

import pytest

from tests.review.github.stand_in import signed

PAYLOADS = Path(__file__).parents[4] / "shared" / "data" / "github"
HEAD = "ec26c3e57ca3a959ca5aad62de7213c562f8c821"

pytestmark = pytest.mark.skipif(not PAYLOADS.is_dir(), reason="The real payloads are not here.")


@pytest.fixture(autouse=True)
def their_repository(github):
    github.create(186853002, "Codertocat/Hello-World")


async def deliver(site, name):
    body = (PAYLOADS / f"{name}.json").read_bytes()
    event, delivery = name.partition(".")[0], name.replace(".", "-")
    outcome = await site.receive(*signed(event, body, delivery=delivery))
    await site.settle()
    return outcome


async def test_a_pull_request_is_reviewed_and_closed(site, github):
    await deliver(site, "pull_request.opened")
    assert github.status_of(HEAD) == "success"
    await deliver(site, "pull_request.closed")
    [case] = await site.reviews()
    assert case.status == "COMPLETED"
    assert case.working["pr"]["contributor"] == "Codertocat"


@pytest.mark.parametrize("seed", range(4))
async def test_all_of_them_twice_over_and_out_of_order_leave_it_closed(site, seed):
    names = 2 * sorted(file.stem for file in PAYLOADS.glob("*.json"))
    random.Random(seed).shuffle(names)
    outcomes = [await deliver(site, name) for name in names]
    assert (outcomes.count("stored"), outcomes.count("repeated")) == (5, 5)
    assert {case.status for case in await site.hub.cases()} == {"COMPLETED"}
    assert len(await site.reviews()) <= 1
