"""A process with a worker that has a rate: `python -m tests.hub.paced_node DB LOG`.

It notes in LOG when each call begins, and ends when stdin does.
"""

import asyncio
import sys
import time
from pathlib import Path

from casehub import open_hub, worker


async def main(db, log):
    @worker("call", rate="5/s")
    def call(_):
        began = time.time()
        with Path(log).open("a") as file:
            file.write(f"{began}\n")
        return True

    async with open_hub(db, workers=[call]):
        print("ready", flush=True)
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
