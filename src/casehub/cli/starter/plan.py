"""A refund. Nothing here says in what order things happen: each step names what it needs."""

from typing import Literal

from pydantic import BaseModel

from casehub import CasePlan

LIMIT = 200  # Above this, a person decides.


class Item(BaseModel):
    name: str
    price: int
    returned: bool


class Order(BaseModel):
    id: int
    items: list[Item]


class Start(BaseModel):
    order: Order


class Approval(BaseModel):
    outcome: Literal["APPROVED", "REJECTED"]
    reason: str = ""


refund = CasePlan("refund", input=Start, namespace="shop", version="1", label="Order {order.id}")


@refund.worker
def amount(order: Order) -> int:
    """If the order is corrected, this runs again, and so does all that rests on it."""
    return sum(item.price for item in order.items if item.returned)


refund.task(
    "approval",
    Approval,
    title="Refund {amount} for order {order.id}?",
    shows=["order", "amount"],
    groups=["support"],
    when=lambda amount: amount > LIMIT,
)

refund.goal("rejected", lambda approval: approval.outcome == "REJECTED", failure=True)


@refund.worker(once=True)
def payment(amount: int, approval: Approval | None = None) -> str:
    """It waits for the approval, unless that is skipped."""
    return f"Paid {amount} back."
