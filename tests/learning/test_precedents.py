import asyncio

import pytest

from casehub import Conflict, NotFound, PermissionDenied, Principal, open_hub
from casehub.learning import CbrCaseEntry
from casehub.memory import MemoryQuery
from tests.definitions import define


def claims(extra=""):
    return define(f"""
        cbr:
          features: {{amount: .amount, country: .country, tags: .tags}}
          weights: {{amount: 2}}
          solution: .decision
          {extra}
        bindings: []
        completion: {{doneWhen: .decision != null}}
    """)


async def close(hub, decision, **features):
    case = await hub.start("case", {**features, "decision": decision})
    await case.settle()
    return case


async def recalled(hub, **features):
    return (await (await hub.start("case", features)).view()).episodic


async def test_with_no_precedent_there_is_no_suggestion(db):
    async with open_hub(db, definitions=[claims()]) as hub:
        episodic = await recalled(hub, amount=5)
    assert (episodic["precedents"], episodic["suggestion"]) == ([], None)


async def test_similarity_is_a_weighted_mean_of_distance_overlap_and_equality(db):
    async with open_hub(db, definitions=[claims("minSimilarity: 0")]) as hub:
        near = await close(hub, "pay", amount=100, country="DE", tags=["a", "b"])
        await close(hub, "deny", amount=500, country="FR", tags=["z"])
        first, second = (await recalled(hub, amount=200, country="DE", tags=["b", "c"]))[
            "precedents"
        ]
    assert first["caseId"] == near.id
    assert first["shares"] == pytest.approx(
        {"amount": 2 * 0.75 / 4, "country": 1 / 4, "tags": (1 / 3) / 4}, abs=1e-6
    )
    assert first["similarity"] == pytest.approx(sum(first["shares"].values()), abs=1e-5)
    assert (first["solution"], first["outcome"]) == ("pay", "COMPLETED")
    assert second["similarity"] == pytest.approx(2 * 0.25 / 4)


async def test_only_features_that_both_sides_have_are_compared(db):
    async with open_hub(db, definitions=[claims("minSimilarity: 0")]) as hub:
        await close(hub, "pay", country="DE")
        await close(hub, "deny", tags=["x"])
        [only] = (await recalled(hub, amount=1, country="DE"))["precedents"]
    assert (only["solution"], only["similarity"]) == ("pay", 1)


async def test_top_k_and_min_similarity_bound_what_is_recalled(db):
    async with open_hub(db, definitions=[claims("topK: 2\n          minSimilarity: 0.5")]) as hub:
        for amount in (0, 10, 20, 100):
            await close(hub, "pay", amount=amount)
        near_low = await recalled(hub, amount=12)
        near_high = await recalled(hub, amount=100)
    assert [each["features"]["amount"] for each in near_low["precedents"]] == [10, 20]
    assert [each["features"]["amount"] for each in near_high["precedents"]] == [100]


async def test_the_problems_wording_counts_by_its_weight(db):
    definition = claims("problem: .note\n          vectorWeight: 0.5")
    async with open_hub(db, definitions=[definition]) as hub:
        await close(hub, "pay", country="DE", note="Water in the cellar")
        await close(hub, "deny", country="DE", note="Stolen bicycle")
        found = (await recalled(hub, country="DE", note="water in the CELLAR"))["precedents"]
    assert [(each["solution"], each["similarity"]) for each in found] == [("pay", 1), ("deny", 0.5)]


async def test_the_suggestion_is_a_vote_that_a_revision_can_turn(db):
    async with open_hub(db, definitions=[claims()]) as hub:
        first, second = [await close(hub, "pay", country="DE") for _ in range(2)]
        await close(hub, "deny", country="DE")
        before = (await recalled(hub, country="DE"))["suggestion"]
        await hub.revise(first.id, success=False)
        await hub.revise(second.id, success=False, solution="deny", note="It was fraud.")
        after = (await recalled(hub, country="DE"))["suggestion"]
    assert before == {"solution": "pay", "confidence": 0.6667, "support": 2}
    assert after == {"solution": "deny", "confidence": 1, "support": 2}


async def test_only_the_latest_revision_counts_in_the_table_and_in_memory(db):
    async with open_hub(db, definitions=[claims()]) as hub:
        case = await close(hub, "pay", country="DE")
        await hub.revise(case.id, success=False, solution="deny")
        await hub.revise(case.id, success=True)
        await case.settle()
        [precedent] = (await recalled(hub, country="DE"))["precedents"]
        query = MemoryQuery(entity_ids=["case"], domain="precedents", tenant_id="default")
        [memory] = await hub.memory.query(query)
    assert (precedent["solution"], precedent["outcome"]) == ("pay", "CONFIRMED")
    assert CbrCaseEntry.from_memory(memory) == CbrCaseEntry(
        "country: DE", "pay", "CONFIRMED", 1.0, {"country": "DE"}
    )


async def test_precedents_are_recalled_once_and_survive_a_restart(db):
    async with open_hub(db, definitions=[claims()]) as hub:
        await close(hub, "pay", country="DE")
        case = await hub.start("case", {"country": "DE"})
        before = (await case.view()).episodic
        await close(hub, "deny", country="DE")
    async with open_hub(db) as hub:
        assert (await hub.case(case.id).view()).episodic == before
    assert len(before["precedents"]) == 1


async def test_a_hub_sees_precedents_that_another_has_retained(db):
    async with (
        open_hub(db, definitions=[claims()]) as one,
        open_hub(db, definitions=[claims()]) as other,
    ):
        await close(one, "pay", country="DE")
        assert len((await recalled(one, country="DE"))["precedents"]) == 1
        await close(other, "pay", country="DE")
        assert len((await recalled(one, country="DE"))["precedents"]) == 2


async def test_neither_another_tenants_case_nor_a_cancelled_one_is_a_precedent(db):
    async with open_hub(db, definitions=[claims()]) as hub:
        acme = hub.acting_as(Principal("svc", tenant="acme", roles={"operator"}))
        await close(acme, "pay", country="DE")
        await (await hub.start("case", {"country": "DE"})).cancel()
        assert (await recalled(hub, country="DE"))["precedents"] == []


async def test_a_precedent_never_feeds_on_what_its_case_recalled(db):
    definition = claims("problem: '[.note, .episodic.precedents[].problem] | join(\" \")'")
    async with open_hub(db, definitions=[definition]) as hub:
        await close(hub, "pay", country="DE", note="first")
        await close(hub, "pay", country="DE", note="second")
        found = (await recalled(hub, country="DE"))["precedents"]
    assert [each["problem"] for each in found] == ["second", "first"]


async def test_only_an_operator_of_the_tenant_revises_and_only_a_closed_case(db):
    async with open_hub(db, definitions=[claims()]) as hub:
        closed, open_ = await close(hub, "pay"), await hub.start("case", {})
        with pytest.raises(Conflict, match="WAITING"):
            await hub.revise(open_.id, success=True)
        with pytest.raises(PermissionDenied, match="operator"):
            await hub.acting_as(Principal("ana")).revise(closed.id, success=True)
        with pytest.raises(NotFound):
            stranger = hub.acting_as(Principal("eve", tenant="other", roles={"admin"}))
            await stranger.revise(closed.id, success=True)


async def test_cases_that_close_together_all_become_precedents(db):
    async with open_hub(db, definitions=[claims("topK: 20")]) as hub:
        cases = [await hub.start("case", {"country": "DE"}) for _ in range(12)]
        await asyncio.gather(*(case.signal("decision", "pay") for case in cases))
        assert len((await recalled(hub, country="DE"))["precedents"]) == 12
