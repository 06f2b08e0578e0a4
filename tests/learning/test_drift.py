import random

from casehub.learning.learned.drift import last_change


def suggestions(count, *, worse=1, seed=0):
    """They are wrong `worse` times as often as their confidence says."""
    chance = random.Random(seed)
    confidences = [chance.uniform(0.8, 1) for _ in range(count)]
    return [(each, chance.random() < worse * (1 - each)) for each in confidences]


def test_errors_that_the_confidence_allows_are_no_change():
    assert last_change(suggestions(50_000)) == 0


def test_a_long_run_of_errors_is_one_change_at_its_beginning():
    assert abs(last_change(suggestions(1000) + suggestions(1000, worse=8)) - 1000) < 20


def test_of_two_changes_the_last_counts():
    spell = suggestions(1000) + suggestions(100, worse=8)
    assert abs(last_change(spell + spell + suggestions(500)) - 2100) < 20
