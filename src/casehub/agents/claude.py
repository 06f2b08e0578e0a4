"""Claude, through the Claude Agent SDK. Needs the `claude` extra."""

# ruff: noqa: E402
from casehub.extras import require

require("claude_agent_sdk", "claude")

import os
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager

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
        options = sdk.ClaudeAgentOptions(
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
        )
        transport = self._transport(options) if self._transport else None
        async with sdk.ClaudeSDKClient(options, transport) as client:
            yield _Conversation(client)


class _Conversation(Conversation):
    def __init__(self, client: sdk.ClaudeSDKClient) -> None:
        self._client = client
        self._spent = 0.0
        self._sending = False

    async def turn(self, prompt: str) -> AsyncGenerator[AgentEvent, None]:
        self._sending = True
        await self._client.query(prompt)
        self._sending = False
        async for message in self._client.receive_response():
            if isinstance(message, sdk.ResultMessage):
                yield self._complete(message)
            for event in _translate(message):
                yield event

    async def recover(self) -> None:
        if self._sending:
            raise AgentError("The turn was interrupted with its prompt half sent.")
        await self._client.interrupt()
        async for _ in self._client.receive_response():
            pass

    def _complete(self, result: sdk.ResultMessage) -> TurnComplete:
        if result.is_error:
            cause = "; ".join(result.errors or ()) or result.result or result.subtype
            raise AgentError(f"Claude reported an error: {cause}")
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
