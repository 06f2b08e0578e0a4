"""What ten times the job costs: fan-outs, undos, closing tasks, reading a log, idle subscribers.

Each figure is the CPU time of this process, and the least of several rounds.
"""

import argparse
import asyncio
import sys
from contextlib import asynccontextmanager, contextmanager
from time import process_time

from benchmarks.measuring import expect, figure, in_turns, print_table, scratch_folder, verdict
from casehub import Event, Principal, observer, open_hub, worker
from casehub.definition import parse_definition

TARGET = 15
_STARTS = 100


def _definition(name, binding, rest=""):
    return parse_definition(f"""
name: {name}
spec:
  limits: {{maxFirings: 1000000}}
  bindings: [{{name: step, {binding}}}]
  {rest}
""")


_ALL_DONE = 'completion: {doneWhen: "(.out | length) == (.keys | length)"}'
_TO_CHILD = 'name: child, inputMapping: "{key: $item}", outputMapping: "{out: {($key): .key}}"'
_CHILD = _definition("child", "when: .key < 0, humanTask: {}", "completion: {doneWhen: .key >= 0}")
_FAMILY = _definition("parent", f"forEach: .keys, subCase: {{{_TO_CHILD}}}", _ALL_DONE)
_GROUP = _definition("parent", f"forEach: .keys, subCase: {{{_TO_CHILD}, groupId: all}}", _ALL_DONE)
_WORK = _definition(
    "parent",
    "forEach: .keys, capability: echo",
    'capabilities: [{name: echo, outputProjection: "{out: {($key): .}}"}]\n  ' + _ALL_DONE,
)
_UNDONE = _definition(
    "parent",
    "forEach: .keys, evidence: .round, capability: echo, undo: echo",
    'capabilities: [{name: echo, outputProjection: "{out: {($key): .}}"}]',
)
_TASKS = _definition(
    "parent", "when: .open, forEach: .keys, contextWrite: {asked: true}, humanTask: {title: Check}"
)
_COUNTER = _definition(
    "parent",
    "when: .count < .steps, capability: echo",
    """capabilities:
    - {name: echo, inputProjection: "{count, notes}", outputProjection: "{count: (.count + 1)}"}
  completion: {doneWhen: .count == .steps}""",
)


@worker("echo")
async def echo(given):
    return {"count": given.get("count")} if isinstance(given, dict) else given


class Stopwatch:
    """Adds up the CPU time of the parts that count."""

    seconds = 0.0

    @contextmanager
    def __call__(self):
        began = process_time()
        yield
        self.seconds += process_time() - began


@asynccontextmanager
async def _hub(db, definition, **options):
    async with open_hub(db, definitions=[definition, _CHILD], workers=[echo], **options) as hub:
        yield hub


async def _fan_out(hub, size):
    case = await hub.start("parent", {"keys": list(range(size))})
    view = await case.settle()
    expect("The results", sorted(view.working.get("out", {}).values()), list(range(size)))
    return view


async def sub_cases(db, size, counted):
    async with _hub(db, _FAMILY) as hub:
        with counted():
            await _fan_out(hub, size)


async def sub_cases_in_a_group(db, size, counted):
    async with _hub(db, _GROUP) as hub:
        with counted():
            await _fan_out(hub, size)


async def cancelling_sub_cases(db, size, counted):
    async with _hub(db, _FAMILY) as hub:
        with counted():
            case = await hub.start("parent", {"keys": [-1] * size})
            await case.settle()
            await case.explain()
            await case.cancel()
            await case.settle()
        started = [each for each in await case.events() if each.type == "ChildStarted"]
        statuses = [(await hub.case(each.data["child"]).view()).status for each in started]
        expect("The children", statuses, ["CANCELLED"] * size)


async def fan_out_with_an_observer(db, size, counted):
    heard, inputs = set(), []

    @observer(Event)
    async def audit(event):
        heard.add(event.seq)
        if event.type == "PlanItemCompleted":
            inputs.append(event.input)

    async with _hub(db, _WORK, observers=[audit]) as hub:
        with counted():
            view = await _fan_out(hub, size)
    expect("The events heard", len(heard), view.seq)
    expect("The inputs", sorted(inputs), list(range(size)))


async def undoing_a_fan_out(db, size, counted):
    """Each result is retracted, undone and made again, and then undone with its case."""
    async with _hub(db, _UNDONE) as hub:
        case = hub.case((await _fan_out(hub, size)).id)
        with counted():
            await case.signal("round", 2)
            await case.settle()
            await case.cancel()
            await case.settle()
        types = [event.type for event in await case.events(limit=None)]
        expect("The undos", types.count("UndoCompleted"), 2 * size)


async def answering_tasks(db, size, counted):
    async with _hub(db, _TASKS) as hub:
        with counted():
            await hub.start("parent", {"open": True, "keys": list(range(size))})
            tasks = await hub.tasks(limit=None)
            for task in tasks:
                await hub.complete_task(task.id)
        expect("The tasks", (len(tasks), await hub.tasks()), (size, []))


async def withdrawing_tasks(db, size, counted):
    async with _hub(db, _TASKS) as hub:
        with counted():
            case = await hub.start("parent", {"open": True, "keys": list(range(size))})
            await case.signal("open", False)
        expect("The tasks", await hub.tasks(), [])
        expect("The contextWrite", (await case.view()).working.get("asked"), None)


async def reading_a_log(db, size, counted):
    async with _hub(db, _COUNTER) as hub:
        case = await hub.start("parent", {"count": 0, "steps": size, "notes": "x" * 1_000_000})
        last = (await case.wait()).seq
    async with _hub(db, _COUNTER) as hub:
        with counted():
            events = []
            while page := await hub.case(case.id).events(after=len(events), limit=50):
                events += page
    expect("The events", [event.seq for event in events], list(range(1, last + 1)))


async def idle_subscribers(db, size, counted):
    """What a hundred starts cost another tenant."""
    async with _hub(db, _TASKS) as hub:
        idle = hub.acting_as(Principal("reader", tenant="idle", roles={"operator"}))
        waiting = [asyncio.ensure_future(anext(idle.subscribe())) for _ in range(size)]
        await hub.start("parent", {})
        with counted():
            for _ in range(_STARTS):
                await hub.start("parent", {})
        await idle.start("parent", {})
        events = await asyncio.gather(*waiting)
    expect("The first events", {event.tenant for event in events}, {"idle"})


JOBS = [
    sub_cases,
    sub_cases_in_a_group,
    cancelling_sub_cases,
    fan_out_with_an_observer,
    undoing_a_fan_out,
    answering_tasks,
    withdrawing_tasks,
    reading_a_log,
    idle_subscribers,
]


def _least_seconds(job, sizes, rounds):
    seconds = {size: [] for size in sizes}
    for size in in_turns(sizes, rounds):
        with scratch_folder() as folder:
            asyncio.run(job(folder / "cases.db", size, stopwatch := Stopwatch()))
        seconds[size].append(stopwatch.seconds)
    return [min(seconds[size]) for size in sizes]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=200, help="N, to be set against 10 N")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    sizes = options.size, 10 * options.size
    rows, ratios = [], []
    for job in JOBS:
        small, large = _least_seconds(job, sizes, options.rounds)
        ratios.append(large / small)
        cells = figure(1000 * small), figure(1000 * large), f"{ratios[-1]:.1f}"
        rows.append((job.__name__.replace("_", " "), *cells, verdict(ratios[-1] <= TARGET)))
    heading = "ms of CPU", *(f"{size:,}" for size in sizes), "ratio", f"at most {TARGET}"
    print_table(heading, *rows)
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
