"""Any hosted or local model that Pydantic AI can reach. Needs the `agents` extra."""

# ruff: noqa: E402
from casehub.extras import require

require("pydantic_ai", "agents")

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from pydantic_ai import Agent, AgentRunResultEvent, RunContext, messages
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import (
    FallbackExceptionGroup,
    ModelAPIError,
    ModelHTTPError,
    ModelQuotaExceededError,
    ModelRequestRejectedError,
    RetryModelRequest,
    UserError,
)
from pydantic_ai.models import Model, ModelRequestContext, infer_model
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.settings import ModelSettings
from pydantic_ai.toolsets import AbstractToolset

from casehub.agents.conversation import AgentSessionInit, Conversation, McpServer
from casehub.agents.errors import AgentError, Refused, Throttled
from casehub.agents.events import (
    AgentEvent,
    TextDelta,
    ThinkingDelta,
    ToolCall,
    ToolResult,
    TurnComplete,
    Usage,
)
from casehub.agents.failures import DROPPED, Patience, describe, request_failure, require_finished
from casehub.agents.provider import AgentProvider

__all__ = ["PydanticAIProvider"]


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
        settings: ModelSettings = {**(self._settings or {})}
        retries = settings.get("max_retries", _client_retries(model))
        if retries:
            settings["max_retries"] = 0
        agent = Agent(
            model,
            name="casehub",
            instructions=init.system_prompt,
            model_settings=settings,
            toolsets=[_toolset(server, init.timeout) for server in init.mcp_servers],
        )
        async with agent:
            yield _Conversation(agent, retries, init.timeout)


class _Conversation(Conversation):
    def __init__(self, agent: Agent[object, str], retries: int, timeout: float) -> None:
        self._agent = agent
        self._retries = retries
        self._timeout = timeout
        self._history: list[messages.ModelMessage] = []

    async def turn(self, prompt: str) -> AsyncGenerator[AgentEvent, None]:
        watch = _RequestWatch(self._retries, Patience(self._timeout))
        run = self._agent.run_stream_events(
            prompt, message_history=self._history, capabilities=[watch]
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


@dataclass
class _RequestWatch(AbstractCapability[object]):
    """Lets no unfinished answer pass, and retries in place of the vendor's client.

    That client would sit out a pause of minutes, and say nothing of why.
    """

    retries: int
    patience: Patience
    failures: int = 0

    async def after_model_request(
        self,
        ctx: RunContext[object],
        *,
        request_context: ModelRequestContext,
        response: messages.ModelResponse,
    ) -> messages.ModelResponse:
        self.failures = 0
        reason_sent = (response.provider_details or {}).get("finish_reason")
        require_finished(response.finish_reason, reason_sent)
        # Pydantic AI takes a chat stream that just ends for a finished one. A few servers never
        # send a reason, so the count of tokens, which comes last, will do as well.
        ended = reason_sent or response.usage.output_tokens or not response.provider_url
        if response.state == "incomplete" or not ended:
            raise AgentError(DROPPED)
        return response

    async def on_model_request_error(
        self, ctx: RunContext[object], *, request_context: ModelRequestContext, error: Exception
    ) -> messages.ModelResponse:
        if not isinstance(error, ModelAPIError | FallbackExceptionGroup):
            raise error
        failure = _failure(error)
        self.failures += 1
        pause = failure.seconds if isinstance(failure, Throttled) else 2**self.failures / 4
        again = self.failures <= self.retries and not isinstance(failure, Refused)
        # The reader already has the start of an answer that failed midway.
        if not again or getattr(error, "in_stream", False) or not self.patience.spend(pause):
            raise failure from error
        await asyncio.sleep(pause)
        raise RetryModelRequest


def _failure(error: Exception) -> AgentError:
    match error:
        case FallbackExceptionGroup():
            failures = [_failure(each) for each in error.exceptions]
            hopeful = [each for each in failures if not isinstance(each, Refused)]
            if not hopeful:
                return Refused(describe(error))
            pauses = [each.seconds for each in hopeful if isinstance(each, Throttled)]
            return request_failure(describe(error), None, min(pauses, default=None))
        case ModelRequestRejectedError() | ModelQuotaExceededError():
            return Refused(describe(error))
        case ModelAPIError():
            status = error.status_code if isinstance(error, ModelHTTPError) else None
            return request_failure(describe(error), status, error.retry_after)
    return AgentError(describe(error))


def _client_retries(model: Model) -> int:
    """How often the vendor's client would repeat a failed request."""
    if isinstance(model, FallbackModel):
        return max(map(_client_retries, model.models))
    of_client = getattr(getattr(model, "client", None), "max_retries", 0)
    return (model.settings or {}).get("max_retries", of_client)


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
