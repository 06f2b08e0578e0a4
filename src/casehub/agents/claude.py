"""Claude, through the Claude Agent SDK. Needs the `claude` extra."""

# ruff: noqa: E402
from casehub.extras import require

require("claude_agent_sdk", "claude")

import asyncio
import os
import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from tempfile import TemporaryDirectory
from typing import Any, Literal

import claude_agent_sdk as sdk

from casehub.agents.conversation import AgentSessionInit, Conversation, McpServer
from casehub.agents.errors import AgentError
from casehub.agents.events import (
    AgentEvent,
    TextDelta,
    ThinkingDelta,
    ToolCall,
    ToolResult,
    TurnComplete,
    Usage,
)
from casehub.agents.failures import (
    DROPPED,
    Patience,
    is_permanent,
    request_failure,
    require_finished,
)
from casehub.agents.provider import AgentProvider

__all__ = ["ClaudeProvider"]

_CREDENTIALS = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY",
)
_ENVIRONMENT = {
    # Even with no settings, it would send the notes that it keeps for whoever uses this machine.
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    # It would answer with another model when the one named is refused.
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
    # Only then does it report how long a Retry-After of over a minute is.
    "CLAUDE_CODE_RETRY_WATCHDOG": "1",
}
# The three ways in which the program marks a tool's result that it has not passed on whole.
_SHORTENED = re.compile(
    r"\A<persisted-output>"
    r"|\AError: result \([^)]*\) exceeds maximum allowed tokens"
    r"|\[OUTPUT TRUNCATED - exceeded \d+ token limit\]"
)
# The SDK's own megabyte is too little for a message that holds a large tool result twice.
_LONGEST_MESSAGE = 64 * 2**20
_SECONDS_BETWEEN_POLLS = 0.05
_SECONDS_TO_INTERRUPT = 2
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class ClaudeProvider(AgentProvider):
    """Each session runs the SDK's command-line program, unless `transport` makes another way."""

    def __init__(
        self,
        model: str | None = None,
        *,
        transport: Callable[[sdk.ClaudeAgentOptions], sdk.Transport] | None = None,
        max_sessions: int = 4,
    ) -> None:
        super().__init__(max_sessions=max_sessions)
        if transport is None and not any(map(os.environ.get, _CREDENTIALS)):
            raise AgentError(
                f"Claude needs a key. Set {_CREDENTIALS[0]}, or one of "
                f"{', '.join(_CREDENTIALS[1:])}."
            )
        self._model = model
        self._transport = transport

    @asynccontextmanager
    async def connect(self, init: AgentSessionInit) -> AsyncIterator[Conversation]:
        # The program saves large tool results in its folder, where erasing cannot reach them.
        with TemporaryDirectory(prefix="casehub-claude-") as folder:
            options = self._options(init, folder)
            transport = self._transport(options) if self._transport else None
            async with sdk.ClaudeSDKClient(options, transport) as client:
                if init.mcp_servers:
                    await _wait_for_servers(client)
                conversation = _Conversation(client, init.timeout)
                try:
                    yield conversation
                finally:
                    await conversation.abandon_turn()

    def _options(self, init: AgentSessionInit, folder: str) -> sdk.ClaudeAgentOptions:
        # A transport may run the program on another machine, or with a stored login.
        own_folder = {} if self._transport else {"CLAUDE_CONFIG_DIR": folder}
        return sdk.ClaudeAgentOptions(
            system_prompt=init.system_prompt,
            model=init.model or self._model,
            include_partial_messages=True,
            mcp_servers={server.name: _configuration(server) for server in init.mcp_servers},
            allowed_tools=[f"mcp__{server.name}" for server in init.mcp_servers],
            # A case's text must not expand "@file", run "/commands", or reach any other tool.
            verbatim_prompts=True,
            tools=[],
            setting_sources=[],
            strict_mcp_config=True,
            # A transcript on disk would keep case data where erasing cannot reach it.
            extra_args={"no-session-persistence": None},
            env=_ENVIRONMENT | own_folder,
            max_buffer_size=_LONGEST_MESSAGE,
        )


async def _wait_for_servers(client: sdk.ClaudeSDKClient) -> None:
    """The program starts MCP servers in the background, and goes on without any that fail."""
    while True:
        servers = (await client.get_mcp_status()).get("mcpServers", [])
        _require_connected(server for server in servers if server["status"] != "pending")
        if all(server["status"] == "connected" for server in servers):
            return
        await asyncio.sleep(_SECONDS_BETWEEN_POLLS)


def _require_connected(servers: Iterable[Mapping[str, Any]]) -> None:
    for server in servers:
        if server["status"] != "connected":
            cause = server.get("error") or f'its status is "{server["status"]}"'
            raise AgentError(f'The MCP server "{server["name"]}" cannot be used: {cause}')
        if server.get("tools") == []:
            raise AgentError(f'The MCP server "{server["name"]}" lists no tools.')


