import asyncio
from datetime import timedelta
from itertools import permutations

import pytest

from casehub import InvalidInput, PermissionDenied, Principal
from casehub.memory import MemoryQuery
from casehub.review.github import GitHubIntegration
from tests.review.github.payloads import AUTHOR, FIRST, SECOND, pull, review
from tests.review.github.stand_in import signed
from tests.review.samples import AWS_KEY, HARMLESS, LARGE, LEAK, stored_bytes


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ({"secret": ""}, "secret"),
        ({"secret": " \n"}, "secret"),
        ({"token": ""}, "token"),
        ({"api_url": "localhost"}, "URL"),
        ({"approvers": "ana"}, "list"),
    ],
)
def test_bad_settings_refuse_to_start(github, wrong, named):
    with pytest.raises(InvalidInput, match=named):
        GitHubIntegration(**{"secret": "s", "token": "t", "api_url": github.url, **wrong})


async def test_a_delivery_without_the_right_signature_is_refused(site):
    headers, body = signed("pull_request", pull("opened", 0))
    for attempt in [
        signed("pull_request", pull("opened", 0), secret="another"),
        (headers, body + b" "),
        ({**headers, "X-Hub-Signature-256": "sha256=é"}, body),
        ({"X-GitHub-Event": "pull_request"}, body),
    ]:
        with pytest.raises(PermissionDenied):
            await site.receive(*attempt)
    assert await site.hub.cases() == []


@pytest.mark.parametrize(
    "payload",
    [
        b"payload=%7B%7D",
        b"\xff",
        [],
        {"action": "opened"},
        {**pull("opened", 0), "repository": {"full_name": "acme/.."}},
        pull("opened", 0, "../../user"),
    ],
)
async def test_a_malformed_delivery_is_refused(site, payload):
    with pytest.raises(InvalidInput, match="cannot be read"):
        await site.receive(*signed("pull_request", payload))


async def test_a_delivery_is_stored_while_github_is_silent_and_survives_a_restart(
    open_site, github, db
):
    github.answering.clear()
    async with open_site(db) as site:
        assert await site.receive(*signed("pull_request", pull("opened", 0))) == "stored"
    github.answering.set()
    async with open_site(db) as site:
        await site.settle()
    assert github.status_of(FIRST) == "success"


async def test_a_repeat_changes_nothing(site):
    await site.deliver(pull("opened", 0), delivery="one")
    before = await site.hub.cases()
    assert await site.deliver(pull("opened", 0), delivery="one") == "repeated"
    assert await site.hub.cases() == before


async def test_deliveries_that_arrive_at_once_open_one_case(open_site, db):
    deliveries = [signed("pull_request", pull("edited", second)) for second in range(10)]
    async with open_site(db) as site:
        await asyncio.gather(*(site.receive(*each) for each in deliveries))
        await site.settle()
        [inbox] = await site.hub.cases(definition="github-deliveries")
        assert len(inbox.working["deliveries"]) == 10
        assert len(await site.reviews()) == 1


async def test_a_new_commit_voids_the_verdicts_on_the_last(site, github):
    github.add({"src/shop/keys.py": LEAK})
    await site.deliver(pull("opened", 0))
    github.add({"src/shop/cart.py": HARMLESS})
    await site.deliver(pull("synchronize", 1, SECOND))
    [case] = await site.reviews()
    assert (github.status_of(FIRST), github.status_of(SECOND)) == ("failure", "success")
    assert case.working["securityReview"] == {"outcome": "APPROVED", "findings": [], "omitted": 0}


async def test_a_new_commit_never_gets_the_last_one_s_success(site, github):
    await site.deliver(pull("opened", 0))
    github.add({"src/shop/keys.py": LEAK})
    await site.deliver(pull("synchronize", 1, SECOND))
    states = [status["state"] for sha, status in github.statuses if sha == SECOND]
    assert "success" not in states
    assert states[-1] == "failure"


@pytest.mark.parametrize(
    ("state", "status"), [("approved", "success"), ("changes_requested", "failure")]
)
async def test_a_maintainer_s_review_answers_the_task_and_is_remembered(
    waiting, github, state, status
):
    assert github.status_of(FIRST) == "pending"
    await waiting.deliver(review(state, 1))
    assert github.status_of(FIRST) == status
    assert await waiting.hub.tasks() == []
    query = MemoryQuery(
        entity_ids=["reviewer:maintainer"], domain="software-review", tenant_id="default"
    )
    assert len(await waiting.hub.memory.query(query)) == 1


@pytest.mark.parametrize(
    "unfit",
    [
        review("approved", 1, by=AUTHOR),
        review("approved", 1, by="passer-by"),
        review("approved", 1, of=SECOND),
        review("commented", 1),
    ],
    ids=["the author", "no right to push", "another commit", "a comment"],
)
async def test_other_reviews_do_not_answer_it(waiting, github, unfit):
    await waiting.deliver(unfit)
    assert github.status_of(FIRST) == "pending"
    assert len(await waiting.hub.tasks()) == 1


async def test_named_approvers_replace_the_right_to_push(open_site, github, db):
    github.add({"notes.txt": LARGE})
    async with open_site(db, approvers=["Passer-By"]) as site:
        await site.deliver(review("approved", 1))
        assert github.status_of(FIRST) == "pending"
        await site.deliver(review("approved", 2, by="passer-by", id=2))
        assert github.status_of(FIRST) == "success"


async def test_an_approval_does_not_carry_to_the_next_commit(waiting, github):
    await waiting.deliver(review("approved", 1))
    await waiting.deliver(pull("synchronize", 2, SECOND))
    assert github.status_of(SECOND) == "pending"
    assert len(await waiting.hub.tasks()) == 1


