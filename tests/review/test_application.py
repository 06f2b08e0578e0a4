import asyncio
import socket
from contextlib import asynccontextmanager

import pytest

from casehub import Decline, Principal, open_hub, worker
from casehub.memory import MemoryQuery
from casehub.review import Change, Finding, Review, ReviewApplication
from tests.review.changes import PR, adding
from tests.review.samples import HARMLESS, LARGE, LEAK


@asynccontextmanager
async def reviewing(db, files, *, reviewers=(), tenant="default", memory=None):
    async def source(pr):
        return adding(files)

    app = ReviewApplication(source, reviewers=reviewers, tenant=tenant)
    async with open_hub(
        db, definitions=app.definitions, workers=app.workers, observers=app.observers, memory=memory
    ) as root:
        hub = root.acting_as(Principal("ana", tenant=tenant, roles={"admin"}))
        case = await app.start(hub, PR, key="one")
        await case.settle()
        yield hub, case


async def remembered(hub, entity):
    query = MemoryQuery(
        entity_ids=[entity], domain="software-review", tenant_id=hub.principal.tenant
    )
    return [
        tuple(fact.attributes.get(name) for name in ("capability", "outcome", "outcome-detail"))
        for fact in await hub.memory.query(query)
    ]


async def test_a_verdict_given_by_signal_is_remembered_in_its_own_tenant(db):
    async with reviewing(db, {"notes.txt": LARGE}, tenant="acme") as (hub, case):
        await case.signal("humanApproval", {"outcome": "REJECTED"})
        assert (await case.settle()).status == "FAILED"
        for entity in ("contributor:alice", "reviewer:ana", "module:acme/shop/(root)"):
            assert await remembered(hub, entity) == [("human-approval", "COMPLETED", "rejected")]


async def test_500_lines_need_no_person():
    async with reviewing(":memory:", {"notes.txt": "line\n" * 500}) as (_, case):
        assert (await case.view()).status == "COMPLETED"


async def test_with_the_memory_backend_down_the_review_still_finishes(db):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        memory = f"mem0+http://127.0.0.1:{deaf.getsockname()[1]}"
        async with reviewing(db, {"keys.txt": LEAK}, memory=memory) as (_, case):
            view = await case.view()
    assert view.status == "FAILED"
    assert view.working["memory"]["available"] is False


@pytest.mark.parametrize("answer", [None, {"finding": []}, {"outcome": "fine"}])
async def test_a_reviewer_that_answers_nonsense_fails_and_a_person_is_asked(answer):
    broken = worker("licence-review", name="broken", attempts=1)(lambda change: answer)
    async with reviewing(":memory:", {"a.txt": "a\n"}, reviewers=[broken]) as (hub, _):
        assert [task.binding for task in await hub.tasks()] == ["human-approval"]
        assert await remembered(hub, "reviewer:broken") == [("licence-review", "FAILED", None)]


async def test_a_review_that_one_worker_declines_goes_to_the_next(db):
    @worker("style-review")
    async def prettier(change: Change):
        raise Decline("Only JavaScript.")

    async with reviewing(db, {"a.py": HARMLESS}, reviewers=[prettier]) as (hub, case):
        assert (await case.view()).status == "COMPLETED"
        assert await remembered(hub, "reviewer:prettier") == [("style-review", "DECLINED", None)]
        assert await remembered(hub, "reviewer:ruff") == [("style-review", "COMPLETED", "approved")]


async def test_a_serious_finding_is_never_lost_among_advice():
    @worker("noisy-review")
    def noisy(change: Change) -> Review:
        advice = [Finding(path="a", line=n, message="Hm.") for n in range(300)]
        return Review(findings=[*advice, Finding(path="z", message="No.", serious=True)])

    async with reviewing(":memory:", {"a.txt": "a\n"}, reviewers=[noisy]) as (_, case):
        result = (await case.view()).working["noisyReview"]
    assert (result["outcome"], result["findings"][0]["path"]) == ("REJECTED", "z")
    assert result["omitted"] == 101


async def test_a_reviewer_keeps_its_own_time_out():
    @worker("slow-review", timeout=0.01, attempts=1)
    async def slow(change: Change):
        await asyncio.Event().wait()

    async with reviewing(":memory:", {"a.txt": "a\n"}, reviewers=[slow]) as (_, case):
        [failed] = [each for each in await case.events() if each.type == "PlanItemFailed"]
    assert failed.reason == "TimeoutError: No answer came in 0.01 s."
