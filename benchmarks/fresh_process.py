"""Opens a hub, as the first thing that its process does. `benchmarks.scale` runs it.

It prints a line as soon as the hub is open, and another after using it for a while.
"""

import json
import resource
import sys
from time import perf_counter


def report(path, definition, linger):
    began = perf_counter()
    import asyncio

    from casehub import open_hub, worker

    imported = perf_counter()

    # A hub that has a worker also looks for work that others have left.
    @worker("anything")
    async def idle(input):
        return {}

    async def use():
        async with open_hub(path, definitions=[definition], workers=[idle]) as hub:
            _say(importing=imported - began, opening=perf_counter() - imported)
            [newest] = await hub.cases(limit=1)
            await asyncio.sleep(float(linger))
            _say(status=newest.status, peak_bytes=peak_bytes())

    asyncio.run(use())


def _say(**figures):
    print(json.dumps(figures), flush=True)


def peak_bytes():
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # Here `ru_maxrss` begins at the peak of the parent.
    with open("/proc/self/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))
