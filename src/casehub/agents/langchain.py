"""LangChain, both ways: its chat models as providers, and a session as one of its chat models.

Needs the `langchain` extra.
"""

# ruff: noqa: E402
from casehub.extras import require

require("langchain_core", "langchain")

from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager
from typing import Any

from langchain_core.language_models import BaseChatModel, LangSmithParams
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    BaseMessage,
    HumanMessage,
    SystemMessage,
)
from langchain_core.messages.ai import UsageMetadata, add_ai_message_chunks
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult

from casehub import CasehubError, GiveUp, InvalidInput, RetryAfter
from casehub.agents.conversation import AgentSessionInit, Conversation
from casehub.agents.errors import AgentError
from casehub.agents.events import AgentEvent, TextDelta, ThinkingDelta, TurnComplete, Usage
from casehub.agents.failures import DROPPED, client_failure, require_finished
from casehub.agents.provider import AgentProvider
from casehub.agents.session import AgentSession

__all__ = ["AgentSessionChatModel", "LangChainProvider"]

_MODEL_NAME = "agent-session"
# Where the integrations of different vendors say why an answer ended.
_FINISH_KEYS = (
    "finish_reason",
    "normalized_finish_reason",
    "finish_state",
    "stop_reason",
    "stopReason",
    "done_reason",
    "status",
)
_VENDORS_THAT_ALWAYS_SAY = ("openai", "anthropic")


class LangChainProvider(AgentProvider):
    """Sessions with a LangChain chat model. It runs no tools."""

    def __init__(self, model: BaseChatModel, *, max_sessions: int = 4) -> None:
        super().__init__(max_sessions=max_sessions)
        self._model = model

    @asynccontextmanager
    async def connect(self, init: AgentSessionInit) -> AsyncIterator[Conversation]:
        if init.model or init.mcp_servers:
            raise InvalidInput(
                "A LangChain chat model is chosen when its provider is made, and runs no tools. "
                "Leave out model and mcp_servers, or use another provider."
            )
        yield _Conversation(self._model, init.system_prompt)


class _Conversation(Conversation):
    def __init__(self, model: BaseChatModel, system_prompt: str) -> None:
        self._model = model
        self._history: list[BaseMessage] = [SystemMessage(system_prompt)] if system_prompt else []

    async def turn(self, prompt: str) -> AsyncGenerator[AgentEvent, None]:
        asked = [*self._history, HumanMessage(prompt)]
        chunks: list[AIMessage] = []
        try:
            async for chunk in self._model.astream(asked):
                chunks.append(chunk)
                for delta in _deltas(chunk):
                    yield delta
        except (CasehubError, RetryAfter, GiveUp):
            raise
        except Exception as error:
            raise client_failure(error) from error
        self._require_whole(chunks)
        answer = _joined(chunks)
        self._history = [*asked, answer]
        usage = Usage()
        if used := answer.usage_metadata:
            usage = Usage(input_tokens=used["input_tokens"], output_tokens=used["output_tokens"])
        yield TurnComplete(text=str(answer.text), usage=usage)

    def _require_whole(self, chunks: list[AIMessage]) -> None:
        reasons = [chunk.response_metadata.get(key) for chunk in chunks for key in _FINISH_KEYS]
        require_finished(*reasons)
        vendor = chunks[0].response_metadata.get("model_provider")
        excused = getattr(self._model, "require_finish_signal", None) is False
        if vendor in _VENDORS_THAT_ALWAYS_SAY and not (any(reasons) or excused):
            raise AgentError(DROPPED)


def _deltas(chunk: AIMessage) -> Iterator[AgentEvent]:
    for block in chunk.content_blocks:
        if block["type"] == "text" and block["text"]:
            yield TextDelta(block["text"])
        elif block["type"] == "reasoning" and block.get("reasoning"):
            yield ThinkingDelta(block["reasoning"])


