import runpy

import pytest

from casehub import Principal, open_hub
from tests.agents.model_server import Rejection, model_server
from tests.examples.running import EXAMPLES, answer, input_of, open_example

TICKET = input_of("support_agent/ticket.json")
LEAD = Principal("ana", groups={"support-leads"})


@pytest.fixture
async def hub(db, monkeypatch):
    monkeypatch.delenv("MODEL", raising=False)
    async with open_example("support_agent", db) as hub:
        yield hub


async def test_a_lost_order_is_refunded_once_approved_and_is_remembered(hub, capsys):
    case = await hub.start("support-agent", TICKET)
    await case.settle()
    [task], [listed] = await hub.tasks(), await hub.cases()
    assert (task.title, listed.label) == (
        'Allow refund(order="A-1042", amount=59.9)?',
        "Ticket T-1 of c-7",
    )
    view = await answer(hub.acting_as(LEAD), case, "support", "APPROVED")
    assert (view.status, view.working["reply"]["note"]) == ("COMPLETED", "Refunded A-1042.")

    again = await (await hub.start("support-agent", TICKET)).settle()
    assert again.working["reply"]["text"] == "We have already refunded A-1042."
    printed = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert printed == ["Looking", "Refunding"]


async def test_a_refusal_reaches_the_customer_and_nothing_is_paid(hub, capsys):
    case = await hub.start("support-agent", TICKET)
    view = await answer(
        hub.acting_as(LEAD), case, "support", "REJECTED", reason="It was signed for."
    )
    assert view.working["reply"]["text"].endswith("It was signed for.")
    assert "Refunding" not in capsys.readouterr().out


async def test_another_customers_order_is_unknown(hub):
    ticket = {"ticket": TICKET["ticket"] | {"customer": "c-8"}}
    view = await (await hub.start("support-agent", ticket)).settle()
    assert view.working["reply"]["text"] == "The status of A-1042 is: unknown."


async def test_a_variable_chooses_a_real_model(monkeypatch):
    with model_server() as server:
        server.will(Rejection(401))
        monkeypatch.setenv("MODEL", "openai-chat:chosen")
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "made-up")
        folder = EXAMPLES / "support_agent"
        workers = [runpy.run_path(folder / "workers.py")["support"]]
        async with open_hub(":memory:", definitions=[folder / "case.yaml"], workers=workers) as hub:
            await (await hub.start("support-agent", TICKET)).settle()
    [request] = server.requests
    assert request["model"] == "chosen"
    assert {"lookup", "refund"} < {tool["function"]["name"] for tool in request["tools"]}
