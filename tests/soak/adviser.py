"""A durable agent with a scripted model: it draws a number, and files it if a person approves."""

import secrets

import pydantic_ai
from pydantic_ai import Agent, RunContext, Tool
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel

from casehub.agents.pydantic_ai import CasehubDurability, durable_worker

pydantic_ai.BANNER_ENABLED = False


async def _script(messages, _):
    parts = [part for message in messages for part in message.parts]
    given = {each.tool_name: each.content for each in parts if isinstance(each, ToolReturnPart)}
    if "draw" not in given:
        return ModelResponse([ToolCallPart("draw")])
    if "file" not in given:
        return ModelResponse([ToolCallPart("file", {"number": given["draw"]})])
    return ModelResponse([TextPart(given["draw"])])


def adviser(journal):
    async def draw() -> str:
        return secrets.token_hex()

    async def file(context: RunContext, number: str) -> str:
        n, work = context.deps
        journal.note("filed", n, [number, work.idempotency_key])
        return "Filed."

    agent = Agent(
        FunctionModel(_script),
        name="adviser",
        tools=[draw, Tool(file, requires_approval=True)],
        capabilities=[CasehubDurability()],
    )
    return durable_worker("advise", agent, approvers=["adjusters"], deps=lambda n, work: (n, work))
