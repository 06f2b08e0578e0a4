"""LangChain's own OpenAI model against a scripted model on loopback, and other vendors' words."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI

from casehub import GiveUp, RetryAfter
from casehub.agents.langchain import LangChainProvider
from tests.agents.failure_contract import FailureContract, failure_of
from tests.agents.model_server import Rejection


@pytest.fixture
def provider(server):
    return LangChainProvider(ChatOpenAI(model="scripted", max_retries=0))


class TestChatCompletions(FailureContract):
    pass


@pytest.mark.parametrize(
    "metadata",
    [
        {"stop_reason": "max_tokens"},
        {"stopReason": "guardrail_intervened"},
        {"done_reason": "length"},
        {"finish_reason": "MAX_TOKENS"},
        {"finish_reason": "SAFETY"},
        {"status": "incomplete"},
    ],
)
async def test_each_vendors_word_for_an_early_end_is_understood(metadata):
    model = FakeMessagesListChatModel(responses=[AIMessage("Half", response_metadata=metadata)])
    assert "answer is incomplete" in str(await failure_of(LangChainProvider(model)))


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "90500", "Retry-After": "91"}, 90.5),
        ({"Retry-After": "0"}, 1),
        ({"Retry-After": "Thu, 01 Jan 2015 00:00:00 GMT"}, 1),
        ({"Retry-After": "9" * 30}, 365 * 24 * 3600),
    ],
)
async def test_a_pause_is_read_from_the_response(server, provider, headers, seconds):
    server.will(Rejection(429, headers))
    assert (await failure_of(provider)).seconds == seconds


async def test_a_pause_may_be_given_as_a_date(server, provider):
    date = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    server.will(Rejection(429, {"Retry-After": date}))
    assert (await failure_of(provider)).seconds == pytest.approx(3600, abs=60)


@pytest.mark.parametrize("value", ["soon", "nan", "inf", "-5", ""])
async def test_a_pause_that_cannot_be_read_is_an_ordinary_failure(server, provider, value):
    server.will(Rejection(429, {"Retry-After": value}))
    failure = await failure_of(provider)
    assert "429" in str(failure)
    assert not isinstance(failure, RetryAfter | GiveUp)


async def test_an_account_without_credit_is_not_waited_for(server, provider):
    server.will(Rejection(429, code="insufficient_quota"))
    assert isinstance(await failure_of(provider), GiveUp)
