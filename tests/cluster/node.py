"""One node, as a process: `python -m tests.cluster.node URL NAME HELD CAPABILITY...`.

It prints a line of JSON for each call of a worker. Calls for the capability `HELD` in every
fifth case wait for a line on stdin. It closes its hub when stdin ends.
"""

import asyncio
import json
import os
import sys
import threading

from casehub import open_hub, worker
from tests.definitions import define

STEPS = ("intake", "left", "right", "decide")

ORDER = define(
    """
    capabilities:
      - {name: intake, inputProjection: "{n}", outputProjection: "{intake: .}"}
      - {name: left, inputProjection: "{n}", outputProjection: "{left: .}"}
      - {name: right, inputProjection: "{n}", outputProjection: "{right: .}"}
      - {name: decide, inputProjection: "{n}", outputProjection: "{decide: .}"}
    bindings:
      - {name: intake, capability: intake, when: .intake == null}
      - {name: left, capability: left, when: .intake != null and .left == null}
      - {name: right, capability: right, when: .intake != null and .right == null}
      - {name: decide, capability: decide, when: .left != null and .right != null}
    completion: {doneWhen: .decide != null}
    """,
    name="order",
)


def say(**news):
    os.write(1, json.dumps(news).encode() + b"\n")


def workers(node, held, capabilities, gate):
    async def quick(input, work):
        say(news="called", case=work.case_id, step=work.binding, key=work.idempotency_key)
        return {"by": node, "n": input["n"]}

    # A thread cannot be cancelled, so its result comes however late it is.
    def gated(input, work):
        call = {"case": work.case_id, "step": work.binding, "key": work.idempotency_key}
        say(news="called", **call)
        if input["n"] % 5 == 0:
            say(news="held", **call)
            gate.wait()
            say(news="released", **call)
        return {"by": node, "n": input["n"]}

    return [
        worker(each, name=each, timeout=600, concurrency=40)(gated if each == held else quick)
        for each in capabilities
    ]


async def main(url, node, held, *capabilities):
    gate = threading.Event()
    async with open_hub(url, workers=workers(node, held, capabilities, gate)):
        say(news="ready")
        while await asyncio.to_thread(sys.stdin.readline):
            gate.set()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
