"""What every provider makes of a service that fails. A subclass gives the fixture `provider`."""

import json
from datetime import timedelta

import pytest

from casehub import GiveUp, RetryAfter, open_hub
from casehub.agents import AgentError, AgentSessionInit, TextDelta, agent_worker
from casehub.definition import parse_definition
from tests.agents.model_server import Answer, Rejection

INIT = AgentSessionInit("Be brief.", timeout=60)
DEFINITION = """
name: count
spec:
  capabilities: [{name: count, outputProjection: "{count: .}"}]
  bindings: [{name: count, when: .count == null, capability: count}]
  completion: {doneWhen: .count != null}
"""


def hub_with(provider, *, attempts, **options):
    count = agent_worker("count", provider, system_prompt="Count.", output=int, attempts=attempts)
    definitions = [parse_definition(DEFINITION)]
    return open_hub(":memory:", definitions=definitions, workers=[count], **options)


async def failure_of(provider, init=INIT):
    with pytest.raises(AgentError) as raised:
        await provider.invoke(init, "Hello?")
    return raised.value


class FailureContract:
    async def test_a_whole_answer_is_no_failure(self, server, provider):
        end = await provider.invoke(INIT, "Hello?")
        assert (end.text, end.usage.output_tokens) == ("Yes.", 3)

    @pytest.mark.parametrize("status", [400, 401, 403])
    async def test_a_refusal_is_named_and_final(self, server, provider, status):
        server.will(Rejection(status))
        failure = await failure_of(provider)
        assert str(status) in str(failure)
        assert isinstance(failure, GiveUp)

    @pytest.mark.parametrize("seconds", [30, 100, 3600])
    async def test_a_long_pause_is_left_to_the_caller(self, server, provider, seconds):
        server.will(Rejection(429, {"Retry-After": str(seconds)}))
        failure = await failure_of(provider)
        assert ("429" in str(failure), len(server.requests)) == (True, 1)
        assert isinstance(failure, RetryAfter)
        # Claude's program adds up to a quarter, to spread its retries.
        assert seconds <= failure.seconds <= 1.25 * seconds

    async def test_an_outage_is_named_within_the_time_out(self, server, provider):
        server.will(Rejection(500))
        failure = await failure_of(provider, AgentSessionInit("", timeout=10))
        assert "500" in str(failure)
        assert type(failure) is AgentError

    @pytest.mark.parametrize("end", ["length", "filtered", "dropped"])
    async def test_half_an_answer_is_an_error(self, server, provider, end):
        server.will(Answer("12", end), Answer("34"))
        failure = await failure_of(provider)
        assert "incomplete" in str(failure).lower()
        assert type(failure) is AgentError

    async def test_a_broken_connection_is_an_error_or_a_fresh_start(self, server, provider):
        server.will(Answer("12", "reset"), Answer("34"))
        try:
            async with provider.open_session(INIT) as session:
                *deltas, end = [event async for event in session.query("Count.")]
        except AgentError as failure:
            assert type(failure) is AgentError
        else:
            assert (deltas, end.text) == ([TextDelta("34")], "34")
            assert '"12"' not in json.dumps(server.requests[-1])

    async def test_a_worker_with_a_bad_key_makes_one_attempt(self, server, provider):
        server.will(Rejection(401), Answer("7"))
        async with hub_with(provider, attempts=3) as hub:
            view = await (await hub.start("count", {})).wait(timeout=60)
        assert (view.status, "401" in str(view.fault)) == ("FAULTED", True)

    async def test_a_worker_sits_out_a_pause_and_uses_no_attempt(self, server, provider, clock):
        server.will(Rejection(429, {"Retry-After": "600"}), Answer("7"))
        async with hub_with(provider, attempts=1, clock=clock) as hub:
            case = await hub.start("count", {})
            await case.settle()
            await clock.advance(timedelta(seconds=599))
            await case.settle()
            assert len(server.requests) == 1
            await clock.advance(timedelta(seconds=152))
            assert (await case.wait(timeout=60)).working["count"] == 7
