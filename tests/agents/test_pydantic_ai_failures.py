"""Pydantic AI and OpenAI's client, against a scripted model on loopback."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from pydantic_ai.models.fallback import FallbackModel

from casehub import GiveUp
from casehub.agents import provider_for
from casehub.agents.pydantic_ai import PydanticAIProvider
from tests.agents.failure_contract import INIT, FailureContract, failure_of
from tests.agents.model_server import Answer, Rejection


@pytest.fixture
def provider(server):
    return provider_for("openai-chat:scripted")


class TestChatCompletions(FailureContract):
    pass


class TestResponses(FailureContract):
    @pytest.fixture
    def provider(self, server):
        return provider_for("openai:scripted")


async def test_a_brief_outage_is_ridden_out(server, provider):
    server.will(Rejection(503), Rejection(429, {"Retry-After": "1"}), Answer("Back."))
    assert (await provider.invoke(INIT, "Hello?")).text == "Back."


@pytest.mark.parametrize("retries", [0, 1])
async def test_the_settings_say_how_often_a_request_is_repeated(server, retries):
    server.will(Rejection(500))
    await failure_of(PydanticAIProvider("openai-chat:scripted", settings={"max_retries": retries}))
    assert len(server.requests) == 1 + retries


async def test_a_pause_may_be_given_as_a_date_and_with_an_outage(server, provider):
    date = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    server.will(Rejection(503, {"Retry-After": date}))
    assert (await failure_of(provider)).seconds == pytest.approx(3600, abs=60)


async def test_an_account_without_credit_is_not_waited_for(server, provider):
    server.will(Rejection(429, {"Retry-After": "60"}, code="insufficient_quota"))
    assert isinstance(await failure_of(provider), GiveUp)


async def test_of_models_that_stand_in_for_each_other_the_shortest_pause_counts(server):
    pauses = [Rejection(429, {"Retry-After": seconds}) for seconds in ("100", "50")]
    server.will(Rejection(401), *pauses)
    models = FallbackModel("openai-chat:a", "openai-chat:b", "openai-chat:c")
    assert (await failure_of(PydanticAIProvider(models))).seconds == 50


async def test_a_server_that_counts_tokens_need_not_send_a_finish_reason(server, provider):
    server.will(Answer(end="unexplained"))
    assert (await provider.invoke(INIT, "Hello?")).text == "Yes."
