"""A start under the learned similarity beside one under the weighted, and what fits cost the loop.

    scripts/benchmark learned_start [--precedents N]

One hub holds both definitions, over the same precedents, and they take turns. A task that wakes
every millisecond watches the event loop during the first fit, and during a later one.
"""

import argparse
import asyncio
import random
import sys
from collections import defaultdict
from contextlib import asynccontextmanager
from statistics import median
from time import perf_counter, process_time

from benchmarks.measuring import (
    expect,
    figure,
    in_flight,
    in_turns,
    print_table,
    scratch_folder,
    timed,
    verdict,
)
from benchmarks.precedents import CLAIM, fill, random_claim
from casehub import open_hub
from casehub.definition import parse_definition

LEARNED = parse_definition(
    CLAIM.source.replace("name: claim", "name: learned").replace(
        "topK: 5", "caseType: claim\n    similarity: learned"
    )
)
_MOST_TIMES, _LONGEST_STALL = 3, 0.1


@asynccontextmanager
async def watching(stalls):
    """Adds to `stalls` how late the loop is, each millisecond, and the CPU time of all this
    process's threads meanwhile. Unlike the first, the second does not grow on a busy machine."""

    async def watch():
        while True:
            began, used = perf_counter(), process_time()
            await asyncio.sleep(0.001)
            stalls.append((perf_counter() - began - 0.001, process_time() - used))

    watcher = asyncio.create_task(watch())
    await asyncio.sleep(0)
    yield
    watcher.cancel()


async def measure(folder, size, questions):
    """The seconds of each start by definition, and the loop's stalls by fit."""
    chance, path = random.Random(0), folder / "claims.db"
    await fill(path, [random_claim(chance) for _ in range(size)])
    seconds, stalls = defaultdict(list), defaultdict(list)

    async def suggested(name, claim):
        spent, case = await timed(hub.start(name, claim))
        return spent, (await case.view()).episodic["suggestion"]["solution"]

    async def close_odd_one(_):
        await hub.start("learned", {**random_claim(chance), **odd, "verdict": "INVESTIGATE"})

    async with open_hub(path, definitions=[CLAIM, LEARNED], memory="none:") as hub:
        async with watching(stalls["the first fit"]):
            first, solution = await suggested("learned", {**random_claim(chance), "risk": 0.95})
        expect("The suggestion for a high risk", solution, "REFUSE")
        await suggested("claim", random_claim(chance))
        for name in in_turns(["claim", "learned"], questions):
            seconds[name].append((await suggested(name, random_claim(chance)))[0])

        odd = {"risk": 2, "kind": "odd"}
        async with watching(stalls["a later fit"]), asyncio.timeout(900):
            await in_flight(1, close_odd_one, range(max(size // 40, 20)))
            while (await suggested("learned", random_claim(chance) | odd))[1] != "INVESTIGATE":
                await asyncio.sleep(0.05)
    return first, seconds, stalls


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--precedents", type=int, default=100_000)
    parser.add_argument("--questions", type=int, default=300)
    options = parser.parse_args()
    print(f"Running {options.precedents:,} cases to their end", file=sys.stderr)
    with scratch_folder() as folder:
        first, seconds, stalls = asyncio.run(measure(folder, options.precedents, options.questions))

    weighted, learned = median(seconds["claim"]), median(seconds["learned"])
    ratio = f"{learned / weighted:.2f}×, ≤ {_MOST_TIMES}×"
    met = verdict(learned <= _MOST_TIMES * weighted)
    rows = [
        [f"{options.precedents:,} precedents", "ms", "target", ""],
        ["a start, weighted", figure(weighted * 1e3), "", ""],
        ["a start, learned", figure(learned * 1e3), ratio, met],
        ["the first start, learned", figure(first * 1e3), "", ""],
    ]
    for name, each in stalls.items():
        late, busy = map(max, zip(*each, strict=True))
        target = f"≤ {_LONGEST_STALL * 1e3:.0f}", verdict(late <= _LONGEST_STALL)
        rows.append([f"the longest stall in {name}", figure(late * 1e3), *target])
        rows.append(["  and in CPU time", figure(busy * 1e3), "", ""])
    print_table(*rows)


if __name__ == "__main__":
    main()
