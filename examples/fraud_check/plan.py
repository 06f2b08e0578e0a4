"""The fraud check as a plan: case.yaml and workers.py in one file."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from math import prod
from typing import Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from casehub import CasePlan


class Payment(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    id: str
    customer: str
    at: datetime
    amount: float
    card_country: str
    ip_country: str
    earlier_uses: list[datetime] = []


class Start(BaseModel):
    payment: Payment


class Review(BaseModel):
    outcome: Literal["APPROVED", "REJECTED"]
    note: str = ""


@dataclass
class Settings:
    amount_threshold: float = 1000
    uses_per_hour: int = 3
    review_from: float = 0.5
    reject_from: float = 0.8


@dataclass
class Finding:
    risk: float
    """From 0 to 1."""
    reason: str = ""


@dataclass
class Decision:
    outcome: Literal["APPROVED", "REVIEW", "REJECTED"]
    score: float
    reasons: list[str] = field(default_factory=list)


@dataclass
class Rejection:
    payment: str
    at: datetime


@dataclass
class Memory:
    attributes: Rejection


fraud = CasePlan(
    "fraud-check",
    input=Start,
    namespace="acme.risk",
    version="2.0.0",
    title="Decide on a card payment",
    label="Payment {payment.id} of {payment.customer}",
    fields={
        "amount": lambda payment: payment.amount,
        "customer": lambda payment: payment.customer,
        "country": lambda payment: payment.card_country,
    },
    semantic=Settings(),
)
fraud.recall("payments", about="customer:{payment.customer}")


@fraud.worker
def velocity(payment: Payment, semantic: Settings) -> Finding:
    hour_ago = payment.at - timedelta(hours=1)
    count = 1 + sum(hour_ago <= use <= payment.at for use in payment.earlier_uses)
    excess = count - semantic.uses_per_hour
    if excess <= 0:
        return Finding(0)
    return Finding(min(0.2 * excess, 0.8), f"{count} uses within an hour")


@fraud.worker
def amount(payment: Payment, semantic: Settings) -> Finding:
    ratio = payment.amount / semantic.amount_threshold
    if ratio <= 1:
        return Finding(0)
    return Finding(round(min(0.15 * ratio, 0.6), 2), f"{ratio:.1f} times the amount threshold")


def was_rejected_before(payment: Payment, memory: list[Memory]) -> bool:
    return any(each.attributes.at < payment.at for each in memory)


@fraud.worker(when=was_rejected_before)
def history(payment: Payment, memory: list[Memory]) -> Finding:
    ids = sorted({each.attributes.payment for each in memory if each.attributes.at < payment.at})
    return Finding(1 - 0.4 ** len(ids), f"rejected before ({', '.join(ids)})")


@fraud.worker(when=lambda velocity, amount, history=None: velocity.risk or amount.risk or history)
def country(payment: Payment) -> Finding:
    card, used = payment.card_country, payment.ip_country
    return Finding(0) if card == used else Finding(0.55, f"a card from {card} used in {used}")


@fraud.worker
def decision(
    semantic: Settings,
    velocity: Finding,
    amount: Finding,
    history: Finding | None = None,
    country: Finding | None = None,
) -> Decision:
    """The score is the chance that at least one finding is right."""
    findings = [each for each in (velocity, amount, history, country) if each and each.risk]
    score = round(1 - prod(1 - each.risk for each in findings), 2)
    reasons = [each.reason for each in findings]
    if score < semantic.review_from:
        return Decision("APPROVED", score, reasons)
    return Decision("REVIEW" if score < semantic.reject_from else "REJECTED", score, reasons)


fraud.task(
    "review",
    Review,
    title="Check payment {payment.id} of {payment.amount}",
    shows=["payment", "decision"],
    groups=["analysts"],
    when=lambda decision: decision.outcome == "REVIEW",
)

fraud.remember(
    "payments",
    when=lambda decision, review=None: (review or decision).outcome == "REJECTED",
    about="customer:{payment.customer}",
    text=lambda payment, decision: (
        f"Payment {payment.id} was rejected: {'; '.join(decision.reasons)}."
    ),
    attributes={"payment": lambda payment: payment.id, "at": lambda payment: payment.at},
)