@pytest.mark.parametrize("order", [1, -1])
async def test_a_dismissal_voids_its_review_whichever_comes_first(waiting, github, order):
    for each in [review("approved", 1), review("dismissed", 2)][::order]:
        await waiting.deliver(each)
    assert github.status_of(FIRST) == "pending"
    assert len(await waiting.hub.tasks()) == 1


async def test_an_objection_stands_until_its_own_author_approves(waiting, github):
    await waiting.deliver(review("changes_requested", 1))
    await waiting.deliver(review("approved", 2, by="owner", id=2))
    assert github.status_of(FIRST) == "failure"
    await waiting.deliver(review("approved", 3, id=3))
    assert github.status_of(FIRST) == "success"


async def test_an_approval_does_not_override_a_serious_finding(site, github):
    github.add({"src/shop/keys.py": LEAK})
    await site.deliver(review("approved", 1))
    assert github.status_of(FIRST) == "failure"


async def test_an_answer_given_in_casehub_outlives_other_deliveries(waiting, github):
    ana = waiting.hub.acting_as(Principal("ana", groups={"reviewers"}))
    [task] = await ana.tasks()
    await ana.complete_task(task.id, "APPROVED")
    await waiting.deliver(pull("edited", 1))
    assert github.status_of(FIRST) == "success"


async def test_another_base_branch_is_another_review(waiting, github):
    await waiting.deliver(review("approved", 1))
    await waiting.deliver(pull("edited", 2, base="release"))
    assert [case.status for case in await waiting.reviews()] == ["CANCELLED", "WAITING"]
    assert github.status_of(FIRST) == "pending"


@pytest.mark.parametrize(
    ("text", "status"),
    [("Hello\n", "COMPLETED"), (LEAK, "FAILED"), (LARGE, "CANCELLED")],
    ids=["approved", "rejected", "undecided"],
)
async def test_closing_ends_the_case_with_its_verdict(site, github, text, status):
    github.add({"notes.txt": text})
    await site.deliver(pull("opened", 0))
    await site.deliver(pull("closed", 1))
    assert [case.status for case in await site.reviews()] == [status]
    assert await site.hub.cases(status="WAITING") == []


async def test_reopening_starts_another_case(site):
    for each in [pull("opened", 0), pull("closed", 1), pull("reopened", 2)]:
        await site.deliver(each)
    assert [case.status for case in await site.reviews()] == ["COMPLETED", "WAITING"]


async def test_a_late_delivery_does_not_reopen(site):
    for each in [pull("opened", 0), pull("closed", 2), pull("synchronize", 1)]:
        await site.deliver(each)
    assert [case.status for case in await site.hub.cases()] == ["COMPLETED"] * 3


async def test_github_settles_two_deliveries_of_the_same_second(site, github):
    github.happen(pull("reopened", 1))
    for each in [pull("reopened", 1), pull("closed", 1)]:
        await site.deliver(each)
    assert [case.status for case in await site.reviews()] == ["WAITING"]


async def test_a_commit_whose_delivery_was_lost_is_reviewed_in_place_of_the_old(site, github):
    github.happen(pull("synchronize", 5, SECOND))
    await site.deliver(pull("opened", 0))
    assert {sha for sha, _ in github.statuses} == {SECOND}


@pytest.mark.parametrize("order", list(permutations(range(3))))
async def test_every_order_of_deliveries_comes_to_the_same(site, github, order):
    github.add({"notes.txt": LARGE})
    story = [
        pull("opened", 0),
        pull("synchronize", 1, SECOND),
        review("approved", 2, of=SECOND, head=SECOND),
    ]
    for position in order:
        await site.deliver(story[position])
    [case] = await site.reviews()
    assert case.working["pr"]["headSha"] == SECOND
    assert github.status_of(SECOND) == "success"


async def test_the_last_page_of_files_is_read(site, github):
    github.add({**{f"notes/{n}.txt": "Hello\n" for n in range(249)}, "z/keys.txt": LEAK})
    await site.deliver(pull("opened", 0))
    assert github.status_of(FIRST) == "failure"
    assert sum("/files" in each for each in github.requests) == 3


async def test_an_outage_only_delays_the_verdict(open_site, github, db, clock):
    github.refusals = [(502, {}, {})] * 3
    async with open_site(db, clock=clock) as site:
        await site.deliver(pull("opened", 0))
        assert github.statuses == []
        await clock.advance(timedelta(minutes=1))
        await site.settle()
    assert github.status_of(FIRST) == "success"


async def test_another_tenant_cannot_use_the_token(open_site, github, db, clock):
    async with open_site(db, clock=clock) as site:
        other = site.hub.acting_as(Principal("eve", tenant="other", roles={"operator"}))
        pr = {"repo": "acme/shop", "number": 7, "contributor": "eve", "headSha": FIRST}
        case = await other.start("pr-review", {"pr": {**pr, "open": True}})
        await clock.advance(timedelta(seconds=5))
        assert (await case.settle()).status == "FAULTED"
    assert github.requests == []


async def test_erasing_the_contributor_reaches_the_deliveries(open_site, github, tmp_path):
    db = tmp_path / "cases.db"
    github.add({"src/shop/keys.py": LEAK})
    async with open_site(db) as site:
        await site.deliver(pull("opened", 0))
        await site.deliver(review("approved", 1))
        assert AUTHOR.encode() in stored_bytes(db)
        assert AWS_KEY.encode() not in stored_bytes(db)
        await site.hub.erase_subject(f"contributor:{AUTHOR}")
        assert AUTHOR.encode() not in stored_bytes(db)

        await site.deliver(pull("synchronize", 2, SECOND))
    assert github.status_of(SECOND) == "failure"
