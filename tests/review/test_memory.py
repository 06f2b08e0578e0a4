"""The observer, the emitter and the recaller."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from casehub import PlanItemCompleted
from casehub.memory import Memory, open_memory
from casehub.review import (
    MemoryContext,
    ReviewCompletedEvent,
    ReviewOutcome,
    ReviewOutcomeObserver,
    recall,
    review_facts,
)
from tests.review.changes import PR

NOW = datetime.now(UTC)
EVENT = ReviewCompletedEvent(
    tenant="default",
    case_id="c1",
    pr=PR,
    capability="security-review",
    reviewer="scanner",
    by_person=False,
    outcome=ReviewOutcome.COMPLETED,
    detail="rejected",
    at=NOW,
)


def completed(output):
    return PlanItemCompleted(
        type="PlanItemCompleted",
        case_id="c1",
        tenant="acme",
        seq=1,
        at=NOW,
        binding="human-approval",
        changed_panels=(),
        data={},
        capability=None,
        actor="ana",
        via="task",
        input={},
        output=output,
    )


def test_an_older_definition_s_keys_are_understood():
    older = {"id": "7", "repo": "a/b", "contributor": "al", "headSha": "f", "changedPaths": ["x/y"]}
    event = completed({"humanApproval": {"status": "APPROVED"}})
    review = ReviewOutcomeObserver().translate(event, older)
    assert (review.tenant, review.reviewer, review.detail) == ("acme", "ana", "approved")
    assert review.pr.modules == ("x",)


def test_what_is_no_review_of_a_pull_request_is_passed_over():
    translate = ReviewOutcomeObserver().translate
    assert translate(completed({"analysis": {}}), PR.to_json()) is None
    assert translate(completed({"creditReview": {"outcome": "OK"}}), None) is None


def test_a_review_is_a_fact_about_its_contributor_its_reviewer_and_each_module():
    facts = review_facts(EVENT)
    entities = ["contributor:alice", "reviewer:scanner", "module:acme/shop/src/cart"]
    assert [fact.entity_id for fact in facts] == entities
    assert facts[0].attributes == {
        "actor-id": "alice",
        "actor-role": "contributor",
        "outcome": "COMPLETED",
        "outcome-detail": "rejected",
        "capability": "security-review",
        "pr-number": "7",
        "pr-repo": "acme/shop",
        "lines-changed": "12",
        "entity-type": "contributor",
    }


@pytest.mark.parametrize("reviewer", ["scanner", "alice", "Alice"])
def test_only_the_contributor_s_own_fact_holds_their_login(reviewer):
    _, *others = review_facts(replace(EVENT, reviewer=reviewer))
    assert others
    assert "alice" not in repr(others).lower()


def test_a_module_s_fact_names_no_person():
    assert "bob" not in repr(review_facts(replace(EVENT, reviewer="bob", by_person=True))[-1])


@pytest.mark.parametrize(
    ("attributes", "risk"),
    [
        ({"outcome": "COMPLETED", "outcome-detail": "approved"}, False),
        ({"outcome": "COMPLETED", "outcome-detail": "passed"}, False),
        ({"outcome": "DECLINED"}, False),
        ({"outcome": "COMPLETED", "outcome-detail": "rejected"}, True),
        ({"outcome": "COMPLETED"}, True),
        ({"outcome": "FAILED", "outcome-detail": "approved"}, True),
        ({"outcome": "NEW"}, True),
        ({}, True),
    ],
)
def test_risk_fails_closed(attributes, risk):
    fact = Memory(
        id="1",
        entity_id="e",
        domain="d",
        tenant_id="t",
        text="x",
        created_at=NOW,
        attributes=attributes,
    )
    assert MemoryContext(contributor=[fact]).has_risk_signals() is risk
    assert MemoryContext(modules=[fact]).has_risk_signals() is risk


@pytest.mark.parametrize(("days_apart", "counts"), [(1, (10, 15)), (20, (5, 5))])
async def test_recall_is_bounded_in_number_and_in_time(days_apart, counts):
    many_modules = PR.model_copy(update={"modules": ("src/cart", *map(str, range(40)))})
    async with open_memory("memory:") as memory:
        for n in range(20):
            earlier = replace(EVENT, capability=f"c{n}", at=NOW - timedelta(days=n * days_apart))
            await memory.store_all(review_facts(earlier))
        context = await recall(memory, many_modules, tenant="default")
    assert (len(context.contributor), len(context.modules)) == counts


async def test_a_memory_that_never_answers_gives_the_empty_context_and_a_warning(caplog):
    class Silent:
        async def query(self, query):
            await asyncio.Event().wait()

    assert await recall(Silent(), PR, tenant="default", timeout=0) is MemoryContext.EMPTY
    assert "starts without its memory" in caplog.text


async def test_an_old_commit_recalls_what_came_before_it_however_much_came_after():
    old = PR.model_copy(update={"date": NOW - timedelta(days=30)})
    async with open_memory("memory:") as memory:
        await memory.store_all(review_facts(replace(EVENT, at=NOW - timedelta(days=31))))
        for n in range(130):
            await memory.store_all(review_facts(replace(EVENT, capability=f"c{n}")))
        context = await recall(memory, old, tenant="default")
    assert (len(context.contributor), len(context.modules)) == (1, 1)
    assert context.has_risk_signals()