def _joined(chunks: list[AIMessage]) -> AIMessage:
    # A model that cannot stream gives one whole message.
    pieces = [chunk for chunk in chunks if isinstance(chunk, AIMessageChunk)]
    return add_ai_message_chunks(*pieces) if pieces else chunks[0]


class AgentSessionChatModel(BaseChatModel):
    """A session as a chat model. The session keeps the history, so a call is one human message.

    `invoke` and `stream` block, so they work only off the session's event loop.
    """

    session: AgentSession

    @property
    def _llm_type(self) -> str:
        return "casehub-agent-session"

    def _get_ls_params(self, stop: list[str] | None = None, **options: Any) -> LangSmithParams:
        """How a call is labelled in traces."""
        params = super()._get_ls_params(stop, **options)
        params["ls_provider"] = "casehub"
        params.setdefault("ls_model_name", _MODEL_NAME)
        return params

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: object = None,
        **options: Any,
    ) -> ChatResult:
        return _result(await self.session.ask(_prompt(messages, stop, options)))

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: object = None,
        **options: Any,
    ) -> ChatResult:
        return _result(self.session.blocking().ask(_prompt(messages, stop, options)))

    async def _astream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: object = None,
        **options: Any,
    ) -> AsyncIterator[ChatGenerationChunk]:
        async with aclosing(self.session.query(_prompt(messages, stop, options))) as events:
            async for event in events:
                if chunk := _chunk(event):
                    yield ChatGenerationChunk(message=chunk)

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: object = None,
        **options: Any,
    ) -> Iterator[ChatGenerationChunk]:
        for event in self.session.blocking().query(_prompt(messages, stop, options)):
            if chunk := _chunk(event):
                yield ChatGenerationChunk(message=chunk)


def _prompt(messages: list[BaseMessage], stop: list[str] | None, options: dict[str, Any]) -> str:
    if any(isinstance(message, SystemMessage) for message in messages):
        raise InvalidInput(
            "A session takes no SystemMessage, since its system prompt is fixed when it opens. "
            "Put the text in AgentSessionInit.system_prompt."
        )
    if len(messages) != 1 or not isinstance(messages[0], HumanMessage):
        raise InvalidInput(
            "A session keeps its own history, so send exactly one HumanMessage, not "
            f"[{', '.join(type(message).__name__ for message in messages)}]."
        )
    if others := {block["type"] for block in messages[0].content_blocks} - {"text"}:
        raise InvalidInput(f"A session takes only text, not {', '.join(sorted(others))}.")
    if unusable := [*options, *(["stop"] if stop else [])]:
        raise InvalidInput(f"A session cannot apply {', '.join(unusable)} to one turn.")
    return str(messages[0].text)


def _result(end: TurnComplete) -> ChatResult:
    message = AIMessage(end.text, usage_metadata=_usage(end), response_metadata=_metadata(end))
    return ChatResult(generations=[ChatGeneration(message=message)])


def _chunk(event: AgentEvent) -> AIMessageChunk | None:
    """The session runs its own tools. Passing their calls on would have a caller run them again."""
    match event:
        case TextDelta(text):
            return AIMessageChunk(content=text)
        case ThinkingDelta(text):
            return AIMessageChunk(content="", additional_kwargs={"reasoning_content": text})
        case TurnComplete():
            return AIMessageChunk(
                content="",
                usage_metadata=_usage(event),
                response_metadata=_metadata(event),
                chunk_position="last",
            )
    return None


def _usage(end: TurnComplete) -> UsageMetadata:
    read, written = end.usage.input_tokens, end.usage.output_tokens
    return UsageMetadata(input_tokens=read, output_tokens=written, total_tokens=read + written)


def _metadata(end: TurnComplete) -> dict[str, Any]:
    return {
        "model_name": _MODEL_NAME,
        "finish_reason": "interrupted" if end.interrupted else "stop",
        "cost": end.cost,
        "interrupted": end.interrupted,
    }
