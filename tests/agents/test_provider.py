"""What happens around a conversation that cannot start, or cannot stop."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from casehub import GiveUp, RetryAfter
from casehub.agents import AgentError, AgentSessionInit, AgentTimeout, McpServer
from casehub.errors import InvalidInput
from casehub.testing.scripted_provider import ScriptedProvider

INIT = AgentSessionInit("Be brief.")


class Troubled(ScriptedProvider):
    def __init__(self, *, opening=None, closing=None):
        super().__init__(["Yes."])
        self.opening, self.closing = opening, closing

    @asynccontextmanager
    async def connect(self, init):
        if self.opening:
            await self.opening()
        async with super().connect(init) as conversation:
            yield conversation
        if self.closing:
            await self.closing()


async def refuse():
    raise ConnectionRefusedError("nobody is there")


async def test_a_failure_to_connect_names_its_cause_and_frees_the_slot():
    provider = Troubled(opening=refuse)
    with pytest.raises(AgentError, match="ConnectionRefusedError: nobody is there"):
        await provider.invoke(INIT, "Hello?")
    assert provider.open_sessions == 0


async def test_opening_times_out():
    provider = Troubled(opening=asyncio.Event().wait)
    with pytest.raises(AgentTimeout):
        await provider.invoke(AgentSessionInit("", timeout=0.01), "Hello?")
    assert provider.open_sessions == 0


async def test_a_failure_to_disconnect_is_logged_and_keeps_the_answer(caplog):
    provider = Troubled(closing=refuse)
    assert (await provider.invoke(INIT, "Hello?")).text == "Yes."
    assert provider.open_sessions == 0
    assert "did not disconnect cleanly" in caplog.text


def test_a_provider_serves_one_event_loop_after_another():
    provider = ScriptedProvider(["a", "b", "c", "d"], max_sessions=1)

    async def ask():
        async with provider.open_session(INIT, wait=True) as session:
            return (await session.ask("Next?")).text

    async def ask_twice():
        return await asyncio.gather(ask(), ask())

    assert asyncio.run(ask_twice()) + asyncio.run(ask_twice()) == ["a", "b", "c", "d"]


def test_the_blocking_view_of_a_session_whose_loop_has_ended_raises():
    async def leave_a_view():
        async with ScriptedProvider([]).open_session(INIT) as session:
            return session.blocking()

    blocking = asyncio.run(leave_a_view())
    blocking.close()
    with pytest.raises(AgentError, match="is not running"):
        blocking.ask("Hello?")


async def test_a_script_answers_in_order_fails_on_demand_and_says_when_it_runs_out():
    provider = ScriptedProvider(["one", ValueError("two")])
    assert (await provider.invoke(INIT, "a")).text == "one"
    with pytest.raises(AgentError, match="ValueError: two"):
        await provider.invoke(INIT, "b")
    with pytest.raises(AgentError, match="no reply left for turn 3"):
        await provider.invoke(INIT, "c")
    assert provider.prompts == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: AgentSessionInit(None), "system prompt is text"),
        (lambda: AgentSessionInit("", timeout=0), "above 0"),
        (lambda: AgentSessionInit("", timeout=float("nan")), "above 0"),
        (lambda: AgentSessionInit("", mcp_servers=["tools"]), "McpServer"),
        (lambda: AgentSessionInit("", mcp_servers=[McpServer("a", command=["a"])] * 2), "own"),
        (lambda: McpServer("a,Bash", command=["a"]), "name"),
        (lambda: McpServer("a", command="tools --serve"), "is a list"),
        (lambda: McpServer("a"), "either a command"),
        (lambda: McpServer("a", command=["a"], headers={"a": "b"}), "either a command"),
        (lambda: ScriptedProvider([], max_sessions=0), "1 or more"),
        (lambda: ScriptedProvider("reply"), "list of replies"),
    ],
)
def test_bad_settings_are_refused_at_once(make, message):
    with pytest.raises(InvalidInput, match=message):
        make()


@pytest.mark.parametrize("request_", [RetryAfter(60, "Busy."), GiveUp("No such account.")])
async def test_a_providers_own_retry_after_or_give_up_is_also_an_agent_error(request_):
    with pytest.raises(AgentError) as raised:
        await ScriptedProvider([request_]).invoke(INIT, "Hello?")
    assert isinstance(raised.value, type(request_))
    assert raised.value.args == request_.args
