"""Lost deliveries, deleted accounts, renamed repositories, and cases of the first release."""

from pathlib import Path

import pytest

from casehub import open_hub
from tests.review.github.payloads import AUTHOR, FIRST, SECOND, pull, review
from tests.review.github.stand_in import BASE
from tests.review.samples import LARGE, LEAK

STORE = {"id": 1296, "full_name": "acme/store"}
RELEASED = Path(__file__).parents[2] / "releases" / "sources"


@pytest.mark.parametrize(
    ("lost", "status"),
    [(review("dismissed", 2), "pending"), (review("changes_requested", 2, id=2), "failure")],
)
@pytest.mark.parametrize("next_one", [pull("edited", 3), review("commented", 3, by="bo", id=3)])
async def test_the_next_delivery_makes_up_for_a_lost_one(waiting, github, lost, status, next_one):
    await waiting.deliver(review("approved", 1))
    github.happen(lost)
    await waiting.deliver(next_one)
    assert github.status_of(FIRST) == status


async def test_a_lost_approval_counts_even_on_the_last_page(waiting, github):
    for id in range(1, 120):
        github.happen(review("commented", 1, id=id))
    github.happen(review("approved", 2, id=120))
    await waiting.deliver(pull("edited", 3))
    assert github.status_of(FIRST) == "success"


async def test_the_author_s_own_listed_approval_does_not(waiting, github):
    github.happen(review("approved", 1, by=AUTHOR))
    await waiting.deliver(pull("edited", 2))
    assert github.status_of(FIRST) == "pending"


@pytest.mark.parametrize(("second", "status"), [(1, "pending"), (3, "success")])
async def test_a_lost_approval_counts_only_if_it_came_after_a_change_of_base(
    site, github, second, status
):
    github.add({"notes.txt": LARGE})
    github.happen(review("approved", second, base="main" if second == 1 else "release"))
    moved = {**pull("edited", 2, base="release"), "changes": {"base": {"ref": {"from": "main"}}}}
    await site.deliver(moved)
    assert github.status_of(FIRST) == status


async def test_the_pull_request_of_a_deleted_account_is_reviewed(site, github):
    await site.deliver(pull("opened", 0, user=None))
    [case] = await site.reviews()
    assert (case.working["pr"]["contributor"], github.status_of(FIRST)) == ("ghost", "success")


async def test_the_approval_of_a_deleted_account_is_void(waiting, github):
    await waiting.deliver(review("approved", 1))
    github.repository.pulls[7].reviews[1]["user"] = None
    await waiting.deliver(pull("edited", 2))
    assert github.status_of(FIRST) == "pending"


async def test_a_review_goes_on_in_a_renamed_repository(waiting, github):
    github.rename("acme/store")
    await waiting.deliver(review("approved", 1, repository=STORE))
    assert github.status_of(FIRST) == "success"
    await waiting.deliver(pull("closed", 2, repository=STORE))
    assert [case.status for case in await waiting.hub.cases()] == ["COMPLETED"] * 2


async def test_a_repository_that_takes_over_a_name_takes_no_review(waiting, github):
    github.rename("acme/store")
    github.create(5, "acme/shop")
    github.add({"notes.txt": LEAK})
    await waiting.deliver(pull("opened", 1, repository={"id": 5, "full_name": "acme/shop"}))
    [task] = await waiting.hub.tasks()
    await waiting.hub.complete_task(task.id, "APPROVED")
    await waiting.settle()
    assert (github.status_of(FIRST, 1296), github.status_of(FIRST, 5)) == ("success", "failure")


@pytest.mark.parametrize("name", ["acme/shop", "acme/store"])
async def test_a_review_that_the_first_release_started_finishes(open_site, github, db, name):
    target = "0d6e4079e36703eb"  # For "main".
    state = {"headSha": FIRST, "baseSha": BASE, "target": target, "open": True}
    about = {"repo": "acme/shop", "number": 7, "contributor": AUTHOR}
    deliveries = {"one": {"pr": {**state, "at": "2026-01-01T00:00:00Z"}, "review": None}}
    memory = {"available": True, "risk": False, "contributor": [], "modules": []}
    key = "pull-request:acme/shop#7 after None"
    files = [RELEASED / "pr_review.yaml", RELEASED / "pull_request.yaml"]
    async with open_hub(db, definitions=files) as hub:
        await hub.start("github-deliveries", {**about, "deliveries": deliveries}, key=key)
        await hub.start("pr-review", {"pr": {**about, **state}, "memory": memory}, key=key)
    github.add({"notes.txt": LARGE})
    github.happen(pull("opened", 0))
    repository = {"id": 1296, "full_name": name}

    async with open_site(db) as site:
        await site.settle()
        assert len(await site.hub.tasks()) == 1
        github.rename(name)
        await site.deliver(pull("synchronize", 1, SECOND, repository=repository))
        await site.deliver(review("approved", 2, of=SECOND, head=SECOND, repository=repository))
        assert github.status_of(SECOND) == "success"
        await site.deliver(pull("closed", 3, SECOND, repository=repository))
        assert [case.status for case in await site.reviews()] == ["COMPLETED"]
        assert await site.hub.cases(status="WAITING") == []
