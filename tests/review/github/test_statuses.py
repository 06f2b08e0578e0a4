"""Commits that several pull requests have, merge queues, and drafts."""

from itertools import permutations

import pytest

from tests.review.github.payloads import FIRST, GROUP, SECOND, merge_group, pull, review
from tests.review.samples import LARGE, LEAK

REJECTED = pull("opened", 0)
APPROVED = pull("opened", 0, number=8, base="feature")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("text", "worst"), [(LEAK, "failure"), (LARGE, "pending")], ids=range(2))
async def test_a_commit_has_the_worst_verdict_of_those_open_on_it(site, github, order, text, worst):
    github.add({"notes.txt": text})
    first, second = [REJECTED, APPROVED][::order]
    await site.deliver(first)
    github.statuses.clear()
    await site.deliver(second)
    assert github.status_of(FIRST) == worst
    assert "success" not in [status["state"] for _, status in github.statuses]


@pytest.mark.parametrize("order", [1, -1])
async def test_a_rejection_is_worse_than_a_wait_for_a_person(site, github, order):
    github.add({"notes.txt": LEAK})
    github.add({"notes.txt": LARGE}, number=8)
    for each in [pull("opened", 0), pull("opened", 0, number=8, base="feature")][::order]:
        await site.deliver(each)
    assert (len(await site.hub.tasks()), github.status_of(FIRST)) == (1, "failure")


@pytest.mark.parametrize("leaving", [pull("closed", 1), pull("synchronize", 1, SECOND)])
async def test_a_pull_request_that_leaves_a_commit_takes_its_verdict_along(site, github, leaving):
    github.add({"notes.txt": LEAK})
    for each in [REJECTED, APPROVED, leaving]:
        await site.deliver(each)
    assert github.status_of(FIRST) == "success"


async def test_the_same_commit_in_another_repository_has_its_own_status(site, github):
    github.add({"notes.txt": LEAK})
    await site.deliver(REJECTED)
    github.create(5, "acme/fork")
    await site.deliver(pull("opened", 0, repository={"id": 5, "full_name": "acme/fork"}))
    assert (github.status_of(FIRST, 1296), github.status_of(FIRST, 5)) == ("failure", "success")


@pytest.mark.parametrize(("text", "state"), [("Hi\n", "success"), (LEAK, "failure")], ids=range(2))
async def test_a_merge_queue_s_commit_gets_its_pull_request_s_verdict(site, github, text, state):
    github.add({"notes.txt": text})
    await site.deliver(pull("opened", 0))
    assert await site.deliver(merge_group()) == "stored"
    assert github.status_of(GROUP) == state


@pytest.mark.parametrize("order", list(permutations(range(3))))
async def test_it_does_so_in_every_order(site, github, order):
    github.add({"notes.txt": LARGE})
    story = [pull("opened", 0), review("approved", 1), merge_group()]
    github.happen(story[0])
    for position in order:
        await site.deliver(story[position])
    [case] = await site.reviews()
    assert case.working["pr"]["contributor"] == "writer-of-it"
    assert github.status_of(GROUP) == "success"


async def test_a_queue_is_not_left_waiting_for_a_pull_request_that_cannot_be_found(site, github):
    await site.deliver(merge_group(number=99))
    assert github.status_of(GROUP) == "error"


async def test_a_draft_asks_nobody_until_it_is_ready(site, github):
    github.add({"notes.txt": LARGE})
    story = [
        pull("opened", 0, draft=True),
        pull("ready_for_review", 1),
        pull("converted_to_draft", 2, draft=True),
    ]
    for each, tasks in zip(story, [0, 1, 0], strict=True):
        await site.deliver(each)
        assert (len(await site.hub.tasks()), github.status_of(FIRST)) == (tasks, "pending")


async def test_a_draft_is_still_reviewed(site, github):
    github.add({"notes.txt": LEAK})
    await site.deliver(pull("opened", 0, draft=True))
    assert github.status_of(FIRST) == "failure"
