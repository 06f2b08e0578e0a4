"""A process that books and releases: `python -m tests.hub.programs.undoing_node DB LOG MOMENT`.

It notes each call in LOG, and kills itself in the one that MOMENT names, as in `release b`.
"""

import asyncio
import json
import os
import signal
import sys
from pathlib import Path

from casehub import open_hub, worker
from tests.definitions import case_with, work

DEFINITION = case_with(
    work("a", ".trip and .a == null", evidence=".trip", undo="release"),
    work("b", ".a and .b == null", evidence=".trip", undo="release"),
    work("c", ".b and .c == null", evidence=".trip", undo="release"),
    goals=[{"name": "off", "condition": ".off"}],
    completion={"failure": {"anyOf": ["off"]}},
)


def workers(log, moment=None):
    def note(call, work):
        with Path(log).open("a") as file:
            file.write(json.dumps([call, work.idempotency_key]) + "\n")
        if call == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    async def book(_, work):
        note(f"book {work.binding}", work)
        return work.binding

    @worker("release")
    async def release(given, work):
        note(f"release {given['result']}", work)

    return [*(worker(name, name=name)(book) for name in "abc"), release]


async def main(db, log, moment):
    async with open_hub(db, workers=workers(log, moment)):
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
