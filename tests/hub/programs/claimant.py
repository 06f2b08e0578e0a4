"""Claims each task whose id comes on a line: `python -m tests.hub.programs.claimant DB NAME`."""

import asyncio
import sys

from casehub import Conflict, Principal, open_hub


async def claim_all(db, name):
    async with open_hub(db) as hub:
        person = hub.acting_as(Principal(name))
        print(len(await person.tasks()), flush=True)
        while id := (await asyncio.to_thread(sys.stdin.readline)).strip():
            try:
                print((await person.claim_task(id)).assignee, "won", flush=True)
            except Conflict as conflict:
                print(conflict, flush=True)


if __name__ == "__main__":
    asyncio.run(claim_all(*sys.argv[1:]))
