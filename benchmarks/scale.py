"""Whether cost follows the change and not the size, on SQLite.

    scripts/benchmark scale [--only NAME]

Each measure is taken at a small size and a large one, in turns. Files are filled through the public
interface. Neither size has its cases in the hub's memory, unless a row says "again". Both have
their file in the operating system's cache, as a database in use does.
"""

import argparse
import asyncio
import sys

from benchmarks import long_case, waiting_cases
from benchmarks.measuring import figure, print_table, scratch_folder, verdict

_PAGE = 50
_MOST_FOR_TASKS = 3
_MOST_FOR_A_SIGNAL = 2
_MOST_SECONDS_TO_OPEN = 1
_MOST_MEGABYTES = 150


async def events(folder, options):
    seconds = await long_case.ageing(folder, *options.events, options.rounds)
    print_table(
        ["ms, by events in the case", *_sizes(options.events), "ratio"],
        *([name, *_compared(*pair, unit=1e-3)] for name, pair in seconds.items()),
    )


async def fan_out(folder, options):
    sizes = options.documents
    seconds = await long_case.fanning_out(folder, sizes, options.slow_rounds)
    each = [spent / size for spent, size in zip(seconds, sizes, strict=True)]
    print_table(
        ["fan-out, by documents", *_sizes(sizes)],
        ["ms in all", *(figure(spent * 1e3) for spent in seconds)],
        ["ms a document", *(figure(spent * 1e3) for spent in each)],
        ["ratio, a document", *(f"{spent / each[0]:.2f}×" for spent in each)],
    )


async def live_items(folder, options):
    few, many = await long_case.unrelated_signals(folder, options.items, options.rounds)
    target = f"≤ {_MOST_FOR_A_SIGNAL}×", verdict(many <= few * _MOST_FOR_A_SIGNAL)
    print_table(
        ["ms, by live items in the case", *_sizes(options.items), "ratio", "target", ""],
        ["an unrelated signal", *_compared(few, many, unit=1e-3), *target],
    )


async def waiting(folder, options):
    offices = [waiting_cases.Office(folder, size, _PAGE) for size in options.cases]
    for office in offices:
        print(f"Starting {office.size:,} cases", file=sys.stderr)
        await office.fill()

    fresh = waiting_cases.opening(offices, options.slow_rounds)
    in_all, peak = fresh["in_all"], fresh["peak_bytes"]
    quick = f"< {_MOST_SECONDS_TO_OPEN} s", verdict(in_all[1] < _MOST_SECONDS_TO_OPEN)
    small = f"< {_MOST_MEGABYTES} MB", verdict(peak[1] < _MOST_MEGABYTES * 1e6)
    print_table(
        ["a fresh process, by waiting cases", *_sizes(options.cases), "ratio", "target", ""],
        ["ms from launch to an open hub", *_compared(*in_all, unit=1e-3), *quick],
        ["  of which importing", *_compared(*fresh["importing"], unit=1e-3), "", ""],
        ["  of which open_hub", *_compared(*fresh["opening"], unit=1e-3), "", ""],
        ["peak MB", *_compared(*peak, unit=1e6), *small],
    )

    rows = [["ms, by open tasks and timers", *_sizes(options.cases), "ratio", "target", ""]]
    seconds = await waiting_cases.tasks_and_timers(offices, options.rounds)
    for name, (few, many) in seconds.items():
        target = f"≤ {_MOST_FOR_TASKS}×", verdict(many <= few * _MOST_FOR_TASKS)
        rows.append([name, *_compared(few, many, unit=1e-3), *target])
    print_table(*rows)


def _sizes(sizes):
    return [f"{size:,}" for size in sizes]


def _compared(small, large, *, unit):
    return figure(small / unit), figure(large / unit), f"{large / small:.2f}×"


PARTS = {"events": events, "fan-out": fan_out, "live-items": live_items, "waiting": waiting}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    option, pair = parser.add_argument, {"type": int, "nargs": 2, "metavar": ("SMALL", "LARGE")}
    option("--only", action="append", choices=PARTS, help="may be repeated")
    option("--rounds", type=int, default=15)
    option("--slow-rounds", type=int, default=3, help="of fan-out and of fresh processes")
    option("--events", default=[600, 60_000], **pair)
    option("--items", default=[10, 10_000], **pair)
    option("--cases", default=[1_000, 100_000], **pair)
    option("--documents", default=[250, 1_000, 4_000], type=int, nargs="+")
    options = parser.parse_args()
    if any(small >= large for small, large in (options.events, options.items, options.cases)):
        parser.error("SMALL must be less than LARGE.")
    if options.cases[0] < (least := waiting_cases.fewest_cases(_PAGE, options.rounds)):
        parser.error(f"These rounds need {least} cases or more.")
    for name in options.only or PARTS:
        with scratch_folder() as folder:
            asyncio.run(PARTS[name](folder, options))


if __name__ == "__main__":
    main()
