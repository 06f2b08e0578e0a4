"""W, R and Loop on SQLite: casehub beside LangGraph, DBOS and a bare log.

    scripts/benchmark engine [--rounds N] [--only NAME]

The systems take turns, each turn in a new process and a new file. All use WAL with
`synchronous=FULL`, and store a result before a step that depends on it starts. A turn fails if its
connections are set otherwise, if a result is wrong, or if a step ran more or less than once.

Only casehub runs R. It is set against the best peer's W, in which the peer does less.
"""

import argparse
import sys
from statistics import median
from typing import NamedTuple

from benchmarks import trial
from benchmarks.measuring import (
    figure,
    in_own_process,
    in_turns,
    print_table,
    scratch_folder,
    verdict,
)

SYSTEMS = {
    "casehub": "benchmarks.workloads",
    "langgraph": "benchmarks.peers.langgraph",
    "dbos": "benchmarks.peers.dbos",
    "bare-log": "benchmarks.peers.bare_log",
}
PEERS = ("langgraph", "dbos")
"""The bare log is the limit, and no rival."""
R = "casehub-r"
R_TARGET = 6


class Measure(NamedTuple):
    title: str
    field: str
    more_is_better: bool
    target: float
    """For casehub's figure over the best peer's."""


MEASURES = (
    Measure("W cases/s", "cases_per_second", True, 13),
    Measure("W median ms", "latency_ms", False, 1 / 3),
    Measure("Loop ms/step", "step_ms", False, 1 / 3),
    Measure("Loop KB", "loop_kb", False, 1.5),
)


def _with_range(values):
    return f"{figure(median(values))} ({figure(min(values))} to {figure(max(values))})"


def print_figures(turns):
    """`turns` holds each system's `Figures`, one for each round."""

    def cell(rounds, measure):
        return _with_range([getattr(each, measure.field) for each in rounds])

    print_table(
        ["median (range)", *(measure.title for measure in MEASURES)],
        *([name, *(cell(rounds, each) for each in MEASURES)] for name, rounds in turns.items()),
    )


def print_ratios(turns, peers, r_rates=()):
    rows = [["", "best peer", "casehub / peer", "target", ""]]
    for title, field, more_is_better, target in MEASURES:
        medians = {name: median(getattr(each, field) for each in turns[name]) for name in turns}
        best = (max if more_is_better else min)(peers, key=medians.get)
        ratio = medians["casehub"] / medians[best]
        sign, met = ("≥", ratio >= target) if more_is_better else ("≤", ratio <= target)
        rows.append([title, best, f"{ratio:.2f}×", f"{sign} {target:.2f}×", verdict(met)])
    if r_rates:
        rates = {name: median(each.cases_per_second for each in turns[name]) for name in peers}
        best = max(rates, key=rates.get)
        ratio = median(r_rates) / rates[best]
        target = f"≥ {R_TARGET:.2f}×", verdict(ratio >= R_TARGET)
        rows.append(["R cases/s", best, f"{ratio:.2f}×", *target])
    print_table(*rows)


def main():
    usual = trial.Sizes()
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    option = parser.add_argument
    option("--rounds", type=int, default=5)
    option("--only", action="append", choices=[*SYSTEMS, R], help="may be repeated")
    option("--seconds", type=float, default=usual.seconds, help="of starting cases, for throughput")
    option("--in-flight", type=int, default=usual.in_flight, help="cases at once, for throughput")
    option("--cases", type=int, default=usual.cases, help="one after another, for latency")
    option("--steps", type=int, default=usual.steps, help="of Loop")
    options = parser.parse_args()
    sizes = trial.Sizes(options.seconds, options.in_flight, options.cases, options.steps)

    turns = {name: [] for name in options.only or [*SYSTEMS, R]}
    for name in in_turns(turns, options.rounds):
        print(f"Round {len(turns[name]) + 1} of {options.rounds}: {name}", file=sys.stderr)
        with scratch_folder() as folder:
            path = folder / "cases.db"
            if name == R:
                turn = trial.throughput_on_sqlite, "benchmarks.workload_r"
            else:
                turn = trial.on_sqlite, SYSTEMS[name]
            turns[name].append(in_own_process(*turn, path, sizes))
    r_rates = turns.pop(R, ())
    print_figures(turns)
    if r_rates:
        print_table(["median (range)", "R cases/s"], ["casehub", _with_range(r_rates)])
    peers = [name for name in PEERS if name in turns]
    if peers and "casehub" in turns:
        print_ratios(turns, peers, r_rates)


if __name__ == "__main__":
    main()
