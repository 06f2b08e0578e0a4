"""A process that runs jobs until it is told to stop: `python -m tests.hub.programs.dying DB`.

It prints a line as each call begins and ends. A case's `does` says what its worker does.
"""

import asyncio
import os
import signal
import sys

from casehub import CaseEnded, observer, open_hub, worker
from tests.definitions import case_with, work

CASE = case_with(work("a", input="{does}", once=True), done=".a")


def say(*words):
    os.write(1, f"{' '.join(words)}\n".encode())


def die():
    os.kill(os.getpid(), signal.SIGKILL)


@worker("a", name="a")
async def act(input, work):
    say("began", work.case_id)
    await asyncio.sleep(0.05 if input["does"] == "kill" else 0.1)
    if input["does"] == "kill":
        die()
    if input["does"] == "hang":
        await asyncio.Event().wait()
    say("ended", work.case_id)
    return True


@observer(CaseEnded, name="audit")
async def audit(event, hub):
    if (await hub.case(event.case_id).view()).working["does"] == "kill its observer":
        die()


async def main(db):
    async with open_hub(db, workers=[act], observers=[audit], drain=0):
        await asyncio.to_thread(sys.stdin.readline)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
