"""What benchmarks share: a folder on a real disk, a process to themselves, checks and tables."""

import asyncio
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter

CHECKOUT = Path(__file__).resolve().parents[1]


class WrongResult(Exception):
    """A system did not do what it was timed for, so its figure means nothing."""


def expect(what, found, wanted):
    if found != wanted:
        raise WrongResult(f"{what}: expected {wanted!r:.300}, found {found!r:.300}.")


@contextmanager
def scratch_folder():
    """In the checkout, since the system's temporary folder may be memory, where fsync is free."""
    parent = CHECKOUT / ".services"
    parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="benchmark-", dir=parent) as folder:
        yield Path(folder)


def in_own_process(function, *arguments):
    """Run a coroutine function in a new interpreter, and return its value."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_run, function, *arguments).result()


def _run(function, *arguments):
    return asyncio.run(function(*arguments))


async def timed(awaitable):
    """The seconds that it takes, and its value."""
    start = perf_counter()
    value = await awaitable
    return perf_counter() - start, value


async def in_flight(most, function, values):
    """Await `function(value)` for each value, `most` at a time."""
    values = iter(values)

    async def lane():
        for value in values:
            await function(value)

    async with asyncio.TaskGroup() as lanes:
        for _ in range(most):
            lanes.create_task(lane())


def in_turns(names, rounds):
    """Each name once a round. Each round begins with another, so that none is always first."""
    names = list(names)
    for number in range(rounds):
        first = number % len(names)
        yield from names[first:] + names[:first]


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def verdict(met):
    return "met" if met else "MISSED"


def print_table(*rows):
    """The first row is the heading, and the first column holds names."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="   ")
    print(flush=True)
