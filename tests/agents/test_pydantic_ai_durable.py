"""`durable_worker`, and `agent_worker` over Pydantic AI, in a real hub."""

import asyncio
import importlib
import os
import signal
from contextlib import aclosing
from datetime import date, timedelta

import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, ApprovalRequired, RunContext, Tool
from pydantic_ai.capabilities import HandleDeferredToolCalls, ModelFallback
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.usage import UsageLimits

from casehub import InvalidInput, Limits, Principal, open_hub
from casehub.agents import agent_worker, provider_for
from casehub.agents.pydantic_ai import CasehubDurability, durable_worker
from tests.agents.agent_node import worker_of
from tests.agents.durable_agents import DEFINITION, scripted, steps_of, usage_of
from tests.agents.model_server import Answer, Rejection
from tests.hub.durable.test_steps_across_processes import node

REFUND = ("refund", {"order": "A-1"})


def refund(order: str, amount: int = 40) -> str:
    return f"paid {amount} for {order}"


def agent_of(model, *tools, capabilities=(), models=None, **options):
    return Agent(
        model,
        name="support",
        tools=[Tool(refund, requires_approval=True), *tools],
        capabilities=[*capabilities, CasehubDurability(models=models)],
        **options,
    )


def hub_of(agent, db=":memory:", clock=None, **options):
    worker = durable_worker("answer", agent, **{"backoff": 0} | options)
    return open_hub(db, definitions=[DEFINITION], workers=[worker], clock=clock)


async def approved(hub):
    case = await hub.start("answer")
    await case.settle()
    [task] = await hub.tasks()
    await hub.complete_task(task.id, "APPROVED")
    return case, await case.settle()


async def test_after_a_kill_only_the_call_in_flight_runs_again(db, tmp_path):
    db, log = db.replace("takeover=4", "takeover=0.5"), tmp_path / "log"
    async with open_hub(db, definitions=[DEFINITION]) as hub:
        case = await hub.start("answer")
        async with node(db, log, "refund", "tests.agents.agent_node") as process:
            async with aclosing(hub.subscribe(case_id=case.id)) as events:
                await anext(event async for event in events if "offer" in event.data)
            [task] = await hub.tasks()
            await hub.complete_task(task.id, "APPROVED")
            assert await process.wait() == -signal.SIGKILL
    async with open_hub(db, workers=[worker_of(log)]) as hub:
        view, usage = await hub.case(case.id).wait(), await usage_of(hub.case(case.id))

    lines = log.read_text().splitlines()
    calls = [line.split()[0] for line in lines]
    assert calls == ["request0", "lookup", "request1", "refund", "refund", "request2"]
    assert lines[1].split()[1] != lines[3].split()[1] == lines[4].split()[1]
    assert view.working["answer"] == "lookup | refund"
    tokens = {"input_tokens": 21, "output_tokens": 9}
    assert usage == {"turns": 3, "tool_calls": 2, "cost": None} | tokens


async def test_each_call_is_a_task_for_the_approvers_and_a_refusal_goes_to_the_model():
    model = scripted([REFUND, ("refund", {"order": "B-2", "amount": "900"})])
    async with hub_of(agent_of(model), approvers=["leads"]) as hub:
        case = await hub.start("answer")
        assert (await case.settle()).status == "WAITING"
        assert await hub.acting_as(Principal("ben", groups={"sales"})).tasks() == []
        lead = hub.acting_as(Principal("ana", groups={"leads"}))
        small, large = sorted(await lead.tasks(), key=lambda task: task.title)
        assert small.input == {"tool": "refund", "arguments": {"order": "A-1", "amount": 40}}
        await lead.complete_task(large.id, "REJECTED", data={"reason": "Too much."})
        await case.settle()
        await lead.complete_task(small.id, "APPROVED")
        view = await case.settle()
    assert view.working["answer"] == "paid 40 for A-1 | A person refused this call: Too much."


async def test_a_tool_may_ask_for_approval_once_it_runs():
    def close(ctx: RunContext) -> str:
        if not ctx.tool_call_approved:
            raise ApprovalRequired
        return "closed"

    async with hub_of(agent_of(scripted([("close", {})]), close)) as hub:
        _, view = await approved(hub)
    assert view.working["answer"] == "closed"


