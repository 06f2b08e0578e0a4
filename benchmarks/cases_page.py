"""What the cases page costs with 100,000 cases, against 1,000. The target is 3 times at most.

    python -m benchmarks.cases_page [MANY]

Both servers run in one process, on SQLite files, and are asked in turns over HTTP. Every case is
started through the hub. Of each hundred, one stalls, nine wait for a person and the rest complete.
"""

import asyncio
import sys
from contextlib import AsyncExitStack
from statistics import median

import httpx

from benchmarks.measuring import (
    expect,
    figure,
    in_flight,
    in_turns,
    print_table,
    scratch_folder,
    timed,
    verdict,
)
from casehub import Principal, open_hub
from casehub.definition import parse_definition
from casehub.server import create_app
from casehub.server.listener import listen, run_server, url_of

FEW, MANY, ROUNDS, TARGET, PAGE = 1_000, 100_000, 40, 3, 50

DEFINITION = parse_definition(
    """
namespace: benchmark
name: order
version: "1"
subjects: ['"customer:" + (.order.customer | tostring)']
spec:
  bindings:
    - {name: check, when: .order.state == "doubtful", humanTask: {title: Check the order}}
  goals:
    - {name: shipped, kind: success, condition: .order.state == "fine"}
  completion: {success: {allOf: [shipped]}}
""",
    file="order.yaml",
)


def order(number):
    state = "unknown" if number % 100 == 0 else "doubtful" if number % 100 < 10 else "fine"
    return {"order": {"id": number, "customer": number // 10, "state": state, "note": "x" * 200}}


async def fill(file, count):
    async with open_hub(file, definitions=[DEFINITION]) as hub:
        await in_flight(200, lambda number: hub.start("order", order(number)), range(count))
        [early] = await hub.cases(subject="customer:20", limit=1)
    return early.id


async def serve(stack, file):
    hub = await stack.enter_async_context(open_hub(file, definitions=[DEFINITION]))
    listener, token = listen("127.0.0.1", 0), await hub.tokens.create(Principal("viewer"))
    await stack.enter_async_context(run_server(create_app(hub), listener))
    headers = {"Authorization": f"Bearer {token}"}
    client = httpx.AsyncClient(base_url=url_of(listener), headers=headers, trust_env=False)
    return await stack.enter_async_context(client)


async def main(many):
    pages = {
        "first page": ("", PAGE),
        "waiting": ("status=WAITING", PAGE),
        "completed": ("status=COMPLETED", PAGE),
        "a status that none has": ("status=FAULTED", 0),
        "one definition": ("definition=order", PAGE),
        "a definition that none has": ("definition=other", 0),
        "one subject": ("subject=customer:50", 10),
        "far down the list": ("after={early}", PAGE),
    }
    rows = []
    with scratch_folder() as folder:
        early = {count: await fill(folder / f"{count}.db", count) for count in (FEW, many)}
        async with AsyncExitStack() as stack:
            clients = {count: await serve(stack, folder / f"{count}.db") for count in early}
            for name, (query, listed) in pages.items():
                seconds = {count: [] for count in clients}
                for count in in_turns(clients, ROUNDS):
                    address = f"/cases?{query.format(early=early[count])}"
                    took, page = await timed(clients[count].get(address))
                    expect(name, (page.status_code, page.text.count('id="case-')), (200, listed))
                    seconds[count].append(took)
                small, large = (median(seconds[count]) * 1000 for count in (FEW, many))
                ratio = large / small
                rows.append([name, *map(figure, (small, large, ratio)), verdict(ratio <= TARGET)])
    print_table(["median ms", f"{FEW:,} cases", f"{many:,} cases", "ratio", f"{TARGET}×"], *rows)


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else MANY))