class _Conversation(Conversation):
    def __init__(self, client: sdk.ClaudeSDKClient, timeout: float) -> None:
        self._client = client
        self._timeout = timeout
        self._spent = 0.0
        self._state: Literal["idle", "sending", "answering"] = "idle"

    async def turn(self, prompt: str) -> AsyncGenerator[AgentEvent, None]:
        self._state = "sending"
        await self._client.query(prompt)
        self._state = "answering"
        watch = _TurnWatch(Patience(self._timeout))
        async for message in self._client.receive_response():
            watch.check(message)
            if isinstance(message, sdk.ResultMessage):
                self._state = "idle"
                yield self._complete(message)
            for event in _translate(message):
                yield event
        self._state = "idle"

    async def recover(self) -> None:
        if self._state == "sending":
            raise AgentError("The turn was interrupted with its prompt half sent.")
        await self._client.interrupt()
        async for _ in self._client.receive_response():
            pass
        self._state = "idle"

    async def abandon_turn(self) -> None:
        """Merely disconnected, the program goes on calling the model and tools for five seconds."""
        if self._state == "answering":
            # The SDK raises plain exceptions, and stops the program next in any case.
            with suppress(Exception):
                await asyncio.wait_for(self.recover(), _SECONDS_TO_INTERRUPT)

    def _complete(self, result: sdk.ResultMessage) -> TurnComplete:
        if result.is_error:
            cause = "; ".join(result.errors or ()) or result.result or result.subtype
            raise request_failure(f"Claude reported an error: {cause}", result.api_error_status)
        require_finished(result.stop_reason)
        # The SDK reports a running total for the session.
        cost = None
        if result.total_cost_usd is not None:
            cost, self._spent = result.total_cost_usd - self._spent, result.total_cost_usd
        used = result.usage or {}
        usage = Usage(
            input_tokens=sum(used.get(count) or 0 for count in _INPUT_COUNTS),
            output_tokens=used.get("output_tokens") or 0,
        )
        return TurnComplete(text=result.result or "", usage=usage, cost=cost)


class _TurnWatch:
    """Raises for what the program would work around in silence.

    It goes on without a server's tools, shows the model the start of a large result, and retries
    for minutes. When an answer is cut off it asks for the rest, and gives only that as the result.
    """

    def __init__(self, patience: Patience) -> None:
        self._patience = patience
        self._midway = False
        self._tools: dict[str, str] = {}

    def check(self, message: sdk.Message) -> None:
        match message:
            case sdk.SystemMessage(subtype="init", data=data):
                _require_connected(data.get("mcp_servers", ()))
            case sdk.SystemMessage(subtype="api_retry", data=data):
                self._check_retry(data)
            case sdk.StreamEvent(event=event):
                self._check_stream(event)
            case sdk.AssistantMessage() | sdk.UserMessage():
                for each in _translate(message):
                    self._check_tool(each)

    def _check_retry(self, retry: Mapping[str, Any]) -> None:
        status, pause = retry.get("error_status"), retry.get("retry_delay_ms", 0) / 1000
        if is_permanent(status) or not self._patience.spend(pause):
            cause = f"HTTP {status}, {retry.get('error')}" if status else "the connection failed"
            asked = pause if status == HTTPStatus.TOO_MANY_REQUESTS else None
            raise request_failure(f"Claude reported an error: {cause}.", status, asked)

    def _check_stream(self, event: Mapping[str, Any]) -> None:
        match event:
            case {"delta": {"type": "text_delta"}}:
                self._midway = True
            case {"delta": {"stop_reason": str(reason)}}:
                require_finished(reason)
                self._midway = False
            case {"type": "message_stop" | "message_start"} if self._midway:
                raise AgentError(DROPPED)

    def _check_tool(self, event: AgentEvent) -> None:
        if isinstance(event, ToolCall):
            self._tools[event.id] = event.name
        elif isinstance(event, ToolResult) and _SHORTENED.search(event.text):
            raise AgentError(
                f'The result of the tool "{self._tools.get(event.id, event.id)}" is too large, and '
                "Claude would see only a part of it. Return less, or raise the limit with "
                '"anthropic/maxResultSizeChars" in the tool\'s _meta.'
            )


def _translate(message: sdk.Message) -> Iterator[AgentEvent]:
    """Text and thinking come twice, as deltas and as whole blocks. Tools are taken whole."""
    match message:
        case sdk.StreamEvent(event={"delta": {"type": "text_delta", "text": text}}):
            yield TextDelta(text)
        case sdk.StreamEvent(event={"delta": {"type": "thinking_delta", "thinking": text}}):
            yield ThinkingDelta(text)
        case sdk.AssistantMessage(content=list(blocks)) | sdk.UserMessage(content=list(blocks)):
            for block in blocks:
                if isinstance(block, sdk.ToolUseBlock):
                    yield ToolCall(id=block.id, name=block.name, arguments=block.input)
                elif isinstance(block, sdk.ToolResultBlock):
                    yield ToolResult(
                        id=block.tool_use_id, text=_text(block), is_error=bool(block.is_error)
                    )


def _text(result: sdk.ToolResultBlock) -> str:
    if isinstance(result.content, list):
        return "".join(part.get("text", "") for part in result.content)
    return result.content or ""


def _configuration(server: McpServer) -> sdk.McpServerConfig:
    if server.url:
        return {"type": "http", "url": server.url, "headers": dict(server.headers)}
    program, *arguments = server.command
    return {"type": "stdio", "command": program, "args": arguments, "env": dict(server.env)}
