"""Runs a measure on a small database and a large one, of each kind, and prints the ratios."""

import argparse
import asyncio
from contextlib import ExitStack

from benchmarks.measuring import figure, print_table, scratch_folder, verdict
from tests.services.postgres import PostgresServer

TARGET = 3


def parser_for(description, sizes):
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("--few", type=int, default=1_000, help=sizes)
    parser.add_argument("--many", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--only", choices=["sqlite", "postgres"])
    return parser


def compare(measure, options, unit):
    """`measure(addresses by size, rounds)` gives, by name, the milliseconds at each size."""
    sizes, rows = (options.few, options.many), []
    for kind in [options.only] if options.only else ["sqlite", "postgres"]:
        with ExitStack() as stack:
            if kind == "postgres":
                server = stack.enter_context(PostgresServer())
                addresses = {size: stack.enter_context(server.database()) for size in sizes}
            else:
                folder = stack.enter_context(scratch_folder())
                addresses = {size: folder / f"{size}.db" for size in sizes}
            medians = asyncio.run(measure(addresses, options.rounds))
        for name, (small, large) in medians.items():
            figures = map(figure, (small, large, large / small))
            rows.append([f"{kind}: {name}", *figures, verdict(large <= TARGET * small)])
    print_table(
        ["median ms", *(f"{size:,} {unit}" for size in sizes), "ratio", f"{TARGET}×"], *rows
    )
