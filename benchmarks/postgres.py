"""W on one PostgreSQL: casehub with one node and with two, beside DBOS.

    scripts/benchmark postgres [--rounds N] [--url URL]

The systems take turns, each turn in new processes and a new database, on a server with fsync on.
Each node starts cases of its own. A turn fails if a result is wrong, or if a step ran more or less
than once. The server counts the statements, with `pg_stat_statements`.
"""

import argparse
import asyncio
import multiprocessing
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from importlib import import_module
from itertools import count, takewhile
from statistics import median
from typing import NamedTuple

from benchmarks import steps, trial
from benchmarks.measuring import (
    expect,
    figure,
    in_flight,
    in_own_process,
    in_turns,
    print_table,
    verdict,
)
from tests.services.postgres import Postgres, PostgresServer

ONE_NODE, TWO_NODES, DBOS = "casehub, one node", "casehub, two nodes", "dbos"
SYSTEMS = {
    ONE_NODE: ("benchmarks.workloads", 1),
    TWO_NODES: ("benchmarks.workloads", 2),
    DBOS: ("benchmarks.peers.dbos", 1),
}
TARGET = 3
_WARM_UP = 10
_PATIENCE = 300

_STATEMENTS = """
SELECT coalesce(sum(calls), 0)::bigint FROM public.pg_stat_statements
WHERE toplevel AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


class Figures(NamedTuple):
    cases_per_second: float
    statements_per_case: float
    latency_ms: float
    statements_per_lone_case: float


class Share(NamedTuple):
    """What one node did while all were loaded. The times are the machine's."""

    began: float
    ended: float
    cases: int
    calls: Counter


async def node(module, url, sizes, most, leads, barrier):
    """Runs each phase between two meetings, at which the statements are counted."""

    async def meet():
        for _ in range(2):
            await asyncio.to_thread(barrier.wait, _PATIENCE)

    async with import_module(module).open_system(url) as system:
        await meet()
        for number in range(_WARM_UP):
            await system.w(steps.request(number))
        await meet()
        latency = await trial.latency(system, sizes.cases) if leads else None
        await meet()
        steps.calls.clear()
        await meet()
        began, cases = time.time(), await load(system, sizes.seconds, most)
        ended = time.time()
        await meet()
        return latency, Share(began, ended, cases, steps.calls.copy())


async def load(system, seconds, most):
    finished = []

    async def run(number):
        expect("W's decision", await system.w(steps.request(number)), steps.right_decision(number))
        finished.append(number)

    deadline = time.perf_counter() + seconds
    numbers = takewhile(lambda number: number < most or time.perf_counter() < deadline, count())
    await in_flight(most, run, numbers)
    return len(finished)


def take_turn(server, module, nodes, sizes):
    context = multiprocessing.get_context("spawn")
    with server.database() as url, context.Manager() as shared, ThreadPoolExecutor() as threads:
        database, barrier = Postgres(url), shared.Barrier(nodes + 1)
        database.execute("CREATE EXTENSION pg_stat_statements SCHEMA public")

        def run_node(index):
            most = sizes.in_flight // nodes
            try:
                return in_own_process(node, module, url, sizes, most, index == 0, barrier)
            except BaseException:
                barrier.abort()
                raise

        def statements():
            barrier.wait(_PATIENCE)
            [[so_far]] = database.execute(_STATEMENTS)
            barrier.wait(_PATIENCE)
            return so_far

        running = threads.map(run_node, range(nodes))
        try:
            _, before_lone, after_lone, before, after = (statements() for _ in range(5))
        finally:
            latencies, shares = zip(*running, strict=True)

    cases = sum(share.cases for share in shares)
    wanted = Counter(intake=cases, review=cases * len(steps.REVIEWS), decide=cases)
    expect("The steps run", sum((share.calls for share in shares), Counter()), wanted)
    seconds = max(share.ended for share in shares) - min(share.began for share in shares)
    lone = (after_lone - before_lone) / sizes.cases
    return Figures(cases / seconds, (after - before) / cases, latencies[0] * 1e3, lone)


def print_figures(turns):
    def cell(values):
        return f"{figure(median(values))} ({figure(min(values))} to {figure(max(values))})"

    print_table(
        ["median (range)", "W cases/s", "statements/case", "alone: ms", "alone: statements"],
        *([name, *map(cell, zip(*rounds, strict=True))] for name, rounds in turns.items()),
    )
    rates = {name: median(each.cases_per_second for each in turns[name]) for name in turns}
    one, two = rates[ONE_NODE] / rates[DBOS], rates[TWO_NODES] / rates[DBOS]
    print_table(
        ["W cases/s", "casehub / dbos", "target", ""],
        [ONE_NODE, f"{one:.2f}×", f"≥ {TARGET}×", verdict(one >= TARGET)],
        [TWO_NODES, f"{two:.2f}×", "", ""],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    option = parser.add_argument
    option("--rounds", type=int, default=3)
    option("--seconds", type=float, default=4, help="of starting cases, for throughput")
    option("--in-flight", type=int, default=100, help="cases at once, over all nodes")
    option("--cases", type=int, default=100, help="one after another, for latency")
    option("--url", help="of a superuser, on a server that has loaded pg_stat_statements")
    options = parser.parse_args()
    sizes = trial.Sizes(options.seconds, options.in_flight, options.cases)

    turns = {name: [] for name in SYSTEMS}
    with (
        nullcontext(Postgres(options.url))
        if options.url
        else PostgresServer(shared_preload_libraries="pg_stat_statements")
    ) as server:
        for setting in ("fsync", "synchronous_commit"):
            expect(setting, server.execute(f"SHOW {setting}")[0][0], "on")
        for name in in_turns(SYSTEMS, options.rounds):
            print(f"Round {len(turns[name]) + 1} of {options.rounds}: {name}", file=sys.stderr)
            turns[name].append(take_turn(server, *SYSTEMS[name], sizes))
    print_figures(turns)


if __name__ == "__main__":
    main()
