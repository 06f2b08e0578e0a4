"""The session contract. Every provider passes it, through its real client library."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from casehub.agents import (
    AgentBusy,
    AgentError,
    AgentSessionInit,
    AgentTimeout,
    TextDelta,
    ThinkingDelta,
    TurnComplete,
    Usage,
)
from tests.agents.scripted_models import PROVIDERS, Model

INIT = AgentSessionInit("Be brief.")


@pytest.fixture
def model():
    return Model()


@pytest.fixture(params=PROVIDERS)
async def provider(request, model):
    """Every test also shows that it leaves no slot taken and no task running."""
    before = asyncio.all_tasks()
    provider = PROVIDERS[request.param](model)
    yield provider
    assert provider.open_sessions == 0
    # The event loop closes a library's dropped generators in tasks, which need a few turns of it.
    for _ in range(10):
        await asyncio.sleep(0)
    assert asyncio.all_tasks() - before - {asyncio.current_task()} == set()


async def held(session):
    """A turn that has begun to answer, and waits for `model.released`."""
    stream = session.query("hold")
    assert await anext(stream) == TextDelta("You said ")
    return stream


async def rest(stream):
    return [event async for event in stream]


async def closing(session, **options):
    task = asyncio.create_task(session.close(**options))
    await asyncio.sleep(0)
    return task


async def test_a_turn_streams_thinking_and_text_then_its_answer_and_usage(provider):
    async with provider.open_session(INIT) as session:
        *deltas, end = await rest(session.query("think"))
    assert deltas == [ThinkingDelta("Hmm."), TextDelta("You said "), TextDelta("think")]
    assert (end.text, end.usage) == ("You said think", Usage(input_tokens=7, output_tokens=3))


async def test_a_session_remembers_its_own_turns_and_no_others(provider, model):
    await provider.invoke(INIT, "a secret")
    async with provider.open_session(INIT) as session:
        await session.ask("one")
        await session.ask("two")
    assert model.requests[-1] == [
        ("system", "Be brief."),
        ("user", "one"),
        ("assistant", "You said one"),
        ("user", "two"),
    ]


async def test_a_second_query_during_a_turn_raises_and_harms_nothing(provider, model):
    async with provider.open_session(INIT) as session:
        assert session.state == "idle"
        stream = await held(session)
        assert session.state == "active"
        with pytest.raises(AgentBusy, match="A turn is active"):
            session.query("another")
        model.released.set()
        assert (await rest(stream))[-1].text == "You said hold"
        assert session.state == "idle"
    assert session.state == "closed"


async def test_leaving_the_stream_at_its_last_event_keeps_the_session_open(provider):
    async with provider.open_session(INIT) as session:
        async for event in session.query("one"):
            if isinstance(event, TurnComplete):
                break
        assert (await session.ask("two")).text == "You said two"


async def test_close_lets_an_active_turn_drain(provider, model):
    async with provider.open_session(INIT) as session:
        stream = await held(session)
        close = await closing(session)
        assert (close.done(), provider.open_sessions) == (False, 1)
        model.released.set()
        await close
        assert (await rest(stream))[-1].text == "You said hold"


@pytest.mark.parametrize("max_wait", [0, 0.01])
async def test_close_aborts_a_turn_that_outlasts_the_wait(provider, max_wait):
    async with provider.open_session(INIT) as session:
        stream = await held(session)
        await session.close(max_wait=max_wait)
        assert provider.open_sessions == 0
        with pytest.raises(AgentError, match="closed before the turn ended"):
            await rest(stream)


async def test_closing_twice_frees_one_slot(provider):
    async with provider.open_session(INIT), provider.open_session(INIT) as session:
        await asyncio.gather(session.close(), session.close())
        await session.close()
        assert provider.open_sessions == 1
        with pytest.raises(AgentError, match="is closed"):
            session.query("more")


async def test_a_second_close_can_shorten_the_wait_of_the_first(provider):
    async with provider.open_session(INIT) as session:
        stream = await held(session)
        patient = await closing(session, max_wait=3600)
        await session.close(max_wait=0)
        await patient
        with pytest.raises(AgentError, match="closed before"):
            await rest(stream)


async def test_the_reading_task_can_close_and_still_read_the_whole_turn(provider, model):
    async with provider.open_session(INIT) as session:
        async for event in session.query("hold"):  # noqa: B007 - the last one is checked
            model.released.set()
            await session.close(max_wait=3600)
    assert event.text == "You said hold"


async def test_a_cancelled_close_aborts_the_turn(provider):
    async with provider.open_session(INIT) as session:
        stream = await held(session)
        (await closing(session, max_wait=3600)).cancel()
        with pytest.raises(AgentError, match="closed before"):
            await rest(stream)


async def test_a_time_out_closes_the_session(provider):
    with pytest.raises(AgentTimeout, match=r"within 0\.05 s"):
        await provider.invoke(AgentSessionInit("Be brief.", timeout=0.05), "hold")


async def test_a_failure_closes_the_session_and_frees_its_slot_first(provider):
    async with provider.open_session(INIT) as session:
        with pytest.raises(AgentError, match="the model broke"):
            await session.ask("fail")
        assert (session.state, provider.open_sessions) == ("closed", 0)


async def test_a_stream_that_is_left_midway_closes_the_session(provider):
    async with provider.open_session(INIT) as session:
        async for _ in session.query("hold"):
            break
        with pytest.raises(AgentError, match="is closed"):
            session.query("next")
        await session.close(max_wait=3600)


async def test_a_stream_that_is_never_read_closes_the_session(provider):
    async with provider.open_session(INIT) as session:
        session.query("hold")
        assert session.state == "closed"
        await session.close(max_wait=3600)


async def test_a_stream_that_is_closed_midway_closes_the_session(provider):
    async with provider.open_session(INIT) as session:
        stream = await held(session)
        await stream.aclose()
        assert (session.state, provider.open_sessions) == ("closed", 0)


async def test_an_exception_in_the_block_aborts_the_turn(provider):
    with pytest.raises(KeyError):
        async with provider.open_session(INIT) as session:
            stream = await held(session)
            raise KeyError
    with pytest.raises(AgentError, match="closed before"):
        await rest(stream)


@pytest.mark.parametrize("steps", [1, 2, 3, 5, 8, 13, 21, 55])
async def test_a_caller_cancelled_at_any_point_has_freed_its_slot(provider, steps):
    call = asyncio.create_task(provider.invoke(INIT, "hold"))
    for _ in range(steps):
        await asyncio.sleep(0)
    assert provider.open_sessions == 1
    call.cancel()
    await asyncio.wait([call])
    assert (call.cancelled(), provider.open_sessions) == (True, 0)


async def test_an_interrupted_turn_ends_and_leaks_nothing_into_the_next(provider):
    async with provider.open_session(INIT) as session:
        stream = await held(session)
        await session.interrupt()
        assert await rest(stream) == [TurnComplete(text="You said ", interrupted=True)]
        assert (await rest(session.query("next")))[:-1] == [
            TextDelta("You said "),
            TextDelta("next"),
        ]


async def test_a_turn_interrupted_before_it_starts_sends_nothing(provider, model):
    async with provider.open_session(INIT) as session:
        stream = session.query("hold")
        await session.interrupt()
        assert await rest(stream) == [TurnComplete(text="", interrupted=True)]
    assert model.requests == []


async def test_interrupting_an_idle_session_does_nothing(provider):
    async with provider.open_session(INIT) as session:
        await session.interrupt()
        assert not (await session.ask("one")).interrupted


async def test_a_fifth_session_raises_until_one_closes(provider):
    async with AsyncExitStack() as stack:
        sessions = [await stack.enter_async_context(provider.open_session(INIT)) for _ in range(4)]
        with pytest.raises(AgentBusy, match="All 4"):
            await provider.invoke(INIT, "fifth")
        await sessions[0].close()
        assert (await provider.invoke(INIT, "fifth")).text == "You said fifth"


async def test_sessions_that_wait_take_turns_and_survive_one_that_gives_up(provider):
    async def ask(number):
        async with provider.open_session(INIT, wait=True) as session:
            assert provider.open_sessions <= 4
            return (await session.ask(str(number))).text

    calls = [asyncio.create_task(ask(number)) for number in range(10)]
    await asyncio.sleep(0)
    calls.pop(4).cancel()
    assert await asyncio.gather(*calls) == [f"You said {n}" for n in range(10) if n != 4]


async def test_the_blocking_view_works_from_another_thread(provider):
    def converse(blocking):
        events = list(blocking.query("one"))
        answer = blocking.ask("two")
        blocking.close()
        return events[-1].text, answer.text

    async with provider.open_session(INIT) as session:
        answers = await asyncio.to_thread(converse, session.blocking())
        assert (answers, session.state) == (("You said one", "You said two"), "closed")


async def test_a_blocking_close_on_the_event_loops_thread_raises_and_says_why(provider):
    async with provider.open_session(INIT) as session:
        with pytest.raises(AgentError, match=r"close\(\) on the event loop's own thread"):
            session.blocking().close()
        assert session.state == "idle"
