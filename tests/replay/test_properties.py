"""For random definitions and histories, a replay is what really happens."""

import os

import pytest

from casehub.definition import parse_definition
from tests.replay.random_worlds import WORKERS, World, definitions

TELLING_SEEDS = [134, 137, 142, 153, 154, 156, 158, 169, 179, 189, 201, 203, 214, 218, 223]
"""Many changes alter no outcome, or need an answer that nobody gave. These were picked not to."""
SEEDS = sorted(
    {*TELLING_SEEDS, *range(100, 100 + int(os.environ.get("CASEHUB_TEST_REPLAY_SEEDS", "10")))}
)


def _told(outcome):
    """Cases that act at one time may do so in any order."""
    return sorted((event.at, event.text) for event in outcome.events)


def _with_other_thresholds(definition):
    for was, now in (".x != 1", ".x != 2"), (".y > 0", ".y > 1"), (".v != 1", ".v != 0"):
        if was in definition.source:
            yield parse_definition(definition.source.replace(was, now))


@pytest.mark.parametrize("seed", SEEDS)
async def test_a_replay_is_what_the_definition_really_does(seed, tmp_path):
    (old, *_), (new, *_) = families = definitions(seed)
    past = World(seed)
    async with past.open(tmp_path / "past.db", families[0]) as hub:
        case = await past.run(hub)
        same = await case.replay(old)
        assert (same.changed, same.needs, same.parting) == (False, [], None)
        assert _told(same.after) == _told(same.before)
        # One case is always decided again. Of many, only those that a change can have touched are.
        for other in _with_other_thresholds(old):
            one, many = await case.replay(other), await hub.replay(other)
            assert [each.after for each in many.changed] == [one.after] * one.changed
            assert list(many.needs) == one.needs

    async with past.open(tmp_path / "past.db", families[1]) as hub:
        foreseen = await hub.case(case.id).replay(new, workers=WORKERS)
    if foreseen.needs:
        return  # The real world would answer, and the replay has said that it cannot.
    future = World(seed, only=past.effective)
    async with future.open(":memory:", families[1]) as hub:
        really = (await (await future.run(hub)).replay(new)).before
    assert foreseen.after == really
    assert _told(foreseen.after) == _told(really)
