"""A process whose worker takes steps and waits.

    python -m tests.hub.programs.durable_node DB LOG MOMENT

It notes in LOG each call of a step's function. At its MOMENT-th chance it kills itself, or if
MOMENT names a step, it stops itself inside that one. It ends when stdin does.
"""

import asyncio
import os
import signal
import sys
from itertools import count
from pathlib import Path

from casehub import open_hub, worker
from tests.definitions import case_with, work

DEFINITION = case_with(work("job"), done=".job")
STEPS = ["a", "b", "c", "d", "e"]


async def no_mishap(step):
    pass


def job_of(log, chance=no_mishap):
    """`chance(step)` is awaited inside each step, and with None between calls."""

    def note(text):
        with Path(log).open("a") as file:
            file.write(f"{text}\n")

    async def function(name):
        note(f"called {name}")
        await chance(name)
        return os.getpid()

    @worker("job")
    async def job(_, work):
        async def step(name):
            by = await work.step(name, function, name)
            note(f"recorded {name}")
            await chance(None)
            return by

        done = [await step("a"), await step("b"), await work.receive("mail"), await step("c")]
        done += [(await work.ask("Fine?"))["outcome"], await step("d")]
        await work.sleep(0.01)
        return [*done, await step("e")]

    return job


async def main(db, log, moment):
    chances = count()

    async def chance(step):
        if step == moment:
            os.kill(os.getpid(), signal.SIGSTOP)
        elif str(next(chances)) == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    async with open_hub(db, workers=[job_of(log, chance)]):
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
