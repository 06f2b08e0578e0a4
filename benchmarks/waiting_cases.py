"""Many cases that wait, each with an open task and the timer of its deadline."""

import json
import os
import random
import subprocess
import sys
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from statistics import median
from time import perf_counter

from benchmarks.measuring import CHECKOUT, expect, in_flight, in_turns, timed
from casehub import Principal, open_hub
from casehub.testing import ManualClock

DEFINITION = """
namespace: benchmarks
name: waiting
version: "1"
spec:
  bindings:
""" + "".join(
    f"""
    - name: {team}
      when: .team == "{team}" and .answer == null
      humanTask:
        title: "Request #{{number}}"
        candidateGroups: [{team}]
        inputMapping: "{{number}}"
        outputMapping: "{{answer: .}}"
        expiresInExpression: .patience
"""
    for team in ("clerks", "specialists", "trainees")
)

_QUIET = timedelta(days=30)
"""No deadline falls before this, so a process on the real clock finds nothing due."""
_SECOND = timedelta(seconds=1)
_TIMERS_A_ROUND = 5


class Office:
    """A file of waiting cases.

    Nearly all tasks are for clerks. One page of them is for specialists and one for trainees, both
    spread from the oldest to the newest. Deadlines fall a second apart, in random order.
    """

    def __init__(self, folder, size, page):
        self.size, self.page = size, page
        self._path, self._definition = folder / f"waiting-{size}.db", folder / "waiting.yaml"
        self._definition.write_text(DEFINITION)
        self._bytecode = folder / "bytecode"
        self._clock = ManualClock(datetime.now(UTC))
        self._by_deadline = [""] * size
        self._fired = 0

    async def fill(self):
        places = random.Random(0).sample(range(self.size), self.size)

        async def start(number):
            patience = f"PT{(_QUIET + (places[number] + 1) * _SECOND) // _SECOND}S"
            input = {"number": number, "team": self._team(number), "patience": patience}
            self._by_deadline[places[number]] = (await hub.start("waiting", input)).id

        async with self._open() as hub:
            await in_flight(200, start, range(self.size))
            await self._clock.advance(_QUIET)

    async def list_tasks(self):
        """Seconds by measure. A trainee goes first, to warm all but the cases that are timed."""
        async with self._open() as hub:
            await self._first_page(hub, "trainees")
            return {
                "a page, of many tasks": await self._first_page(hub, "clerks"),
                "the same page again": await self._first_page(hub, "clerks"),
                "a page, of a few scattered tasks": await self._first_page(hub, "specialists"),
            }

    async def fire_timers(self):
        """Seconds by measure. The first timer warms all but the cases that are timed."""
        async with self._open() as hub:
            _, *seconds = [await self._fire(hub) for _ in range(1 + _TIMERS_A_ROUND)]
        return {"firing a due timer": median(seconds)}

    def open_afresh(self, linger):
        """What `fresh_process` reports, and `in_all`: the seconds from launch to an open hub."""
        program = "import sys, benchmarks.fresh_process as p; p.report(*sys.argv[1:])"
        command = [sys.executable, "-c", program, self._path, self._definition, str(linger)]
        bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(self._bytecode)}
        began = perf_counter()
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, cwd=CHECKOUT, env=os.environ | bytecode
        ) as process:
            opened, in_all = process.stdout.readline(), perf_counter() - began
            used = process.stdout.read()
        expect("The fresh process's exit status", process.returncode, 0)
        figures = {"in_all": in_all, **json.loads(opened), **json.loads(used)}
        expect("The newest case's status", figures.pop("status"), "WAITING")
        return figures

    def _open(self):
        return open_hub(self._path, definitions=[self._definition], clock=self._clock)

    def _team(self, number):
        turn, place = divmod(number, self.size // self.page)
        return ("specialists", "trainees")[place] if place < 2 and turn < self.page else "clerks"

    async def _first_page(self, hub, team):
        person = hub.acting_as(Principal("ana", groups={team}))
        spent, tasks = await timed(person.tasks(limit=self.page))
        teams = {task.id: self._team(task.input["number"]) for task in tasks}
        expect("The teams of the tasks listed", list(teams.values()), [team] * self.page)
        return spent

    async def _fire(self, hub):
        spent, _ = await timed(self._clock.advance(_SECOND))
        case_id = self._by_deadline[self._fired]
        self._fired += 1
        # The next case is not looked at, since that would bring it into memory.
        escalated = (await hub.case(case_id).view()).system.get("workItemEscalated") or {}
        moments = [datetime.fromisoformat(each["at"]) for each in escalated.values()]
        expect("When the task expired", moments, [self._clock.now()])
        return spent


async def tasks_and_timers(offices, rounds):
    """Median seconds by measure, for each office. Each turn opens its hub anew."""
    seconds = defaultdict(lambda: defaultdict(list))
    for office in in_turns(offices, rounds):
        for name, spent in (await office.list_tasks() | await office.fire_timers()).items():
            seconds[name][office].append(spent)
    return {name: [median(each[office]) for office in offices] for name, each in seconds.items()}


def opening(offices, rounds, linger=1.5):
    """Medians by measure, for each office. `linger` lets the hub's periodic chores run."""
    offices[0].open_afresh(0)  # An installed package has its bytecode, which this launch writes.
    figures = defaultdict(lambda: defaultdict(list))
    for office in in_turns(offices, rounds):
        for name, value in office.open_afresh(linger).items():
            figures[name][office].append(value)
    return {name: [median(each[office]) for office in offices] for name, each in figures.items()}


def fewest_cases(page, rounds):
    """Each team needs a page of tasks, and each round uses up timers."""
    return max(3 * page, rounds * (1 + _TIMERS_A_ROUND))
