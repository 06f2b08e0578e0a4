"""What finding cases costs among 100,000, against 1,000.

    scripts/benchmark find [--few N] [--many N] [--rounds N] [--only sqlite|postgres] [--plans]

Every case is started through the hub, with a label and three fields. Of each hundred, three stall,
one faults, one lacks its worker, ten wait for a person and the rest complete. A customer has ten
cases, so some searches match more at the larger size and some do not. The two hubs are asked in
turns, from one process, for a page of 50, and each page is checked against the inputs. The target
is 3 times at most. `--plans` also prints how the database runs each statement at the larger size.
"""

import re
import sqlite3
from contextlib import AsyncExitStack, closing
from functools import partial
from statistics import median
from unittest.mock import patch

from benchmarks.measuring import (
    expect,
    in_flight,
    in_turns,
    timed,
)
from benchmarks.two_sizes import compare, parser_for
from casehub import open_hub
from casehub.definition import parse_definition
from casehub.storage.postgres.session import hub_session
from casehub.storage.postgres.url import Url

PAGE = 50

DEFINITION = parse_definition("""
name: payment
label: "Payment #{id} of #{customer}"
fields: {amount: .amount, customer: .customer, region: .region}
spec:
  capabilities: [{name: send}]
  bindings:
    - {name: check, when: .state == "asks", humanTask: {priority: .number, inputMapping: "{id}"}}
    - {name: send, when: .state == "unserved", capability: send}
    - {name: count, when: '.state == "faults" and .id + 1 > 0', capability: send}
  completion: {doneWhen: .state == "done"}
""")

TROUBLE = ["stalls"] * 3 + ["faults", "unserved"]
STATES = TROUBLE + ["asks"] * 10 + ["done"] * 85
SEARCHES = {
    "search: one payment": ({"search": "p0000077"}, lambda each: each["number"] == 77),
    "search: a customer, in two words": (
        {"search": "payment c000007"},
        lambda each: each["customer"] == "c000007",
    ),
    "search: a twentieth": ({"search": "r07"}, lambda each: each["region"] == "r07"),
    "search: all": ({"search": "paym"}, lambda each: True),
    "search: none": ({"search": "zebra"}, lambda each: False),
    "where: a customer": (
        {"where": {"customer": "c000007"}},
        lambda each: each["customer"] == "c000007",
    ),
    "where: a twentieth": ({"where": {"region": "r07"}}, lambda each: each["region"] == "r07"),
    "where: a range of a tenth": (
        {"where": {"amount": {">=": 900}}},
        lambda each: each["amount"] >= 900,
    ),
    "where: a customer and a range": (
        {"where": {"customer": "c000007", "amount": {">": 100}}},
        lambda each: each["customer"] == "c000007" and each["amount"] > 100,
    ),
    "attention": ({"attention": True}, lambda each: each["state"] in TROUBLE),
}


def payment(number):
    return {
        "number": number,
        "id": f"p{number:07}",
        "customer": f"c{number // 10:06}",
        "amount": number * 7919 % 1000,
        "region": f"r{number % 20:02}",
        "state": STATES[number % 100],
    }


async def open_pages(stack, db, size):
    """By name, a call that gives the ids of a page's payments, and the ids that it must give."""
    hub = await stack.enter_async_context(open_hub(db, definitions=[DEFINITION]))
    payments, numbers = [payment(number) for number in range(size)], {}

    async def start(each):
        numbers[(await hub.start("payment", each)).id] = each["number"]

    await in_flight(200, start, payments)
    # Starts that are in flight together may be stored in another order.
    newest = [payments[numbers[id]] async for batch in hub.case_ids() for id in batch]

    async def cases(filters):
        return [case.label.split()[1] for case in await hub.summaries(**filters, limit=PAGE)]

    async def tasks(**wanted):
        return [task.input["id"] for task in await hub.tasks(order="urgency", limit=PAGE, **wanted)]

    asking = [each["id"] for each in reversed(payments) if each["state"] == "asks"]
    return hub, {
        **{
            name: (partial(cases, filters), [each["id"] for each in newest if holds(each)][:PAGE])
            for name, (filters, holds) in SEARCHES.items()
        },
        "inbox by urgency": (tasks, asking[:PAGE]),
        "inbox, searched": (partial(tasks, search="p0000007"), ["p0000007"]),
    }


async def measure(addresses, rounds, *, plans=False):
    """By page, the median milliseconds at each size."""
    async with AsyncExitStack() as stack:
        hubs = {size: await open_pages(stack, db, size) for size, db in addresses.items()}
        hub, largest = hubs[max(hubs)]
        seconds = {name: {size: [] for size in hubs} for name in largest}
        for size in in_turns(hubs, rounds):
            for name, (call, ids) in hubs[size][1].items():
                took, found = await timed(call())
                expect(name, found, ids)
                seconds[name][size].append(took)
        if plans:
            await print_plans(hub, addresses[max(hubs)], largest)
    return {name: [median(each) * 1000 for each in by.values()] for name, by in seconds.items()}


async def print_plans(hub, db, pages):
    storage, seen = hub._services.storage, set()
    database, inbox = storage._database, storage.inbox
    for name, (call, _) in pages.items():
        with (
            patch.object(database, "fetch", wraps=database.fetch) as fetch,
            patch.object(inbox, "_fetch", fetch),
        ):
            await call()
        for sql, *values in (each.args for each in fetch.call_args_list):
            if sql not in seen:
                seen.add(sql)
                lines = await plan_of(db, sql.text, values)
                print(f"{name}: {sql.name}", *(f"  {line:.150}" for line in lines), sep="\n")


async def plan_of(db, text, values):
    if not str(db).startswith("postgres"):
        with closing(sqlite3.connect(db)) as file:
            text = re.sub(r"\$(\d+)", r"?\1", text)
            return [row[-1] for row in file.execute(f"EXPLAIN QUERY PLAN {text}", values)]
    session = await hub_session(Url.parse(db))
    try:
        return [row[0] for row in await session.fetch(f"EXPLAIN (COSTS OFF) {text}", *values)]
    finally:
        session.terminate()


if __name__ == "__main__":
    parser = parser_for(__doc__, "cases, 100 or more")
    parser.add_argument("--plans", action="store_true")
    options = parser.parse_args()
    compare(partial(measure, plans=options.plans), options, "cases")