async def test_calls_of_one_tool_keep_their_own_results_when_one_of_them_fails():
    calls, second_ended = [], asyncio.Event()

    async def lookup(order: str) -> str:
        calls.append(order)
        if calls == ["first"]:
            await second_ended.wait()
            raise ConnectionError
        return order

    ids = "\n" + "x" * 600  # An id is the model's own text.
    turn = [("lookup", {"order": order}, ids + order) for order in ("first", "second")]
    async with hub_of(agent_of(scripted(turn), lookup)) as hub:
        case = await hub.start("answer")
        async with aclosing(hub.subscribe(case_id=case.id)) as events:
            await anext(e async for e in events if "tool lookup" in e.data.get("name", ""))
        second_ended.set()
        view = await case.wait()
    assert (view.working["answer"], calls) == ("first | second", ["first", "second", "first"])


@pytest.mark.parametrize("stand_in", [False, True], ids=["repeated", "fallback"])
async def test_a_request_that_failed_before_its_answer_came_is_not_made_again(stand_in):
    requests = []

    def fail_once(turn):
        requests.append(turn)
        if len(requests) == 1:
            raise ModelHTTPError(503, "scripted")

    model, spare = scripted([REFUND], on_request=fail_once), scripted([REFUND])
    if stand_in:
        agent = agent_of(model, capabilities=[ModelFallback("spare")], models={"spare": spare})
    else:
        agent = agent_of(model, model_settings={"max_retries": 1})
    async with hub_of(agent, attempts=1) as hub:
        _, view = await approved(hub)
    assert (view.status, requests) == ("COMPLETED", [0, 1] if stand_in else [0, 0, 1])


async def test_the_usage_of_an_agent_inside_a_tool_counts_once():
    async def research(ctx: RunContext) -> str:
        return (await agent_of(scripted()).run("Look.", usage=ctx.usage)).output

    model = scripted([("research", {}), ("research", {})], [REFUND])
    async with hub_of(agent_of(model, research)) as hub:
        case, _ = await approved(hub)
        usage = await usage_of(case)
    assert (usage["turns"], usage["input_tokens"]) == (5, 35)


async def test_the_names_of_steps_stay_as_waiting_cases_have_stored_them():
    async with hub_of(agent_of(scripted([(*REFUND, "c1")]))) as hub:
        case, _ = await approved(hub)
        assert [step["name"] for step in await steps_of(case)] == [
            "support: model request, turn 1",
            "support: tool refund, turn 1, call c1",
            "support: model request, turn 2",
        ]


async def test_a_long_pause_of_the_service_uses_no_attempt(server, clock):
    server.will(Rejection(429, {"Retry-After": "50"}), Rejection(401))
    async with hub_of(agent_of("openai-chat:scripted"), clock=clock, attempts=1) as hub:
        case = await hub.start("answer")
        assert ((await case.settle()).fault, len(server.requests)) == (None, 1)
        await clock.advance(timedelta(seconds=50))
        assert "401" in str((await case.wait()).fault)


async def test_half_an_answer_is_not_recorded():
    ends = iter([("It is", "length"), ("It is whole.", "stop")])

    def respond(messages, info):
        text, reason = next(ends)
        return ModelResponse([TextPart(text)], finish_reason=reason)

    async with hub_of(agent_of(FunctionModel(respond))) as hub:
        assert (await (await hub.start("answer")).wait()).working["answer"] == "It is whole."


async def test_a_usage_limit_ends_the_work_and_with_a_higher_one_it_goes_on(tmp_path):
    requests, db = [], str(tmp_path / "cases.db")
    model = scripted([("ping", {})], on_request=requests.append)
    agent = agent_of(model, Tool(lambda: "pong", name="ping"))
    async with hub_of(agent, db, usage_limits=UsageLimits(request_limit=1)) as hub:
        case = await hub.start("answer")
        assert "UsageLimitExceeded" in str((await case.wait()).fault)
    async with hub_of(agent, db) as hub:
        await hub.case(case.id).retry()
        assert ((await hub.case(case.id).wait()).working["answer"], requests) == ("pong", [0, 1])


async def test_a_result_that_is_not_json_names_its_tool_and_is_not_made_again():
    calls = []
    tool = Tool(lambda: calls.append(1) or object(), name="odd")
    async with hub_of(agent_of(scripted([("odd", {})]), tool)) as hub:
        fault = str((await (await hub.start("answer")).wait()).fault)
    assert ("tool odd" in fault, "not JSON" in fault, calls) == (True, True, [1])


