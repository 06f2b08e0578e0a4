"""A service that uses the blocking hub."""

from collections.abc import Generator
from typing import assert_type

from fastapi import Request

from casehub import (
    BlockingCase,
    BlockingHub,
    CaseView,
    Definition,
    Event,
    Principal,
    Task,
    open_hub,
    open_hub_blocking,
)
from casehub.server import create_app


def authenticate(request: Request) -> Principal | None:
    return Principal(request.headers["x-user"])


async def from_a_running_hub() -> None:
    async with open_hub("cases.db", drain=1) as running:
        assert_type(running.blocking(), BlockingHub)


with open_hub_blocking("cases.db", definitions=["case.yaml"], drain=1) as hub:
    case = hub.start("case", {"amount": 7}, key="order-7")
    assert_type(case, BlockingCase)
    assert_type(case.wait(timeout=5), CaseView)
    assert_type(hub.find("case", "order-7"), BlockingCase | None)
    assert_type(hub.acting_as(Principal("ana")).tasks(limit=5), list[Task])
    assert_type(hub.subscribe(case_id=case.id), Generator[Event, None, None])
    assert_type(hub.definition("case"), Definition)
    assert_type(hub.memory.count("ana", tenant_id="default"), int)
    assert_type(hub.tokens.create(Principal("ana")), str)
    create_app(hub, authenticate=authenticate)

    open_hub_blocking("cases.db", drain="soon")  # type: ignore[arg-type]
    hub.start("case", key=7)  # type: ignore[arg-type]
    hub.cases(limt=5)  # type: ignore[call-arg]
    hub.subscribe(panel=1)  # type: ignore[arg-type]
    hub.send("mail", 1).view()  # type: ignore[union-attr]
    case.signal("path")  # type: ignore[call-arg]
    create_app(hub, authenticate=lambda request: "ana")  # type: ignore[arg-type, return-value]
