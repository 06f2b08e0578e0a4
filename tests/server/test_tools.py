"""The tools, as the real MCP client sees them."""

import json
from contextlib import asynccontextmanager

from mcp import Client

from casehub import open_hub, worker
from casehub.server import create_mcp
from tests.definitions import case_with, task, work
from tests.server import payments
from tests.server.running import ANALYST, OPERATOR, STRANGER

FACT = {"entity_id": "customer:c1", "domain": "payments", "text": "A chargeback."}
SEARCH = {"entity_ids": ["customer:c1"], "domain": "payments", "question": "Any chargebacks?"}


@asynccontextmanager
async def agent_of(principal):
    opening = open_hub(":memory:", definitions=[payments.DEFINITION], workers=payments.WORKERS)
    async with opening as hub, Client(create_mcp(hub.acting_as(principal))) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            if result.is_error:
                return result.content[0].text
            assert json.loads(result.content[0].text) == result.structured_content
            return result.structured_content

        yield call, client, hub


async def test_no_tool_takes_a_tenant_or_completes_a_task():
    async with agent_of(OPERATOR) as (_, client, _):
        tools = (await client.list_tools()).tools
    assert not any("tenant" in json.dumps(tool.input_schema) for tool in tools)
    writing = {tool.name for tool in tools if not tool.annotations.read_only_hint}
    assert writing == {"start_case", "signal_case", "send_message", "add_comment", "store_memory"}


async def test_an_agent_sends_a_message_to_a_waiting_worker():
    @worker("listen")
    async def listen(_, work):
        return await work.receive("mail")

    definition = case_with(work("listen"), done=".listen")
    async with (
        open_hub(":memory:", definitions=[definition], workers=[listen]) as hub,
        Client(create_mcp(hub.acting_as(OPERATOR))) as client,
    ):
        case = await hub.acting_as(OPERATOR).start("case")
        await client.call_tool("send_message", {"reference": "mail", "value": "[1]"})
        assert (await case.wait()).working["listen"] == "[1]"


async def test_an_agent_cannot_stand_in_for_the_work_of_a_strict_case():
    async with (
        open_hub(":memory:", definitions=[case_with(task("review"), strict=True)]) as hub,
        Client(create_mcp(hub.acting_as(OPERATOR))) as client,
    ):
        case = await hub.acting_as(OPERATOR).start("case")
        for tool, arguments in {
            "start_case": {"definition": "case", "input": {"review": {}}},
            "signal_case": {"case_id": case.id, "path": "review", "value": {}},
        }.items():
            result = await client.call_tool(tool, arguments)
            assert 'is for binding "review"' in result.content[0].text


async def test_an_agent_sees_only_its_own_tenant_whatever_it_passes():
    async with agent_of(STRANGER) as (call, _, hub):
        case = await hub.start("fraud-check", payments.payment())
        await case.settle()
        for tool in ("get_case", "explain_case", "list_events", "list_tasks", "list_comments"):
            assert "no case" in await call(tool, case_id=case.id, tenant="default")
        assert "no case" in await call("signal_case", case_id=case.id, path="a", value=1)
        assert "no case" in await call("add_comment", case_id=case.id, text="Hello.")
        assert await call("list_cases", tenant="default") == {"items": []}

        await call("store_memory", **FACT, tenant_id="default")
        assert await hub.memory.count("customer:c1", tenant_id="default") == 0
        [found] = (await call("search_memory", **SEARCH))["items"]
        assert (found["text"], found["tenant_id"]) == ("A chargeback.", "other")


async def test_an_agent_without_the_role_is_told_which_it_needs():
    async with agent_of(ANALYST) as (call, _, _):
        assert '"operator"' in await call("start_case", definition="fraud-check", input={})
        assert '"operator"' in await call("store_memory", **FACT)


async def test_an_agent_cannot_signal_an_answer_that_its_principal_could_not_give():
    async with agent_of(OPERATOR) as (call, _, hub):
        case = await call("start_case", definition="fraud-check", input=payments.payment())
        await call("signal_case", case_id=case["id"], path="review", value={"outcome": "APPROVED"})
        assert "review" not in (await hub.case(case["id"]).view()).working


async def test_a_signals_value_arrives_exactly():
    async with agent_of(OPERATOR) as (call, _, _):
        case = await call("start_case", definition="fraud-check", input=payments.payment())
        for value in ("null", "[1]", "12", None, True, 2**70, 1.0, {"a": ["\0é"]}):
            view = await call("signal_case", case_id=case["id"], path="news", value=value)
            assert repr(view["working"]["news"]) == repr(value)


async def test_an_agent_comments_and_sees_who_has_a_task():
    async with agent_of(OPERATOR) as (call, _, hub):
        case = await hub.start("fraud-check", payments.payment())
        await case.settle()
        await hub.acting_as(ANALYST).claim_task((await hub.tasks())[0].id)
        await call("add_comment", case_id=case.id, text="The card is new.")
        [said] = (await call("list_comments", case_id=case.id))["items"]
        [had] = (await call("list_tasks", assignee="ana", order="urgency"))["items"]
    assert (said["author"], said["text"], had["assignee"]) == ("olga", "The card is new.", "ana")
