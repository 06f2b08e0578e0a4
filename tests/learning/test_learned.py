import asyncio
import subprocess
import sys

import pytest

from casehub import CasehubError, Principal, open_hub
from tests.learning.claims import LEARNED, TRIAGE, WORKERS, claims, history, rule

SMALL, LARGE = {"amount": 100, "kind": "bike"}, {"amount": 900, "kind": "bike"}


async def load(db, cases, decide=rule):
    """Closed cases, in order, with no fit along the way. Returns their ids."""
    async with open_hub(db, definitions=[history()], memory="none:") as hub:
        return [(await hub.start("case", {"decision": decide(c), **c})).id for c in cases]


def opened(db, definition=TRIAGE):
    return open_hub(db, definitions=[definition], workers=WORKERS, memory="none:")


async def recalled(hub, claim):
    return (await (await hub.start("case", claim)).view()).episodic


async def suggested(hub, claim):
    return (await recalled(hub, claim))["suggestion"]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "cases.db"


async def test_it_is_sure_of_a_clear_case_and_shows_the_precedents_and_features_that_count(file):
    await load(file, claims(100))
    async with opened(file) as hub:
        episodic = await recalled(hub, SMALL)
        lacking = await suggested(hub, {"kind": "bike"})
        elsewhere = hub.acting_as(Principal("eve", tenant="other", roles={"operator"}))
        assert await suggested(elsewhere, SMALL) is None
    suggestion, precedents = episodic["suggestion"], episodic["precedents"]
    assert (suggestion["solution"], suggestion["support"]) == ("pay", 5)
    assert 0.95 <= suggestion["confidence"] < 0.99
    assert lacking["confidence"] < 0.6
    similarities = [each["similarity"] for each in precedents]
    assert similarities == sorted(similarities, reverse=True)
    for each in precedents:
        assert sum(each["shares"].values()) == pytest.approx(each["similarity"], abs=1e-5)
        assert each["shares"]["amount"] > 5 * each["shares"]["kind"]


@pytest.mark.parametrize("count", [1, 50])
async def test_with_few_precedents_it_stays_modest_though_they_all_agree(file, count):
    await load(file, claims(count), lambda claim: "pay")
    async with opened(file) as hub:
        suggestion = await suggested(hub, SMALL)
    assert suggestion["solution"] == "pay"
    assert 0.5 <= suggestion["confidence"] < 0.95


async def test_it_takes_features_and_solutions_of_any_shape(file):
    kinds = [
        ({"tags": ["wet", {"a": 1}]}, {"pay": [1]}),
        ({"tags": [], "urgent": True}, False),
        ({"urgent": False, "amount": 10**40}, 7),
        ({"amount": "unknown", "kind": {"new": True}}, "ask"),
        ({"amount": -1e300}, "7"),
        ({}, "none"),
    ]
    await load(file, [{**features, "decision": each} for features, each in kinds] * 8, repr)
    async with opened(file) as hub:
        found = [(await suggested(hub, features))["solution"] for features, _ in kinds]
    assert found == [solution for _, solution in kinds]


async def test_the_problems_words_count_and_a_feature_with_no_weight_does_not(file):
    definition = history(
        "learned", "problem: .note\n          vectorWeight: 0.5\n          weights: {kind: 0}"
    )
    notes = {"pay": "Water in the cellar", "refuse": "Left the bike unlocked"}
    async with opened(file, history(extra="problem: .note")) as hub:
        for decision, note in [*notes.items()] * 6:
            await hub.start("case", {"decision": decision, "note": note, "kind": decision})
    async with opened(file, definition) as hub:
        episodic = await recalled(hub, {"note": "An unlocked BIKE", "kind": "pay"})
    assert episodic["suggestion"]["solution"] == "refuse"
    assert "kind" not in episodic["precedents"][0]["shares"]


@pytest.mark.parametrize(
    ("by", "revised", "teaches"),
    [
        ("suggestion", False, False),
        ("suggestion", True, True),
        ("person", False, True),
        ("rule", False, True),
    ],
)
async def test_a_case_that_only_followed_the_suggestion_teaches_nothing_until_it_is_revised(
    file, by, revised, teaches
):
    await load(file, [SMALL])
    async with opened(file) as hub:
        case = await hub.start("case", {**SMALL, "by": by})
        for task in await hub.tasks():
            await hub.complete_task(task.id, "pay")
        assert (await case.wait()).working["decision"] == "pay"
        if revised:
            await hub.revise(case.id, success=True)
    async with opened(file) as hub:
        precedents = (await recalled(hub, SMALL))["precedents"]
    assert (case.id in [each["caseId"] for each in precedents]) is teaches


