"""A process that keeps a hub busy until it is killed, and prints what has been acknowledged."""

import asyncio
import os
import sys
from itertools import count

from casehub import open_hub, worker
from tests.definitions import case_with, task, work

STEPS = ("intake", "left", "right", "decide")
ORDER = case_with(
    work("intake"),
    work("left", ".intake and .left == null"),
    work("right", ".intake and .right == null", once=True),
    task("approve"),
    work("decide", ".left and .right and .paid and .approve and .decide == null"),
    done=".decide",
)


def workers(report):
    async def step(input, work):
        report("called", work.case_id, work.binding, work.idempotency_key)
        await asyncio.sleep(0)
        return True

    return [worker(name, name=name)(step) for name in STEPS]


def say(*words):
    os.write(1, f"{' '.join(words)}\n".encode())


async def order_after_order(hub, lane):
    for number in count():
        key = f"{lane}/{number}"
        case = await hub.start("case", key=key)
        say("started", case.id, key)
        await case.signal("paid", True)
        say("paid", case.id)
        [approval] = await hub.tasks(case_id=case.id)
        await hub.complete_task(approval.id)
        say("approve", case.id)


async def main(db, run):
    async with open_hub(db, definitions=[ORDER], workers=workers(say)) as hub:
        await asyncio.gather(*(order_after_order(hub, f"{run}/{lane}") for lane in range(4)))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
