"""A service whose cases are plans."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, assert_type

from casehub import (
    BlockingCase,
    Case,
    CasePlan,
    Definition,
    WorkContext,
    open_hub,
    open_hub_blocking,
)


@dataclass
class Start:
    amount: int


@dataclass
class Review:
    outcome: Literal["APPROVED", "REJECTED"]


plan = CasePlan("payments", input=Start, label="Payment of {amount}")
assert_type(plan, CasePlan[Start])
assert_type(plan.definition, Definition)


@plan.worker
def risk(amount: int) -> float:
    return amount / 1000


def refund(charge: str) -> None: ...


@plan.worker(once=True, undo=refund, gate={"groups": ["finance"]}, when=lambda risk: risk < 1)
async def charge(amount: int, work: WorkContext) -> str:
    return work.idempotency_key


plan.task("review", Review, shows=["risk"], due=timedelta(days=1), when=lambda risk: risk > 0.8)
plan.signal("chargeback", list[str])
plan.goal("blocked", lambda review: review.outcome == "REJECTED", failure=True)
assert_type(risk(900), float)

risk("900")  # type: ignore[arg-type]
plan.worker(wehn=lambda: True)  # type: ignore[call-overload]
plan.worker(gate={"group": "finance"})  # type: ignore[call-overload]
plan.task("sign", Review, due="tomorrow")  # type: ignore[arg-type]


async def with_await() -> None:
    async with open_hub("cases.db", definitions=[plan, "case.yaml"]) as hub:
        assert_type(await hub.start(plan, Start(900)), Case)
        await hub.start(plan, {"amount": 900})
        await hub.cases(definition=plan)
        await hub.cases(definition=risk)  # type: ignore[arg-type]
        await hub.start(plan, Review("APPROVED"))  # type: ignore[misc]


with open_hub_blocking("cases.db", definitions=[plan]) as blocking:
    assert_type(blocking.start(plan, Start(900), key="pay-7"), BlockingCase)
    blocking.start(plan, Review("APPROVED"))  # type: ignore[misc]
