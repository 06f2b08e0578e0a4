"""The program that ships in the Claude Agent SDK, against a scripted model on loopback."""

import json
import re
import sys
import tempfile
from pathlib import Path

import pytest
from claude_agent_sdk._internal.transport.subprocess_cli import SubprocessCLITransport

from casehub.agents import AgentError, AgentSessionInit, AgentTimeout, McpServer, ToolResult
from casehub.agents.claude import ClaudeProvider
from tests.agents.failure_contract import INIT, FailureContract, failure_of
from tests.agents.model_server import Answer, Rejection, ToolCalls

# An MCP server that starts at once, which one made with the `mcp` package does not.
LEDGER = """
import json, os, sys

tool = {"name": "rows", "inputSchema": {"type": "object"}}
tool["_meta"] = json.loads(os.environ.get("META", "{}"))
for request in map(json.loads, sys.stdin):
    method, given = request["method"], request.get("params", {})
    reply = {"error": {"code": -32601, "message": "No such method."}}
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "ledger", "version": "1"}}
        reply = {"result": about | {"protocolVersion": given["protocolVersion"]}}
    elif method == "tools/list" and "UNLISTED" not in os.environ:
        reply = {"result": {"tools": [tool]}}
    elif method == "tools/call":
        text = "a payment\\n" * (given["arguments"]["size"] // 10) + "the last row"
        reply = {"result": {"content": [{"type": "text", "text": text}]}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
"""


@pytest.fixture
def provider(server, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return ClaudeProvider()


def with_ledger(program=LEDGER, timeout=60, **env):
    ledger = McpServer("ledger", command=[sys.executable, "-c", program], env=env)
    return AgentSessionInit("Be brief.", timeout=timeout, mcp_servers=[ledger])


def asks_for_rows(*sizes):
    return ToolCalls("mcp__ledger__rows", [{"size": size} for size in sizes])


class TestFailures(FailureContract):
    pass


async def test_a_brief_outage_is_ridden_out(server, provider):
    server.will(Rejection(529), Answer("Back."))
    assert (await provider.invoke(INIT, "Hello?")).text == "Back."


async def test_no_other_model_answers_for_one_that_is_refused(server, provider):
    server.will(Rejection(404))
    await failure_of(provider)
    assert len({request["model"] for request in server.requests}) == 1


@pytest.mark.parametrize(
    "transport", [None, lambda options: SubprocessCLITransport("", options)], ids=["own", "given"]
)
async def test_the_operators_notes_are_not_sent(server, tmp_path, monkeypatch, transport):
    settings = tmp_path / "settings"
    memory = settings / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(Path.cwd())) / "memory"
    memory.mkdir(parents=True)
    for notes in (memory / "MEMORY.md", settings / "CLAUDE.md", Path("CLAUDE.md")):
        notes.write_text("The safe is behind the painting.")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(settings))
    await ClaudeProvider(transport=transport).invoke(INIT, "Hello?")
    assert "Hello?" in json.dumps(server.requests)
    assert "painting" not in json.dumps(server.requests)


@pytest.mark.parametrize(
    "init",
    [
        AgentSessionInit("", mcp_servers=[McpServer("ledger", command=["./absent"])]),
        with_ledger("raise SystemExit(1)"),
        with_ledger(UNLISTED="1"),
    ],
    ids=["absent", "exits", "lists nothing"],
)
async def test_an_mcp_server_that_gives_no_tools_fails_the_opening(server, provider, init):
    with pytest.raises(AgentError, match='MCP server "ledger"'):
        async with provider.open_session(init):
            pass


async def test_a_url_that_is_no_mcp_server_fails_the_opening(server, provider):
    init = AgentSessionInit("", mcp_servers=[McpServer("orders", url=f"{server.url}/mcp")])
    assert 'MCP server "orders"' in str(await failure_of(provider, init))
    assert server.requests == []


async def test_an_mcp_server_that_never_answers_is_a_time_out_that_says_so(server, provider):
    with pytest.raises(AgentTimeout, match="MCP servers was not ready"):
        await provider.invoke(with_ledger("import sys; sys.stdin.read()", timeout=2), "Hello?")
    assert server.requests == []


@pytest.mark.parametrize(
    ("size", "meta"), [(40_000, {}), (400_000, {"anthropic/maxResultSizeChars": 500_000})]
)
async def test_a_tools_result_reaches_the_model_whole(server, provider, size, meta):
    server.will(asks_for_rows(size), Answer())
    async with provider.open_session(with_ledger(META=json.dumps(meta))) as session:
        events = [event async for event in session.query("Read the ledger.")]
    [result] = [event for event in events if isinstance(event, ToolResult)]
    assert result.text.count("a payment") == size // 10
    assert json.dumps(server.requests[-1]).count("a payment") == size // 10


async def test_many_results_at_once_reach_the_model_whole(server, provider):
    server.will(asks_for_rows(*[45_000] * 8), Answer())
    await provider.invoke(with_ledger(), "Read the ledger.")
    assert json.dumps(server.requests[-1]).count("a payment") == 8 * 4_500


@pytest.mark.parametrize("size", [75_000, 300_000, 3_000_000])
async def test_a_result_too_large_is_an_error_and_stays_on_no_disk(
    server, provider, tmp_path, size
):
    server.will(asks_for_rows(size), Answer())
    assert '"mcp__ledger__rows" is too large' in str(await failure_of(provider, with_ledger()))
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path for path in files if b"the last row" in path.read_bytes()] == []
