import asyncio
import random
from collections import Counter
from datetime import timedelta

import pytest

from benchmarks import turning_away
from casehub import Decline, Principal, open_hub, worker
from tests.definitions import define


def judged(routing=""):
    rule = f", routing: {{strategy: trust, {routing}}}" if routing else ""
    return define(f"""
        capabilities: [{{name: judge, outputProjection: "{{verdict: .}}"{rule}}}]
        bindings: [{{name: judge, when: .verdict == null, capability: judge}}]
        completion: {{doneWhen: .verdict != null}}
    """)


def judge(name, error=None):
    @worker("judge", name=name, attempts=1)
    async def answer(input):
        if error:
            raise error
        return {"by": name}

    return answer


async def run(hub):
    return await (await hub.start("case", {})).wait(timeout=10)


async def trust(hub):
    return {each.worker: pytest.approx(each.trust) for each in await hub.trust()}


async def test_a_completion_counts_for_a_worker_a_failure_against_and_a_decline_not(db, clock):
    workers = [judge("shy", Decline()), judge("broken", ValueError()), judge("good")]
    async with open_hub(db, definitions=[judged()], workers=workers, clock=clock) as hub:
        for _ in range(2):
            await run(hub)
        assert await trust(hub) == {"broken": 1 / 4, "good": 3 / 4}
        assert await hub.acting_as(Principal("eve", tenant="other")).trust() == []


async def test_an_outcomes_weight_halves_every_ninety_days(db, clock):
    async with open_hub(db, definitions=[judged()], workers=[judge("a")], clock=clock) as hub:
        for _ in range(4):
            await run(hub)
        await clock.advance(timedelta(days=90))
        [score] = await hub.trust()
    assert (score.trust, score.observations) == (pytest.approx(3 / 4), 2)


async def test_a_revision_outweighs_completions_and_only_the_latest_counts(db, clock):
    async with open_hub(db, definitions=[judged()], workers=[judge("a")], clock=clock) as hub:
        *_, view = [await run(hub) for _ in range(4)]
        await hub.revise(view.id, success=False)
        await hub.revise(view.id, success=False, note="Still wrong.")
        assert await trust(hub) == {"a": (1 + 3) / (2 + 3 + 5)}
    async with open_hub(db, clock=clock) as hub:
        await hub.revise(view.id, success=True)
        assert await trust(hub) == {"a": (1 + 4) / (2 + 4)}


async def test_a_worker_below_the_threshold_is_passed_over_and_the_scores_are_logged(db, clock):
    definition = judged("threshold: 0.4, minObservations: 1")
    async with open_hub(db, definitions=[definition], workers=[judge("a")], clock=clock) as hub:
        await hub.revise((await run(hub)).id, success=False)
        nobody = await run(hub)
    assert (nobody.status, "trusted" in nobody.fault) == ("FAULTED", True)
    workers = [judge("a"), judge("b")]
    async with open_hub(db, definitions=[definition], workers=workers, clock=clock) as hub:
        view = await run(hub)
        opened = (await hub.case(view.id).events())[1]
        why = str(await hub.case(view.id).explain())
    assert view.working["verdict"] == {"by": "b"}
    scores = {each["worker"]: each for each in opened.data["route"]["scores"]}
    assert (scores["a"]["eligible"], scores["b"]["score"]) == (False, 0.65)
    assert "0.65" in why


@pytest.mark.parametrize(("newcomers", "gets_work"), [("true", True), ("false", False)])
async def test_a_newcomer_gets_a_share_unless_the_definition_says_no(
    tmp_path, newcomers, gets_work
):
    db, old, new = tmp_path / "cases.db", judge("old"), judge("new")
    async with open_hub(db, definitions=[judged()], workers=[old]) as hub:
        for _ in range(5):
            await run(hub)
    definition = judged(f"minObservations: 3, newcomers: {newcomers}")
    async with open_hub(db, definitions=[definition], workers=[new, old]) as hub:
        shares = Counter([(await run(hub)).working["verdict"]["by"] for _ in range(100)])
    assert (3 <= shares["new"] <= 6) if gets_work else (shares["new"] == 0)


@pytest.mark.parametrize("seed", [1, 2, 3])
async def test_routing_finds_the_best_worker_and_turns_away_when_it_goes_bad(
    seed, clock, monkeypatch
):
    draw = random.Random(seed)
    monkeypatch.setattr("secrets.token_hex", lambda size: draw.randbytes(size).hex())
    accuracy = {"poor": 0.40, "fair": 0.70, "best": 0.95}
    workers, definition = map(judge, accuracy), judged("minObservations: 10")

    async def best_share_of_last_200(hub):
        chosen = []
        for _ in range(500):
            view = await run(hub)
            chosen.append(view.working["verdict"]["by"])
            await hub.revise(view.id, success=draw.random() < accuracy[chosen[-1]])
            await clock.advance(timedelta(hours=8))
        return chosen[-200:].count("best") / 200

    async with open_hub(":memory:", definitions=[definition], workers=workers, clock=clock) as hub:
        assert await best_share_of_last_200(hub) >= 0.8
        accuracy["best"] = 0.1
        assert await best_share_of_last_200(hub) <= 0.2


def fickle(name, succeeds):
    @worker("judge", name=name, attempts=1)
    async def answer(input):
        if not succeeds(name):
            raise ValueError("No verdict.")
        return {"by": name}

    return answer


@pytest.mark.parametrize(("record", "weighs"), [(100, 100), (150, 50)])
async def test_against_a_failure_a_long_record_weighs_as_fifty_and_a_short_one_in_full(
    db, clock, record, weighs
):
    results = iter([True] * record + [False])
    workers = [fickle("a", lambda name: next(results))]
    async with open_hub(db, definitions=[judged()], workers=workers, clock=clock) as hub:
        await asyncio.gather(*(run(hub) for _ in range(record)))
        assert await trust(hub) == {"a": (1 + record) / (2 + record)}
        await run(hub)
        assert await trust(hub) == {"a": (1 + weighs) / (2 + weighs + 1)}


async def test_a_worker_with_a_thousand_good_results_soon_loses_its_work_when_it_fails():
    assert await turning_away.share_kept(seed=0) < 0.5
