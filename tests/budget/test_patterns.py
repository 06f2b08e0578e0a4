import random
import re

import pytest

from casehub.budget.meter import METER, STEPS, OverBudget
from casehub.budget.patterns import pattern_of

ATOMS = ["a", "b", "c", "A", ".", "[ab]", "[^a]", r"\w", r"\s", ""]
ANCHORS = ["^", "$", r"\b", r"\A", "(?<=a)", "(?<!b)", r"\1", "(?(1)a|b)"]
REPEATS = ["", "", "*", "+", "?", "*?", "+?", "{2}", "{1,3}", "{2,}", "*+"]
GROUPS = ["(", "(?:", "(?:", "(?i:", "(?>", "(?=", "(?!"]


def random_pattern(pick, depth=2):
    parts = []
    for _ in range(pick([1, 2, 3])):
        kind = pick(["atom", "atom", "anchor", *["group"] * depth])
        if kind == "group":
            branches = "|".join(random_pattern(pick, depth - 1) for _ in range(pick([1, 1, 2])))
            parts.append(f"{pick(GROUPS)}{branches}){pick(REPEATS[:-1])}")
        else:
            parts.append(pick(ANCHORS) if kind == "anchor" else pick(ATOMS) + pick(REPEATS))
    return "".join(parts)


def search(source, text, position=0, flags=0):
    METER.left = STEPS
    return pattern_of(source, flags).search(text, position)


def test_it_finds_what_re_finds():
    lots, compared = random.Random(1), 0
    for _ in range(2500):
        source, flags = random_pattern(lots.choice), lots.choice([0, 0, re.I, re.M | re.S])
        try:
            theirs = re.compile(source, flags)
        except re.error:
            continue
        for _ in range(6):
            text = "".join(lots.choices("aaabbcA \n", k=lots.randrange(9)))
            position = min(len(text), lots.choice([0, 0, 1]))
            found, wanted = search(source, text, position, flags), theirs.search(text, position)
            assert (found and found.regs) == (wanted and wanted.regs), (source, text, flags)
            compared += 1
    assert compared > 5000


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("^(a+)+$", "a" * 50 + "!"),
        ("^(a|a?)+$", "a" * 50 + "!"),
        (r"^(\w+\s?)*$", "word " * 40 + "!"),
        ("a*a*a*a*a*[bc]", "a" * 2000),
        ("(?=(a*)*b)", "a" * 50),
        ("a?" * 40 + "a" * 40, "a" * 40),
    ],
    ids=range(6),
)
def test_runaway_backtracking_runs_out_of_steps(source, text):
    with pytest.raises(OverBudget):
        search(source, text)


@pytest.mark.parametrize("source", [r"\s+$", "secret|private", r"\d+-\d+", ".*end", r"^[a-z ]+\."])
def test_a_usual_pattern_gets_through_a_long_text(source):
    assert search(source, "some words" * 20_000 + " " * 20_000 + "!") is None
