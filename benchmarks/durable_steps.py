"""Steps inside one worker beside DBOS's, on SQLite, and the memory of workers that wait.

    scripts/benchmark durable_steps [--rounds N] [--waiting N]

Each step is on disk before the next begins. The systems take turns, each in a new process.
"""

import argparse
import gc
import tracemalloc
from collections import Counter
from importlib import import_module
from statistics import median

from benchmarks import steps, trial
from benchmarks.measuring import (
    expect,
    figure,
    in_flight,
    in_own_process,
    in_turns,
    print_table,
    scratch_folder,
    timed,
    verdict,
)
from casehub import open_hub, worker
from casehub.definition import parse_definition

ONE_WORKER = parse_definition("""
name: one-worker
spec:
  capabilities: [{name: work, outputProjection: "{result: .}"}]
  bindings: [{name: work, capability: work, when: .result == null}]
  completion: {doneWhen: .result != null}
""")
_TARGET = 1 / 3
_LONG, _LONGER = 1000, 10_000


async def increment(count):
    return steps.increment(count)


@worker("work")
async def stepping(input, work):
    count = 0
    while count < input["steps"]:
        count = await work.step("increment", increment, count)
    return count


@worker("work")
async def receiving(input, work):
    return await work.receive(f"mail {input['number']}")


async def casehub_step(path, length):
    """The seconds of a whole case, over its steps."""
    async with open_hub(path, definitions=[ONE_WORKER], workers=[stepping]) as hub:

        async def run(count):
            return (await (await hub.start("one-worker", {"steps": count})).wait()).working

        await run(10)
        steps.calls.clear()
        spent, working = await timed(run(length))
        expect("The count", working["result"], length)
        expect("The steps run", steps.calls, Counter(increment=length))
        trial.check_durability(path)
    return spent / length


async def dbos_step(path, length):
    async with import_module("benchmarks.peers.dbos").open_system(path) as system:
        await trial.step_time(system, [], 10)
        seconds = await trial.step_time(system, [], length)
        trial.check_durability(path)
    return seconds


async def bytes_while_waiting(path, sizes):
    """What Python has allocated, with each number of workers waiting in the hub that ran them."""
    found, started = [], 0
    async with open_hub(path, definitions=[ONE_WORKER], workers=[receiving]) as hub:

        async def start(number):
            view = await (await hub.start("one-worker", {"number": number})).settle()
            expect("A waiting case's status", view.status, "WAITING")

        tracemalloc.start()
        for size in sizes:
            await in_flight(100, start, range(started, size))
            gc.collect()
            found.append(tracemalloc.get_traced_memory()[0])
            started = size
        tracemalloc.stop()
        case = await hub.send("mail 0", "hello")
        expect("The oldest one's result", (await case.wait()).working["result"], "hello")
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--waiting", type=int, default=100_000)
    options = parser.parse_args()
    turns = {(casehub_step, _LONG): [], (dbos_step, _LONG): [], (casehub_step, _LONGER): []}
    for system, length in in_turns(turns, options.rounds):
        with scratch_folder() as folder:
            turns[system, length].append(in_own_process(system, folder / "cases.db", length))
    ours, theirs, longer = (median(seconds) * 1e3 for seconds in turns.values())
    met = verdict(ours / theirs <= _TARGET)
    print_table(
        ["ms a step, by steps in a worker", "casehub", "DBOS", "ratio", "target", ""],
        [f"{_LONG:,}", figure(ours), figure(theirs), f"{ours / theirs:.2f}×", "≤ 0.33×", met],
        [f"{_LONGER:,}", figure(longer), "", f"{longer / ours:.2f}× of ours", "", ""],
    )
    sizes = [options.waiting // 100, options.waiting]
    with scratch_folder() as folder:
        found = in_own_process(bytes_while_waiting, folder / "cases.db", sizes)
    print_table(
        ["by workers that wait", *(f"{size:,}" for size in sizes)],
        ["MB allocated", *(figure(each / 1e6) for each in found)],
    )


if __name__ == "__main__":
    main()
