"""A process that sends messages: `python -m tests.hub.programs.sending_node DB`.

Each line of stdin is `[tenant, value, key]` in JSON. It answers once that message is on disk.
"""

import asyncio
import json
import sys

from casehub import Principal, open_hub


async def main(db):
    async with open_hub(db) as hub:
        while line := await asyncio.to_thread(sys.stdin.readline):
            tenant, value, key = json.loads(line)
            sender = hub.acting_as(Principal("webhook", tenant=tenant, roles={"operator"}))
            await sender.send("mail", value, key=key)
            print("sent", flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
