"""A hub in the middle of a working day, and the address of each page that shows something of it."""

from datetime import UTC, datetime, timedelta

from casehub import Principal
from casehub.memory import MemoryInput
from tests.server import orders, payments
from tests.server.payments import payment
from tests.server.running import running

EVERYONE = Principal("ana", groups={"analysts", "store"}, roles={"admin"})
SCREENS = {
    "desktop": {"width": 1280, "height": 800},
    "phone": {"width": 390, "height": 800},
}


def running_all(db=":memory:", *, definitions=(), **options):
    """A server for payments and orders."""
    workers = [*payments.WORKERS, orders.pick]
    return running(db, definitions=[*orders.DEFINITIONS, *definitions], workers=workers, **options)


def fact(text, entity="customer:c1", domain="payments", **more):
    return MemoryInput(entity_id=entity, domain=domain, tenant_id="default", text=text, **more)


async def settled(hub, name, input=None):
    case = await hub.start(name, input)
    await case.settle()
    return case


async def furnish(server):
    hub, ben = server.hub, server.hub.acting_as(Principal("ben", groups={"analysts"}))
    paid = await server.paid_case(id=4102, customer="c2", amount=870)
    await server.paid_case(id=4103, customer="c3", amount=1200, country="DE")
    await hub.memory.store_all(_facts(paid))
    stalled = await hub.start("fraud-check", payment(id=4101, customer="c9", amount=None))
    faulted = await settled(hub, "fraud-check", payment(id=4104, customer="c4", amount=-20))
    unserved = await settled(hub, "unserved")
    order = await settled(hub, "order", orders.order(16, faulty=(9, 14)))
    await order.hold("A dispute with the carrier.")
    [line] = await hub.summaries(parent=order.id, search="sku-3")
    chain = await settled(hub, "chain", orders.chain(22))
    suspended, claimed = await server.waiting_case(id=4105, customer="c5", amount=15000)
    await ben.claim_task(claimed.id)
    await suspended.suspend()
    waiting, task = await server.waiting_case(id=4106)
    await ben.case(waiting.id).comment("I rang the customer, and left a message.")
    erased = await server.paid_case(id=4107, customer="c7")
    await hub.erase_subject("customer:c7")
    cases = {
        "waiting": waiting,
        "faulted": faulted,
        "stalled": stalled,
        "unserved": unserved,
        "suspended": suspended,
        "paid": paid,
        "erased": erased,
        "order": order,
        "line": line,
        "chain": chain,
    }
    return {
        **{name: f"/cases/{case.id}" for name, case in cases.items()},
        "whole-chain": f"/cases/{chain.id}?whole=1&comments=1",
        "cases": "/cases",
        "attention": "/cases?attention=true",
        "filtered": "/cases?search=payment&where=amount>800&definition=fraud-check",
        "misfiltered": "/cases?where=amuont>800",
        "dry-run": "/bulk/retry?attention=true",
        "tasks": "/tasks",
        "task": f"/tasks/{task.id}",
        "taken": "/tasks?assigned=true",
        "memory": "/memory?entity=customer:c1",
        "no-memory": "/memory?entity=c1",
        "stats": "/stats?definition=fraud-check",
        "trust": "/trust",
        "erasure": "/erasure?entity=customer:c1",
        "missing": "/cases/abc",
    }


def _facts(source):
    return [
        fact(
            "Chargeback on a card order of 640 euros.",
            attributes={"outcome": "FAILED"},
            case_id=source.id,
            created_at=datetime.now(UTC) - timedelta(days=40),
        ),
        fact("Prefers to be rung before noon.", domain="support"),
    ]
