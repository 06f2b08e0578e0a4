"""Looking back on many cases, beside the time that running them took. On SQLite.

    scripts/benchmark hindsight [--sizes N N]

The cases are W, with its async workers that do nothing, which is the quickest way to run them. One
in 20 is over a limit, and is also approved by a person. They are run once, 100 at a time, up to
each size in turn. At each size every look runs in a new process, whose peak memory is taken.

Replay lowers the limit, so that 3 more cases in 100 would wait for a person. Only the cases that
the limit touches are then decided again. "Replay in full" also adds a goal that no case reaches,
after which every case is.
"""

import argparse
from collections.abc import Callable
from time import perf_counter, process_time
from typing import NamedTuple

from benchmarks import steps, trial, workloads
from benchmarks.fresh_process import peak_bytes
from benchmarks.measuring import (
    expect,
    figure,
    in_flight,
    in_own_process,
    print_table,
    scratch_folder,
    verdict,
)
from casehub import open_hub
from casehub.definition import parse_definition

_LIMIT, _LOWER_LIMIT = 95, 92
_IN_FLIGHT = 100


def definition(limit, more=""):
    """W, in which a request's amount is its number modulo 100."""
    over = ".request.number % 100 >= .semantic.limit"
    source = workloads.W.source.replace("\nspec:", f"\nsemanticData: {{limit: {limit}}}\nspec:")
    source = source.replace(
        "  completion: {doneWhen: .decision != null}",
        f"""\
    - name: approve
      when: .decision != null and .approval == null and {over}
      humanTask: {{outcomes: [APPROVED], inputMapping: .decision, outputMapping: "{{approval: .}}"}}
  completion:
    doneWhen: .decision != null and (.approval != null or ({over} | not))
  {more}""",
    )
    return parse_definition(source)


def _over(limit, count):
    return sum(number % 100 >= limit for number in range(count))


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


async def _cost(awaitable):
    start, cpu_start = perf_counter(), process_time()
    await awaitable
    return Cost(perf_counter() - start, process_time() - cpu_start, peak_bytes())


async def run_cases(path, numbers):
    async with open_hub(path, definitions=[definition(_LIMIT)], workers=workloads.WORKERS) as hub:

        async def run(number):
            case = await hub.start("w", {"request": steps.request(number)})
            if number % 100 >= _LIMIT:
                await case.settle()
                [task] = await hub.tasks(case_id=case.id)
                await hub.complete_task(task.id, "APPROVED")
            expect(
                "A decision", (await case.wait()).working["decision"], steps.right_decision(number)
            )

        cost = await _cost(in_flight(_IN_FLIGHT, run, numbers))
        trial.check_durability(path)
    return cost


async def replay(hub, count, more=""):
    found = await hub.replay(definition(_LOWER_LIMIT, more))
    before, after = _over(_LIMIT, count), _over(_LOWER_LIMIT, count)
    expect("The cases replayed", (found.total, found.skipped), (count, {}))
    expect("The cases that change", len(found.changed), after - before)
    expect("The tasks", (found.tasks_before, found.tasks_after), (before, after))


async def replay_in_full(hub, count):
    await replay(hub, count, "goals: [{name: withdrawn, condition: .request == null}]")


class Look(NamedTuple):
    function: Callable
    """A coroutine function of an open hub and its number of cases. It checks what it finds."""
    target: float | None
    """The most that it may take of the time that running the cases took."""


LOOKS = {"replay": Look(replay, 1 / 2), "replay in full": Look(replay_in_full, 1 / 2)}


async def cost_of_look(path, name, count):
    async with open_hub(path, definitions=[definition(_LIMIT)]) as hub:
        return await _cost(LOOKS[name].function(hub, count))


def _row(name, cost, running, target=None):
    share = cost.seconds / running.seconds
    return [
        name,
        figure(cost.seconds),
        f"{share:.2f}×",
        f"{cost.cpu_seconds / running.cpu_seconds:.2f}×",
        figure(cost.peak_bytes / 1e6),
        *([f"≤ {target:.2f}×", verdict(share <= target)] if target else ["", ""]),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    started, running = 0, Cost(0, 0, 0)
    with scratch_folder() as folder:
        path = folder / "cases.db"
        for size in sorted(parser.parse_args().sizes):
            more = in_own_process(run_cases, path, range(started, size))
            seconds, cpu_seconds = (
                running.seconds + more.seconds,
                running.cpu_seconds + more.cpu_seconds,
            )
            started, running = size, Cost(seconds, cpu_seconds, more.peak_bytes)
            print_table(
                [
                    f"{size:,} cases",
                    "seconds",
                    "of running",
                    "in CPU time",
                    "peak MB",
                    "target",
                    "",
                ],
                _row("running them", running, running),
                *(
                    _row(name, in_own_process(cost_of_look, path, name, size), running, look.target)
                    for name, look in LOOKS.items()
                ),
            )


if __name__ == "__main__":
    main()
