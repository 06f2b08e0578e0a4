"""Any hosted or local model that Pydantic AI can reach."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager

from pydantic_ai import Agent, AgentRunResultEvent, RunContext, messages
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, ModelRequestContext, infer_model
from pydantic_ai.settings import ModelSettings
from pydantic_ai.toolsets import AbstractToolset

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
from casehub.agents.failures import Patience
from casehub.agents.journal import Journal
from casehub.agents.provider import AgentProvider
from casehub.agents.pydantic_ai.durability import CasehubDurability
from casehub.agents.pydantic_ai.requests import RequestRetries, require_whole
from casehub.extras import require


class PydanticAIProvider(AgentProvider):
    """`model` is one of Pydantic AI's, or its name, such as `"openai:gpt-5"`."""

    def __init__(
        self, model: Model | str, *, settings: ModelSettings | None = None, max_sessions: int = 4
    ) -> None:
        super().__init__(max_sessions=max_sessions)
        self._model = _resolve(model)
        self._settings = settings

    @asynccontextmanager
    async def connect(self, init: AgentSessionInit) -> AsyncIterator[Conversation]:
        model = _resolve(init.model or self._model)
        agent = Agent(
            model,
            name="casehub",
            instructions=init.system_prompt,
            model_settings=self._settings,
            toolsets=[_toolset(server, init.timeout) for server in init.mcp_servers],
            capabilities=[CasehubDurability()] if Journal.current() else [],
        )
        async with agent:
            yield _Conversation(agent, init.timeout)


class _Conversation(Conversation):
    def __init__(self, agent: Agent[object, str], timeout: float) -> None:
        self._agent = agent
        self._timeout = timeout
        self._history: list[messages.ModelMessage] = []

    async def turn(self, prompt: str) -> AsyncGenerator[AgentEvent, None]:
        retries = RequestRetries(Patience(self._timeout))
        run = self._agent.run_stream_events(
            prompt, message_history=self._history, capabilities=[retries, _WholeAnswers()]
        )
        async with run as events:
            async for event in events:
                if isinstance(event, AgentRunResultEvent):
                    self._history = event.result.all_messages()
                    used = event.result.usage
                    yield TurnComplete(
                        text=event.result.output,
                        usage=Usage(
                            input_tokens=used.input_tokens, output_tokens=used.output_tokens
                        ),
                        cost=None if used.cost is None else float(used.cost),
                    )
                elif translated := _translate(event):
                    yield translated


class _WholeAnswers(AbstractCapability[object]):
    async def after_model_request(
        self,
        ctx: RunContext[object],
        *,
        request_context: ModelRequestContext,
        response: messages.ModelResponse,
    ) -> messages.ModelResponse:
        require_whole(response, streamed=True)
        return response


def _translate(event: object) -> AgentEvent | None:
    match event:
        case (
            messages.PartStartEvent(part=messages.TextPart(content=text))
            | messages.PartDeltaEvent(delta=messages.TextPartDelta(content_delta=text))
        ) if text:
            return TextDelta(text)
        case (
            messages.PartStartEvent(part=messages.ThinkingPart(content=thought))
            | messages.PartDeltaEvent(delta=messages.ThinkingPartDelta(content_delta=thought))
        ) if thought:
            return ThinkingDelta(thought)
        case messages.FunctionToolCallEvent(part=call):
            return ToolCall(
                id=call.tool_call_id, name=call.tool_name, arguments=call.args_as_dict()
            )
        case messages.FunctionToolResultEvent(part=result):
            return ToolResult(
                id=result.tool_call_id,
                text=result.model_response_str(),
                is_error=result.outcome != "success",
            )
    return None


def _resolve(model: Model | str) -> Model:
    try:
        return infer_model(model)
    except (UserError, ImportError) as error:
        # Pydantic AI's message names the variable to set or the package to install.
        raise AgentError(f'The model "{model}" cannot be used. {error}') from error


def _toolset(server: McpServer, timeout: float) -> AbstractToolset[object]:
    require("fastmcp", "agents")
    from fastmcp.client.transports import StdioTransport, StreamableHttpTransport
    from pydantic_ai.mcp import MCPToolset

    transport: StdioTransport | StreamableHttpTransport
    if server.url:
        transport = StreamableHttpTransport(server.url, headers=dict(server.headers))
    else:
        program, *arguments = server.command
        # By default the program would outlive the session.
        transport = StdioTransport(program, arguments, env=dict(server.env), keep_alive=False)
    # The library's own five seconds are too few for a program to start on a busy machine.
    tools = MCPToolset(transport, id=server.name, init_timeout=timeout, read_timeout=timeout)
    return tools.prefixed(server.name)
