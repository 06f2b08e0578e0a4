import json
import os
import sys

import pytest

from casehub import open_hub
from casehub.agents import (
    AgentError,
    AgentSessionInit,
    McpServer,
    ToolCall,
    ToolResult,
    agent_worker,
)
from casehub.agents.pydantic_ai import PydanticAIProvider
from tests.agents.durable_agents import DEFINITION
from tests.agents.scripted_models import openai_model

LEDGER = """
import os
from mcp.server import MCPServer

server = MCPServer("ledger")

@server.tool()
def balance(of: str) -> str:
    return f"{of} {os.environ['BALANCE']} {os.getpid()}"

server.run()
"""


async def call_a_tool_and_repeat_its_result(request):
    last = request["messages"][-1]
    if last["role"] == "tool":
        yield {"content": last["content"]}
    else:
        function = {"name": "ledger_balance", "arguments": '{"of": "c1"}'}
        yield {"tool_calls": [{"index": 0, "id": "1", "type": "function", "function": function}]}


async def test_an_mcp_servers_tools_are_run_and_its_process_ends_with_the_session():
    provider = PydanticAIProvider(openai_model(call_a_tool_and_repeat_its_result))
    ledger = McpServer("ledger", command=[sys.executable, "-c", LEDGER], env={"BALANCE": "12"})
    async with provider.open_session(AgentSessionInit("", mcp_servers=[ledger])) as session:
        call, result, _, end = [event async for event in session.query("What does c1 have?")]
    customer, balance, process = end.text.split()
    assert (customer, balance) == ("c1", "12")
    assert call == ToolCall(id="1", name="ledger_balance", arguments={"of": "c1"})
    assert result == ToolResult(id="1", text=end.text)
    with pytest.raises(ProcessLookupError):
        os.kill(int(process), 0)


async def test_a_workers_next_attempt_is_given_what_an_mcp_tool_has_said():
    results = []

    async def break_off_once(request):
        if (last := request["messages"][-1])["role"] != "tool":
            yield await anext(call_a_tool_and_repeat_its_result(request))
            return
        results.append(last["content"])
        if len(results) == 1:
            raise ConnectionError
        yield {"content": json.dumps(last["content"])}

    provider = PydanticAIProvider(openai_model(break_off_once), settings={"max_retries": 0})
    ledger = McpServer("ledger", command=[sys.executable, "-c", LEDGER], env={"BALANCE": "12"})
    ask = agent_worker("answer", provider, system_prompt="", output=str, mcp_servers=[ledger])
    async with open_hub(":memory:", definitions=[DEFINITION], workers=[ask]) as hub:
        view = await (await hub.start("answer")).wait()
    # Each attempt starts the server anew, so a second call would give another process id.
    assert results == [view.working["answer"]] * 2


async def test_an_mcp_server_that_cannot_start_fails_the_opening(tmp_path):
    provider = PydanticAIProvider(openai_model(call_a_tool_and_repeat_its_result))
    absent = McpServer("ledger", command=[str(tmp_path / "absent")])
    with pytest.raises(AgentError, match="absent"):
        await provider.invoke(AgentSessionInit("", mcp_servers=[absent]), "Hello?")
    assert provider.open_sessions == 0


async def test_a_sessions_model_replaces_the_providers():
    provider = PydanticAIProvider(openai_model(call_a_tool_and_repeat_its_result))
    answer = await provider.invoke(AgentSessionInit("", model="test"), "Hello?")
    assert answer.text == "success (no tool calls)"
