import pytest

from casehub.agents import AgentError, AgentSessionInit, McpServer, ToolCall, ToolResult
from casehub.agents.claude import ClaudeProvider
from tests.agents.scripted_models import ClaudeProgram, Model, claude_provider

INIT = AgentSessionInit("Be brief.")


def provider_of(program, started):
    def start(options):
        started.append(program(Model(), options))
        return started[-1]

    return ClaudeProvider("sonnet", transport=start)


async def test_a_prompt_can_reach_no_file_setting_or_tool_but_the_servers_given():
    started = []
    servers = [McpServer("ledger", command=["ledger", "--serve"], env={"BOOK": "1"})]
    init = AgentSessionInit("Be brief.", model="opus", mcp_servers=servers)
    await provider_of(ClaudeProgram, started).invoke(init, "/clear @notes.txt")
    [program] = started
    options = program.options
    assert program.received[-1]["client_composed"] is True
    assert (options.tools, options.setting_sources, options.strict_mcp_config) == ([], [], True)
    assert (options.model, options.allowed_tools) == ("opus", ["mcp__ledger"])
    assert options.mcp_servers == {
        "ledger": {"type": "stdio", "command": "ledger", "args": ["--serve"], "env": {"BOOK": "1"}}
    }
    assert program.closed


async def test_a_stream_that_ends_without_a_result_is_an_error():
    class Dies(ClaudeProgram):
        async def answer(self, prompt):
            self.send_delta("text", "Half an ans")
            self.exit()

    started = []
    with pytest.raises(AgentError, match="ended without a result"):
        await provider_of(Dies, started).invoke(INIT, "Hello?")
    assert started[0].closed


async def test_each_turn_reports_its_own_cost_and_not_the_running_total():
    async with claude_provider(Model()).open_session(INIT) as session:
        assert [(await session.ask("Again.")).cost for _ in range(3)] == [0.25, 0.25, 0.25]


async def test_tool_calls_and_their_results_are_streamed():
    class UsesATool(ClaudeProgram):
        async def answer(self, prompt):
            call = {"type": "tool_use", "id": "1", "name": "balance", "input": {"of": "c1"}}
            self.send("assistant", message={"model": "scripted", "content": [call]})
            content = [{"type": "text", "text": "closed"}]
            result = {"type": "tool_result", "tool_use_id": "1", "content": content}
            self.send("user", message={"content": [result | {"is_error": True}]})
            self.send_result(result="It is closed.")

    async with provider_of(UsesATool, []).open_session(INIT) as session:
        *events, _ = [event async for event in session.query("Look it up.")]
    assert events == [
        ToolCall(id="1", name="balance", arguments={"of": "c1"}),
        ToolResult(id="1", text="closed", is_error=True),
    ]
