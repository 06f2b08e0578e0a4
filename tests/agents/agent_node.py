"""A process that runs an agent: `python -m tests.agents.agent_node DB LOG FATAL`.

It notes each model request and tool call in LOG, and kills itself inside the one named FATAL.
"""

import asyncio
import os
import signal
import sys
from pathlib import Path

from pydantic_ai import Agent, RunContext, Tool

from casehub import open_hub
from casehub.agents.pydantic_ai import CasehubDurability, durable_worker
from tests.agents.durable_agents import scripted


def worker_of(log, fatal=None):
    def note(call, key=""):
        with Path(log).open("a") as file:
            file.write(f"{call} {key}\n")
        if call == fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        return call

    def lookup(ctx: RunContext) -> str:
        return note("lookup", ctx.deps.idempotency_key)

    def refund(ctx: RunContext) -> str:
        return note("refund", ctx.deps.idempotency_key)

    agent = Agent(
        scripted([("lookup", {})], [("refund", {})], on_request=lambda n: note(f"request{n}")),
        name="support",
        tools=[lookup, Tool(refund, requires_approval=True)],
        capabilities=[CasehubDurability()],
    )
    return durable_worker("answer", agent, deps=lambda _, work: work)


async def main(db, log, fatal):
    async with open_hub(db, workers=[worker_of(log, fatal)]):
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
