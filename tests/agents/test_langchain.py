import asyncio

import pytest
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate

from casehub.agents import AgentError, AgentSessionInit, McpServer
from casehub.agents.langchain import AgentSessionChatModel, LangChainProvider
from casehub.errors import InvalidInput
from tests.agents.scripted_models import Model, claude_provider, langchain_provider

INIT = AgentSessionInit("Be brief.")


@pytest.fixture
async def chat():
    async with claude_provider(Model()).open_session(INIT) as session:
        yield AgentSessionChatModel(session=session)


async def test_a_session_runs_in_a_chain(chat):
    chain = ChatPromptTemplate([("human", "Hello, {name}")]) | chat | StrOutputParser()
    assert await chain.ainvoke({"name": "Ana"}) == "You said Hello, Ana"


async def test_an_answer_carries_usage_and_cost(chat):
    answer = await chat.ainvoke([HumanMessage([{"type": "text", "text": "this"}])])
    assert answer.text == "You said this"
    assert (answer.usage_metadata["total_tokens"], answer.response_metadata["cost"]) == (10, 0.25)


async def test_streamed_chunks_add_up_to_the_answer_with_its_reasoning(chat):
    first, *others = [chunk async for chunk in chat.astream("think")]
    whole = first + others
    assert (whole.text, whole.usage_metadata["total_tokens"]) == ("You said think", 10)
    assert whole.content_blocks[0] == {"type": "reasoning", "reasoning": "Hmm."}


async def test_blocking_calls_work_from_another_thread(chat):
    assert (await asyncio.to_thread(chat.invoke, "one")).text == "You said one"
    chunks = await asyncio.to_thread(lambda: [chunk.text for chunk in chat.stream("two")])
    assert chunks == ["You said ", "two", ""]


async def test_a_blocking_call_on_the_event_loops_thread_raises(chat):
    with pytest.raises(AgentError, match="event loop's own thread"):
        chat.invoke("one")


async def test_a_system_message_raises_and_says_where_a_system_prompt_belongs(chat):
    with pytest.raises(InvalidInput, match=r"AgentSessionInit\.system_prompt"):
        await chat.ainvoke([SystemMessage("Be long."), HumanMessage("Hello")])
    assert chat.session.state == "idle"


@pytest.mark.parametrize(
    ("messages", "options", "refusal"),
    [
        ([HumanMessage("a"), AIMessage("b"), HumanMessage("c")], {}, "exactly one HumanMessage"),
        ([AIMessage("b")], {}, r"not \[AIMessage\]"),
        ([], {}, r"not \[\]"),
        ([HumanMessage([{"type": "image", "base64": "", "mime_type": "image/png"}])], {}, "image"),
        ("a", {"stop": ["."]}, "cannot apply stop"),
        ("a", {"temperature": 0}, "cannot apply temperature"),
    ],
)
async def test_nothing_is_dropped_in_silence(chat, messages, options, refusal):
    with pytest.raises(InvalidInput, match=refusal):
        await chat.ainvoke(messages, **options)


async def test_a_chat_model_that_cannot_stream_is_a_provider_too():
    provider = LangChainProvider(FakeMessagesListChatModel(responses=[AIMessage("All at once.")]))
    assert (await provider.invoke(INIT, "Hello?")).text == "All at once."


@pytest.mark.parametrize(
    "setting", [{"model": "other"}, {"mcp_servers": [McpServer("ledger", command=["ledger"])]}]
)
async def test_the_provider_refuses_settings_that_it_cannot_honour(setting):
    with pytest.raises(InvalidInput, match="Leave out model and mcp_servers"):
        await langchain_provider(Model()).invoke(AgentSessionInit("", **setting), "Hello?")
