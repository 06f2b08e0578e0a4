"""One case that grows: in events, in the documents that it fans out over, and in live items."""

from collections import Counter, defaultdict
from statistics import median
from time import perf_counter

from benchmarks import steps
from benchmarks.measuring import expect, in_turns, timed
from benchmarks.workloads import increment
from casehub import open_hub, worker
from casehub.definition import parse_definition

COUNTER = parse_definition("""
namespace: benchmarks
name: counter
version: "1"
spec:
  limits: {maxFirings: 1000000}
  signals: [{path: steps}]
  capabilities:
    - {name: increment, inputProjection: "{count}", outputProjection: "{count}"}
  bindings:
    - {name: increment, capability: increment, when: .count < .steps}
""")

FAN_OUT = parse_definition("""
namespace: benchmarks
name: fan-out
version: "1"
spec:
  capabilities:
    - {name: extract, outputProjection: "{extracted: {($key): .}}"}
    - {name: total, inputProjection: "{extracted}", outputProjection: "{total}"}
  bindings:
    - {name: extract, capability: extract, forEach: .documents, itemKey: $item.id}
    - name: total
      capability: total
      when: (.extracted | length) == (.documents | length) and .total == null
  completion: {doneWhen: .total != null}
""")

CROWDED = parse_definition("""
namespace: benchmarks
name: crowded
version: "1"
spec:
  capabilities:
    - {name: absent, outputProjection: "{extracted: {($key): .}}"}
  bindings:
    - {name: extract, capability: absent, forEach: .documents, evidence: $item}
    - {name: check, forEach: .documents, humanTask: {inputMapping: $item, expiresIn: P1D}}
""")

_BURST = 100
"""Steps that are timed together: enough to include the writing of a snapshot."""
_SPREAD = 64
"""Steps over which the ages of the cases are spread. Reopening costs more the longer ago the last
snapshot was, so one age alone could flatter either size."""


@worker("extract")
async def extract(document):
    steps.calls["extract"] += 1
    return {"amount": document["amount"]}


@worker("total")
async def total(input):
    steps.calls["total"] += 1
    return {"total": sum(each["amount"] for each in input["extracted"].values())}


async def ageing(folder, young, old, rounds):
    """Median seconds by measure, for a case of `young` events and one of `old`, a file each.

    Each round opens the hub anew, so that no case is in memory. Measuring ages a case, so each
    round has a young case of its own.
    """
    paths = {young: folder / "young.db", old: folder / "old.db"}
    async with _counting(paths[young]) as hub:
        per_step = await _events_per_step(hub)
        counts = [young // per_step + _SPREAD * number // rounds for number in range(rounds)]
        cases = {young: [await _counted_to(hub, count) for count in counts]}
    async with _counting(paths[old]) as hub:
        cases[old] = [await _counted_to(hub, old // per_step)] * rounds

    seconds = defaultdict(lambda: defaultdict(list))
    for size in in_turns(paths, rounds):
        began = perf_counter()
        async with _counting(paths[size]) as hub:
            case = hub.case(cases[size].pop())
            reading, view = await timed(case.view())
            seconds["reopening, with the hub"][size].append(perf_counter() - began)
            seconds["reopening, the case alone"][size].append(reading)
            expect("A reopened case's count", view.working["count"], view.working["steps"])
            spent, _ = await timed(_count_on(case, view.working["count"] + _BURST))
            seconds["a step"][size].append(spent / _BURST)
    return {name: [median(by_size[size]) for size in paths] for name, by_size in seconds.items()}


def _counting(path):
    return open_hub(path, definitions=[COUNTER], workers=[increment])


async def _counted_to(hub, count):
    case = await hub.start("counter", {"count": 0, "steps": 0})
    await _count_on(case, count)
    return case.id


async def _count_on(case, count):
    await case.signal("steps", count)
    expect("The count", (await case.settle()).working["count"], count)


async def _events_per_step(hub):
    one, two = [await hub.case(await _counted_to(hub, count)).events() for count in (1, 2)]
    return len(two) - len(one)


async def fanning_out(folder, sizes, rounds):
    """The median seconds of a whole case, for each number of documents."""
    seconds = {size: [] for size in sizes}
    path = folder / "fan-out.db"
    async with open_hub(path, definitions=[FAN_OUT], workers=[extract, total]) as hub:
        await _fan_out(hub, 10)
        for size in in_turns(sizes, rounds):
            seconds[size].append(await _fan_out(hub, size))
    return [median(seconds[size]) for size in sizes]


async def _fan_out(hub, size):
    documents = [{"id": f"d{n}", "amount": n, "text": steps.noise(200)} for n in range(size)]
    steps.calls.clear()
    starting, case = await timed(hub.start("fan-out", {"documents": documents}))
    running, view = await timed(case.wait())
    expect("The total", view.working.get("total", view.fault), sum(range(size)))
    expect("The steps run", steps.calls, Counter(extract=size, total=1))
    return starting + running


async def unrelated_signals(folder, sizes, rounds):
    """The median seconds of a signal that nothing reads, for each number of live items.

    Half of the items are work that waits for its worker, and half are tasks with deadlines.
    """
    seconds = {size: [] for size in sizes}
    for size in in_turns(sizes, rounds):
        async with open_hub(folder / f"{size}.db", definitions=[CROWDED]) as hub:
            case = await hub.start("crowded", {"documents": list(range(size // 2))}, key="one")
            expect("The open tasks", len(await hub.tasks(limit=None)), size // 2)
            began = perf_counter()
            for number in range(_BURST):
                await case.signal("note", number)
            seconds[size].append((perf_counter() - began) / _BURST)
            expect("The note", (await case.view()).working["note"], _BURST - 1)
    return [median(seconds[size]) for size in sizes]
