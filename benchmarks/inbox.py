"""What a page of the inbox by urgency costs with 100,000 open tasks, against 1,000.

    scripts/benchmark inbox [--few N] [--many N] [--rounds N] [--only sqlite|postgres]

Every task is opened through the hub, ten to a case, with a random priority and deadline. A tenth
are overdue, and someone else has claimed the most urgent hundredth. The two hubs are asked in
turns, from one process, and each page is checked against the order of the inputs. The target is
3 times at most.
"""

import random
from contextlib import AsyncExitStack
from datetime import timedelta
from functools import partial
from statistics import median
from typing import NamedTuple

from benchmarks.measuring import (
    expect,
    in_flight,
    in_turns,
    timed,
)
from benchmarks.two_sizes import compare, parser_for
from casehub import Principal, open_hub
from casehub.definition import parse_definition
from casehub.testing import ManualClock

PAGE, TASKS_A_CASE = 50, 10

DEFINITION = parse_definition("""
name: batch
spec:
  bindings:
    - name: check
      forEach: .jobs
      humanTask:
        candidateGroups: [clerks]
        priority: $item.priority
        expiresInExpression: '"PT\\($item.seconds)S"'
""")


class Office(NamedTuple):
    pages: dict
    """By name, a call that lists one, and the jobs that it must give."""

    async def seconds_for(self, name):
        call, jobs = self.pages[name]
        took, tasks = await timed(call())
        expect(name, [task.input for task in tasks], jobs)
        return took


async def open_office(stack, db, size):
    chance, clock, overdue = random.Random(0), ManualClock(), size // 10
    deadlines = chance.sample(range(2, size + 2), size)
    # Those that will be overdue share one deadline, so that the clock stops only once.
    jobs = [
        {"priority": chance.random(), "seconds": 1 if each < overdue else each}
        for each in deadlines
    ]
    hub = await stack.enter_async_context(open_hub(db, definitions=[DEFINITION], clock=clock))
    batches = (jobs[first : first + TASKS_A_CASE] for first in range(0, size, TASKS_A_CASE))
    await in_flight(100, lambda batch: hub.start("batch", {"jobs": batch}), batches)
    await clock.advance(timedelta(seconds=1))

    ana, bo = (hub.acting_as(Principal(name, groups={"clerks"})) for name in ("ana", "bo"))
    claimed = await bo.tasks(order="urgency", limit=size // 100)
    await in_flight(100, lambda task: bo.claim_task(task.id), claimed)
    jobs.sort(key=lambda job: (job["seconds"] > 1, -job["priority"]))
    free = jobs[len(claimed) :]
    *_, last = await ana.tasks(order="urgency", limit=5 * PAGE)

    def page(**wanted):
        return partial(ana.tasks, **{"order": "urgency", "limit": PAGE, **wanted})

    return Office(
        {
            "the first page": (page(), free[:PAGE]),
            "the sixth page": (page(after=last.id), free[5 * PAGE : 6 * PAGE]),
            "five of an assignee's": (page(assignee="bo", limit=5), jobs[:5]),
        }
    )


async def measure(addresses, rounds):
    """By page, the median milliseconds at each size."""
    async with AsyncExitStack() as stack:
        offices = {size: await open_office(stack, db, size) for size, db in addresses.items()}
        seconds = {name: {size: [] for size in offices} for name in offices[min(offices)].pages}
        for size in in_turns(offices, rounds):
            for name, samples in seconds.items():
                samples[size].append(await offices[size].seconds_for(name))
    return {name: [median(each) * 1000 for each in by.values()] for name, by in seconds.items()}


if __name__ == "__main__":
    compare(measure, parser_for(__doc__, "open tasks, 500 or more").parse_args(), "tasks")
