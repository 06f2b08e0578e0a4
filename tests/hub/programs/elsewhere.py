"""Programs that use a hub after a fork or at exit.

python -m tests.hub.programs.elsewhere WHICH DB
"""

import asyncio
import atexit
import os
import sys
import threading

from casehub import CasehubError, open_hub
from casehub.memory import MemoryInput
from tests.definitions import case_with, work
from tests.hub.stage import giving

CASE = case_with(work("a"), done=".a")
NOTE = MemoryInput(entity_id="ana", domain="notes", tenant_id="default", text="A note.")


def opening(db):
    return open_hub(db, definitions=[CASE], workers=[giving("a")])


async def work_a_little(hub):
    await hub.memory.store(NOTE)
    print((await (await hub.start("case")).wait()).status, flush=True)


def fork(db):
    loop, opened = asyncio.new_event_loop(), opening(db)
    threading.Thread(target=loop.run_forever, daemon=True).start()

    def at_home(work):
        return asyncio.run_coroutine_threadsafe(work, loop).result()

    async def first_event():
        return await anext(hub.subscribe(after=0))

    hub = at_home(opened.__aenter__())
    at_home(work_a_little(hub))
    memory = hub.memory
    if not (child := os.fork()):
        for use in (
            lambda: asyncio.run(hub.start("case")),
            lambda: asyncio.run(first_event()),
            lambda: asyncio.run(memory.count("ana", tenant_id="default")),
            lambda: memory.blocking().store(NOTE),
            lambda: hub.tokens,
        ):
            try:
                use()
            except CasehubError as error:
                print("refused" if "fork" in str(error) else error, flush=True)
        asyncio.run(opened.__aexit__(None, None, None))
        os._exit(0)
    os.waitpid(child, 0)
    at_home(work_a_little(hub))
    at_home(opened.__aexit__(None, None, None))


def close_at_exit(db):
    loop, opened = asyncio.new_event_loop(), opening(db)
    hub = loop.run_until_complete(opened.__aenter__())
    loop.run_until_complete(work_a_little(hub))

    @atexit.register
    def close():
        loop.run_until_complete(work_a_little(hub))
        loop.run_until_complete(opened.__aexit__(None, None, None))
        print("closed")


if __name__ == "__main__":
    {"fork": fork, "exit": close_at_exit}[sys.argv[1]](sys.argv[2])
