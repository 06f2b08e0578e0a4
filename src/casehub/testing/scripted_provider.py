"""A provider for tests, which needs no model, key or extra."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager

from casehub import InvalidInput
from casehub.agents import (
    AgentError,
    AgentEvent,
    AgentProvider,
    AgentSessionInit,
    Conversation,
    TextDelta,
    TurnComplete,
)


class ScriptedProvider(AgentProvider):
    """Answers each turn, of whichever session, with the next reply. An exception fails its turn.

    `inits` and `prompts` hold what the model was sent, in order.
    """

    def __init__(self, replies: Iterable[str | Exception], *, max_sessions: int = 4) -> None:
        super().__init__(max_sessions=max_sessions)
        if isinstance(replies, str):
            raise InvalidInput("A ScriptedProvider takes a list of replies, one for each turn.")
        self._replies = iter(replies)
        self.inits: list[AgentSessionInit] = []
        self.prompts: list[str] = []

    @asynccontextmanager
    async def connect(self, init: AgentSessionInit) -> AsyncIterator[Conversation]:
        self.inits.append(init)
        yield _Conversation(self._replies, self.prompts)


class _Conversation(Conversation):
    def __init__(self, replies: Iterator[str | Exception], prompts: list[str]) -> None:
        self._replies = replies
        self._prompts = prompts

    async def turn(self, prompt: str) -> AsyncGenerator[AgentEvent, None]:
        self._prompts.append(prompt)
        reply = next(self._replies, None)
        if reply is None:
            raise AgentError(f"The script has no reply left for turn {len(self._prompts)}.")
        if isinstance(reply, Exception):
            raise reply
        if not isinstance(reply, str):
            raise InvalidInput(f"A scripted reply is text, not {reply!r:.80}. Use json.dumps.")
        yield TextDelta(reply)
        yield TurnComplete(text=reply)
