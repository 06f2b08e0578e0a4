"""The checks on a card payment. Annotations convert each one's input and result."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import prod

from casehub import worker


@dataclass
class Finding:
    risk: float
    """From 0 to 1."""
    reason: str = ""


@dataclass
class Uses:
    at: datetime
    earlier: list[datetime] | None
    allowed: int


@dataclass
class Rejection:
    payment: str
    at: datetime


@dataclass
class Past:
    at: datetime
    rejections: list[Rejection]


@dataclass
class Evidence:
    findings: list[Finding]
    review_from: float
    reject_from: float


@worker("velocity")
def velocity(uses: Uses) -> Finding:
    hour_ago = uses.at - timedelta(hours=1)
    count = 1 + sum(hour_ago <= use <= uses.at for use in uses.earlier or ())
    if count <= uses.allowed:
        return Finding(0)
    return Finding(min(0.2 * (count - uses.allowed), 0.8), f"{count} uses within an hour")


@worker("amount")
def amount(input: dict[str, float]) -> Finding:
    ratio = input["amount"] / input["threshold"]
    if ratio <= 1:
        return Finding(0)
    return Finding(round(min(0.15 * ratio, 0.6), 2), f"{ratio:.1f} times the amount threshold")


@worker("history")
def history(past: Past) -> Finding:
    payments = sorted({each.payment for each in past.rejections if each.at < past.at})
    return Finding(1 - 0.4 ** len(payments), f"rejected before ({', '.join(payments)})")


@worker("country")
def country(input: dict[str, str]) -> Finding:
    if input["card"] == input["used"]:
        return Finding(0)
    return Finding(0.55, f"a card from {input['card']} used in {input['used']}")


@worker("decide")
def decide(evidence: Evidence) -> dict[str, object]:
    """The score is the chance that at least one finding is right."""
    score = round(1 - prod(1 - finding.risk for finding in evidence.findings), 2)
    outcome = "APPROVED"
    if score >= evidence.review_from:
        outcome = "REJECTED" if score >= evidence.reject_from else "REVIEW"
    reasons = [finding.reason for finding in evidence.findings if finding.risk]
    return {"outcome": outcome, "score": score, "reasons": reasons}
