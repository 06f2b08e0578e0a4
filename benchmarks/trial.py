"""One system's turn at W and Loop. Every system is timed and checked by this same code."""

import gc
import sqlite3
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass
from importlib import import_module
from itertools import count, takewhile
from pathlib import Path
from statistics import median
from time import perf_counter

from benchmarks import steps
from benchmarks.measuring import WrongResult, expect, in_flight, timed

_WARM_UP = 10
_FULL = 2


@dataclass(frozen=True)
class Sizes:
    seconds: float = 3.0
    """For how long new cases are started, for throughput. Those under way then finish."""
    in_flight: int = 100
    cases: int = 200
    """Run one after another, for latency."""
    steps: int = 1000


@dataclass(frozen=True)
class Figures:
    cases_per_second: float
    latency_ms: float
    step_ms: float
    loop_kb: float


async def on_sqlite(module, path, sizes):
    """`module` names the system. `path` is a file that does not exist yet."""
    async with import_module(module).open_system(path) as system:
        figures = await measure(system, sizes, lambda: bytes_in_use(path))
        check_durability(path)
    return figures


async def throughput_on_sqlite(module, path, sizes):
    """Cases a second, for a workload that is measured by nothing else."""
    async with import_module(module).open_system(path) as system:
        await latency(system, _WARM_UP)
        rate = await throughput(system, sizes.seconds, sizes.in_flight)
        check_durability(path)
    return rate


async def measure(system, sizes, stored_bytes):
    """`stored_bytes()` gives the database's size. Loop is charged with what it adds to that."""
    await latency(system, _WARM_UP)
    await step_time(system, [], _WARM_UP)
    before = stored_bytes()
    step = await step_time(system, steps.context(), sizes.steps)
    added = stored_bytes() - before
    # Random base64 holds six bits in each byte.
    if added < steps.CONTEXT_BYTES * 6 / 8:
        raise WrongResult(f"Loop stored {added:,} bytes, which cannot hold its context.")
    alone = await latency(system, sizes.cases)
    rate = await throughput(system, sizes.seconds, sizes.in_flight)
    return Figures(rate, alone * 1e3, step * 1e3, added / 1e3)


async def throughput(system, seconds, most):
    """Cases a second, from the first start to the last end."""
    _begin()
    finished = []

    async def run(number):
        finished.append((number, await system.w(steps.request(number))))

    deadline = perf_counter() + seconds
    numbers = takewhile(lambda number: number < most or perf_counter() < deadline, count())
    spent, _ = await timed(in_flight(most, run, numbers))
    _check_w(finished)
    return len(finished) / spent


async def latency(system, cases):
    """The median seconds of a case that has the system to itself."""
    _begin()
    runs = [await timed(system.w(steps.request(number))) for number in range(cases)]
    _check_w([(number, decision) for number, (_, decision) in enumerate(runs)])
    return median(spent for spent, _ in runs)


async def step_time(system, context, length):
    """The seconds of a whole Loop, its start included, over its steps."""
    _begin()
    spent, reached = await timed(system.loop(context, length))
    expect("Loop's count", reached, length)
    expect("The steps run", steps.calls, Counter(increment=length))
    return spent / length


def _begin():
    steps.calls.clear()
    gc.collect()


def _check_w(finished):
    for number, decision in finished:
        expect("W's decision", decision, steps.right_decision(number))
    cases = len(finished)
    wanted = Counter(intake=cases, review=cases * len(steps.REVIEWS), decide=cases)
    expect("The steps run", steps.calls, wanted)


def bytes_in_use(path):
    """Of all tables and indexes, whether their pages are in the file or still in its WAL."""
    with closing(sqlite3.connect(path)) as file:
        pages, free, size = _pragmas(file, "page_count", "freelist_count", "page_size")
    return (pages - free) * size


def check_durability(path):
    """These settings belong to a connection, so ask the very ones that have written the file."""
    writers = [each for each in gc.get_objects() if _has_written(each, path)]
    if not writers:
        raise WrongResult(f"No open connection has written to {path}.")
    for connection in writers:
        found = _pragmas(connection, "journal_mode", "synchronous", "fullfsync")
        expect("journal_mode, synchronous and fullfsync", found, ["wal", _FULL, 1])


def _has_written(connection, path):
    if issubclass(type(connection), sqlite3.Connection):
        with suppress(sqlite3.ProgrammingError):  # It is closed.
            if connection.total_changes:
                _, _, file = connection.execute("PRAGMA database_list").fetchall()[0]
                return Path(file) == Path(path).resolve()
    return False


def _pragmas(connection, *names):
    return [connection.execute(f"PRAGMA {name}").fetchall()[0][0] for name in names]
