"""For random definitions and histories, `stats` agrees with figures that are worked out apart."""

import os
from random import Random
from statistics import median, quantiles
from typing import Literal, get_args, get_origin, get_type_hints

import pytest

from casehub.case.model.facts import FACTS
from casehub.queries.stats.durations import Durations
from casehub.storage.search.traces import Detail
from tests.replay.random_worlds import World, definitions
from tests.stats.reckoning import check_stats

SEEDS = range(int(os.environ.get("CASEHUB_TEST_STATS_SEEDS", "20")))


@pytest.mark.parametrize("seed", SEEDS)
async def test_the_figures_are_those_of_the_events(seed):
    world, (family, _) = World(seed), definitions(seed)
    async with world.open(":memory:", family) as hub:
        case = await world.run(hub)
        stats = await check_stats(hub, "case")
        await check_stats(hub, "child")
        live = (await case._read()).state.live.values()
    still_open = sorted(name for name, each in stats.bindings.items() for _ in range(each.open))
    assert still_open == sorted(item.binding for item in live if not item.aside)


@pytest.mark.parametrize("count", [2, 11, 4096, 10_001])
def test_percentiles_are_exact_however_many_runs_there_are(count):
    random, durations = Random(count), Durations()
    seconds = [random.choice([0, 7, random.randrange(10**7)]) for _ in range(count)]
    for each in seconds:
        durations.add(each * 10**6)
    assert durations.seconds_at(50) == median(seconds)
    assert durations.seconds_at(90) == pytest.approx(
        quantiles(seconds, n=10, method="inclusive")[8]
    )


def test_every_fact_can_be_read_as_a_detail():
    """A field of the same name and another type would make its cases count as damaged."""
    kept = get_type_hints(Detail)
    for fact in FACTS.values():
        for name, stored in get_type_hints(fact).items():
            plain = type(get_args(stored)[0]) if get_origin(stored) is Literal else stored
            assert name not in kept or kept[name] | plain == kept[name], (fact, name)
