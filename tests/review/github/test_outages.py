from datetime import timedelta

import pytest

from casehub import worker
from casehub.memory import MemoryQuery
from tests.review.github.payloads import AUTHOR, FIRST, pull
from tests.review.samples import HARMLESS


async def outcomes(site):
    query = MemoryQuery(
        entity_ids=[f"contributor:{AUTHOR}"], domain="software-review", tenant_id="default"
    )
    return {fact.attributes["outcome"] for fact in await site.hub.memory.query(query)}


async def pass_minutes(site, clock, minutes):
    for _ in range(0, minutes, 5):
        await clock.advance(timedelta(minutes=5))
        await site.settle()


@pytest.fixture
def restarted(open_site, github, db, clock):
    """Opens a site that has forgotten the change, while one review of it is still due."""

    async def prepare(reviewer):
        def not_yet(change):
            raise RuntimeError("Not yet.")

        github.add({"a.py": HARMLESS})
        first = worker("licence-review", name="licences")(not_yet)
        async with open_site(db, clock=clock, reviewers=[first]) as site:
            await site.deliver(pull("opened", 0))
        github.down = "/files"
        second = worker("licence-review", name="licences")(reviewer)
        return open_site(db, clock=clock, reviewers=[second])

    return prepare


async def test_a_review_waits_out_most_of_an_hour_s_outage(restarted, github, clock):
    async with await restarted(lambda change: {}) as site:
        await pass_minutes(site, clock, 55)
        assert (github.status_of(FIRST), await site.hub.tasks()) == ("pending", [])
        github.down = None
        await pass_minutes(site, clock, 5)
        assert github.status_of(FIRST) == "success"
        assert await outcomes(site) == {"COMPLETED"}


async def test_a_longer_one_is_nobody_s_risk_and_the_next_delivery_goes_on(
    restarted, github, clock
):
    async with await restarted(lambda change: {}) as site:
        await pass_minutes(site, clock, 120)
        assert len(await site.hub.tasks()) == 1
        github.down = None
        await site.deliver(pull("edited", 1))
        assert (github.status_of(FIRST), await site.hub.tasks()) == ("success", [])
        assert await outcomes(site) == {"COMPLETED"}


async def test_an_outage_leaves_a_reviewer_its_own_attempts_and_no_more(restarted, github, clock):
    calls = []

    def broken(change):
        calls.append(change)
        raise RuntimeError("Broken.")

    async with await restarted(broken) as site:
        await pass_minutes(site, clock, 20)
        github.down = None
        await pass_minutes(site, clock, 30)
        assert len(calls) == 2  # The first of three was before the restart.
        assert "FAILED" in await outcomes(site)
