"""The five nearest of 100,000 precedents, beside a brute-force scan in NumPy.

    scripts/benchmark precedents [--precedents N]

The precedents are left by real cases. The scan has the same features ready in arrays, and only
finds five rows. A retrieval also evaluates the features, looks for new precedents, reads the five
from SQLite and takes their vote. They take turns at each question, and must agree on the answer.
"""

import argparse
import asyncio
import random
import sys
from collections import defaultdict
from statistics import median
from time import perf_counter

import numpy as np

from benchmarks.measuring import (
    WrongResult,
    expect,
    figure,
    in_flight,
    in_turns,
    print_table,
    scratch_folder,
    timed,
    verdict,
)
from casehub import open_hub
from casehub.definition import parse_definition
from casehub.learning.library import Library
from casehub.storage.open import open_database
from casehub.storage.tables.precedents import Precedents

CLAIM = parse_definition("""
namespace: benchmarks
name: claim
version: "1"
spec:
  signals: [{path: verdict}]
  cbr:
    features:
      {amount: .amount, age: .age, tenure: .tenure, risk: .risk, country: .country, kind: .kind}
    weights: {amount: 2}
    topK: 5
    solution: .verdict
  completion: {doneWhen: .verdict != null}
""")
NUMBERS = {"amount": 10_000, "age": 80, "tenure": 30, "risk": 1}
"""Each with its largest value."""
LABELS = {"country": 30, "kind": 6}
"""Each with its number of values."""

SCAN, RETRIEVAL, START = "NumPy scan", "retrieval", "a whole hub.start"
_TARGET = 3
_AT_ONCE = 200


def random_claim(chance):
    numbers = {name: chance.uniform(0, most) for name, most in NUMBERS.items()}
    return numbers | {name: f"{name}-{chance.randrange(count)}" for name, count in LABELS.items()}


class Scan:
    """One contiguous array for each feature, with labels as integers. Labels weigh 1."""

    def __init__(self, claims):
        self._numbers = {name: np.array([each[name] for each in claims]) for name in NUMBERS}
        self._ranges = {name: (each.min(), each.max()) for name, each in self._numbers.items()}
        self._codes, self._labels = {}, {}
        for name in LABELS:
            codes = [self._codes.setdefault(each[name], len(self._codes)) for each in claims]
            self._labels[name] = np.array(codes, dtype=np.int32)
        self._size = len(claims)

    def nearest(self, claim):
        """Rows and their similarities, the nearest first."""
        weights, count = CLAIM.cbr.weights, CLAIM.cbr.top_k
        distance = np.zeros(self._size)
        for name, column in self._numbers.items():
            value, (low, high) = claim[name], self._ranges[name]
            apart = column - value
            np.abs(apart, out=apart)
            apart *= weights[name] / (max(high, value) - min(low, value))
            distance += apart
        for name, column in self._labels.items():
            distance += column != self._codes.get(claim[name], -1)
        rows = np.argpartition(distance, count)[:count]
        rows = rows[np.argsort(distance[rows])]
        return rows, 1 - distance[rows] / sum(weights.values())


def _open(path):
    # Retrieval reads the hub's own table. Copies in memory would only slow the filling.
    return open_hub(path, definitions=[CLAIM], memory="none:")


async def fill(path, claims):
    """The cases' ids. All start before any closes, so that no start has precedents to search."""
    ids = [""] * len(claims)

    async def start(row):
        ids[row] = (await hub.start("claim", claims[row])).id

    async def close(row):
        await hub.case(ids[row]).signal("verdict", "PAY" if claims[row]["risk"] < 0.7 else "REFUSE")

    async with _open(path) as hub:
        await in_flight(_AT_ONCE, start, range(len(claims)))
        await in_flight(_AT_ONCE, close, range(len(claims)))
        # Closing leaves jobs, which run oldest first. None may be left during the measuring.
        for case_id in ids[-_AT_ONCE:]:
            expect("A case's status", (await hub.case(case_id).settle()).status, "COMPLETED")
    return ids


async def measure(folder, size, questions):
    """For each way to search, the seconds of each question. The first finds nothing in memory."""
    chance, path = random.Random(0), folder / "claims.db"
    claims = [random_claim(chance) for _ in range(size)]
    ids, scan = await fill(path, claims), Scan(claims)

    async def by_scan(claim):
        began = perf_counter()
        rows, similarities = scan.nearest(claim)
        spent, found = perf_counter() - began, zip(rows, similarities, strict=True)
        return spent, [{"caseId": ids[row], "similarity": each} for row, each in found]

    async def by_retrieval(claim):
        panels = {"working": claim, "semantic": {}, "episodic": {}, "system": {}}
        spent, recalls = await timed(library.retrieve("default", CLAIM.cbr, panels))
        return spent, [value for kind, _, value in recalls if kind == "precedents"]

    async def by_start(claim):
        spent, case = await timed(hub.start("claim", claim))
        return spent, (await case.view()).episodic["precedents"]

    ways = {SCAN: by_scan, RETRIEVAL: by_retrieval, START: by_start}
    turns, seconds = in_turns(ways, 1 + questions), defaultdict(list)
    database = await open_database(path)
    try:
        library = Library(Precedents(database))
        async with _open(path) as hub:
            for _ in range(1 + questions):
                claim, answers = random_claim(chance), {}
                for name in (next(turns) for _ in ways):
                    spent, answers[name] = await ways[name](claim)
                    seconds[name].append(spent)
                for name in (RETRIEVAL, START):
                    _check(name, answers[name], answers[SCAN])
    finally:
        await database.close()
    return seconds


def _check(name, found, wanted):
    ids = [{each["caseId"] for each in answer} for answer in (found, wanted)]
    expect(f"The precedents of {name}", *ids)
    similarities = [[each["similarity"] for each in answer] for answer in (found, wanted)]
    if not np.allclose(*similarities, rtol=0, atol=1e-6):
        raise WrongResult(f"The similarities of {name} and of the scan differ: {similarities}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--precedents", type=int, default=100_000)
    parser.add_argument("--questions", type=int, default=300)
    options = parser.parse_args()
    print(f"Running {options.precedents:,} cases to their end", file=sys.stderr)
    with scratch_folder() as folder:
        seconds = asyncio.run(measure(folder, options.precedents, options.questions))

    usual = {name: median(each[1:]) for name, each in seconds.items()}
    first = {f"{name}, the first": seconds[name][0] for name in (RETRIEVAL, START)}
    rows = [[f"top 5 of {options.precedents:,}", "ms", "ratio", "target", ""]]
    for name, spent in (usual | first).items():
        ratio = spent / usual[SCAN]
        target = (f"≤ {_TARGET}×", verdict(ratio <= _TARGET)) if name == RETRIEVAL else ("", "")
        rows.append([name, figure(spent * 1e3), f"{ratio:,.2f}×", *target])
    print_table(*rows)


if __name__ == "__main__":
    main()