async def test_an_output_is_stored_as_json():
    class Visit(BaseModel):
        on: date

    model = scripted([("final_result", {"response": [{"on": "2026-01-02"}]})])
    async with hub_of(agent_of(model, output_type=list[Visit])) as hub:
        view = await (await hub.start("answer")).wait()
    assert view.working["answer"] == [{"on": "2026-01-02"}]


async def test_an_agents_own_handler_comes_first_and_its_token_is_a_reference():
    tokens = []
    handler = HandleDeferredToolCalls(lambda ctx, requests, token: tokens.append(token), id="own")
    async with hub_of(agent_of(scripted([(*REFUND, "c1")]), capabilities=[handler])) as hub:
        case = await hub.start("answer")
        assert ((await case.settle()).status, await hub.tasks()) == ("WAITING", [])
        await hub.send(tokens[0], {"approvals": {"c1": True}})
        assert ((await case.wait()).working["answer"], len(tokens)) == ("paid 40 for A-1", 1)


async def test_outside_a_worker_the_agent_runs_as_usual():
    assert (await agent_of(scripted()).run("Hello.")).output == "Nothing to do."


@pytest.mark.parametrize(
    ("agent", "options", "message"),
    [
        ("openai:gpt-5", {}, "must be a pydantic_ai.Agent"),
        (Agent(scripted()), {}, "CasehubDurability"),
        (agent_of(scripted()), {"approvers": [""]}, 'approvers of "answer"'),
        (agent_of(scripted()), {"approvers": []}, "are an empty list"),
        (agent_of(scripted()), {"deps": 7}, r"function of \(input, work\)"),
    ],
)
def test_bad_options_are_refused_when_the_worker_is_made(agent, options, message):
    with pytest.raises(InvalidInput, match=message):
        durable_worker("answer", agent, **options)


def test_importing_the_module_leaves_the_environment_alone(server):
    before = dict(os.environ)
    importlib.reload(importlib.import_module("casehub.agents.pydantic_ai"))
    assert dict(os.environ) == before


def counting_hub(clock=None, limits=None, **options):
    provider = provider_for("openai-chat:scripted")
    count = agent_worker("answer", provider, system_prompt="Count.", output=int, **options)
    return open_hub(
        ":memory:", definitions=[DEFINITION], workers=[count], clock=clock, limits=limits
    )


async def test_agent_worker_stores_nothing_of_its_conversation_unless_it_is_durable(server):
    server.will(Answer("Let me think."), Answer("7"))
    async with counting_hub(durable=False) as hub:
        case = await hub.start("answer")
        assert ((await case.wait()).working, await steps_of(case)) == ({"answer": 7}, [])


@pytest.mark.parametrize("limit", ["context_bytes", "value_bytes"])
async def test_a_conversation_that_outgrows_the_log_goes_on_unrecorded(server, limit):
    server.will(Answer("Hm."), Answer("Let me think. " * 1000), Answer("7"))
    async with counting_hub(limits=Limits(**{limit: 8000}), corrections=2, attempts=1) as hub:
        case = await hub.start("answer")
        assert (await case.wait()).working == {"answer": 7}
        assert (len(await steps_of(case)), len(server.requests)) == (1, 3)


async def test_agent_worker_goes_on_with_its_conversation_after_a_pause(server, clock):
    server.will(Answer("Seven."), Rejection(429, {"Retry-After": "50"}), Answer("7"))
    async with counting_hub(clock, attempts=1) as hub:
        case = await hub.start("answer")
        await case.settle()
        await clock.advance(timedelta(seconds=50))
        view, usage = await case.wait(), await usage_of(case)
    assert (view.working["answer"], usage["turns"], usage["input_tokens"]) == (7, 2, 14)
    assert server.requests[1:] == [server.requests[1]] * 2


async def test_agent_worker_begins_anew_after_answers_that_do_not_fit(server):
    server.will(Answer("Six."), Answer("Seven."), Answer("7"))
    async with counting_hub(corrections=0, attempts=2, backoff=0) as hub:
        case = await hub.start("answer")
        assert (await case.wait()).status == "FAULTED"
        await case.retry()
        assert (await case.wait()).working["answer"] == 7
    assert server.requests == [server.requests[0]] * 3