async def test_a_task_has_the_suggestion_and_the_record_of_those_that_were_as_sure(db):
    await load(db, [SMALL] * 20)
    async with opened(db) as hub:
        cases = [await hub.start("case", {**SMALL, "by": "person"}) for _ in range(3)]
        echoes = [await hub.start("case", {**SMALL, "by": "suggestion"}) for _ in range(2)]
        for task, outcome in zip(await hub.tasks(), ["pay", "refuse"], strict=False):
            await hub.complete_task(task.id, outcome)
        await asyncio.gather(*(case.wait() for case in echoes))
        [before] = await hub.tasks()
        await hub.revise(echoes[0].id, success=False)
        after = await hub.task(before.id)
        confidence = (await cases[-1].view()).episodic["suggestion"]["confidence"]
    assert (before.suggestion.solution, before.suggestion.confidence) == ("pay", confidence)
    assert before.suggestion.record.low <= confidence < before.suggestion.record.high
    records = [task.suggestion.record for task in (before, after)]
    assert [(each.checked, each.agreed) for each in records] == [(2, 1), (3, 1)]


async def test_a_later_fit_takes_up_another_hubs_revisions_and_no_start_waits_for_it(db):
    await load(db, [LARGE] * 20)
    async with opened(db) as hub, opened(db, LEARNED) as other:
        small = [await other.start("case", {**SMALL, "decision": "pay"}) for _ in range(8)]
        assert (await suggested(hub, SMALL))["solution"] == "pay"
        for case in small:
            await other.revise(case.id, success=False, solution="ask")
        assert (await suggested(hub, SMALL))["solution"] == "pay"
        async with asyncio.timeout(60):
            while (await suggested(hub, SMALL))["solution"] != "ask":
                await asyncio.sleep(0.02)  # A fit runs in another process, by no clock of ours.


async def test_when_the_truth_changes_a_few_revisions_outweigh_a_long_past(file):
    await load(file, claims(200))
    async with opened(file) as hub:
        late = [{**claim, "by": "suggestion"} for claim in claims(60, seed=1)]
        cases = [await hub.start("case", claim) for claim in late]
        for case, claim in zip(cases, late, strict=True):
            await case.wait()
            truth = "pay" if claim["amount"] < 200 else "refuse"
            if truth != rule(claim):
                await hub.revise(case.id, success=False, solution=truth)
    async with opened(file) as hub:
        found = [await suggested(hub, {**SMALL, "amount": each}) for each in (20, 350, 900)]
    assert [each["solution"] for each in found] == ["pay", "refuse", "refuse"]


async def test_after_an_erasure_suggestions_are_those_of_a_hub_that_never_had_the_cases(
    db, tmp_path
):
    async def advice(hub):
        episodic = await recalled(hub, SMALL)
        return episodic["suggestion"], [{**each, "caseId": ""} for each in episodic["precedents"]]

    kept, erased = claims(30), [{**SMALL, "customer": "eve", "decision": "ask"}] * 12
    await load(db, [*kept[:15], *erased, *kept[15:]])
    await load(tmp_path / "never.db", kept)
    async with opened(db) as hub, opened(db) as other, opened(tmp_path / "never.db") as never:
        assert (await suggested(hub, SMALL))["solution"] == "ask"
        await other.erase_subject("eve")
        assert await advice(hub) == await advice(never)


async def test_a_case_starts_with_no_suggestion_if_no_model_can_be_fitted(
    file, monkeypatch, caplog
):
    await load(file, [SMALL])
    monkeypatch.setattr("casehub.learning.learned.process._spare.take", lambda: None)
    monkeypatch.setattr("sys.executable", str(file.with_name("no-python")))
    async with opened(file) as hub:
        assert await suggested(hub, SMALL) is None
    assert "No new model" in caplog.text


async def test_without_the_extra_the_error_says_what_to_install(file, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    with pytest.raises(CasehubError, match=r'"similarity: learned".*pip install "\.\[learn\]"'):
        async with opened(file):
            pass


def test_the_weighted_similarity_loads_nothing_of_the_learned_one():
    program = """
import asyncio, sys
from casehub import open_hub
from tests.learning.claims import history

async def main():
    async with open_hub(":memory:", definitions=[history()]) as hub:
        for _ in range(2):
            await (await hub.start("case", {"amount": 1, "decision": "pay"})).settle()

asyncio.run(main())
print([name for name in sys.modules if "sklearn" in name or "learning.learned" in name])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
