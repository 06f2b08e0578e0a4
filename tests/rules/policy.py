"""One payments policy: its facts, its two rule files, and seeded contexts to try it on."""

import random
from dataclasses import dataclass, field
from pathlib import Path

from casehub.rules import ClipsEngine, DroolsEngine, WorkingMemoryBridge

ENGINES = {"clp": ClipsEngine, "drl": DroolsEngine}


@dataclass
class Payment:
    amount: float
    country: str
    verified: bool
    coupon: str | None
    tags: list[str] = field(default_factory=list)


@dataclass
class Line:
    product: str
    quantity: int


@dataclass
class Limits:
    max_amount: float
    max_quantity: int
    blocked: list[str]


@dataclass
class Incident:
    kind: str


@dataclass
class Flag:
    reason: str
    subject: str | None


@dataclass
class Decision:
    outcome: str
    flags: int


BRIDGE = WorkingMemoryBridge(
    {
        Payment: ".payment",
        Line: ".payment.lines",
        Limits: ".semantic.limits",
        Incident: "[.episodic.memory[]?.attributes]",
    },
    conclusions=[Flag, Decision],
)


def engine(language):
    return ENGINES[language](Path(__file__).with_suffix(f".{language}"))


def context(seed, lines=None):
    chance = random.Random(seed)
    countries = ["NL", "DE", "CI", "日本"]
    payment = {
        "amount": chance.choice([0, 10.5, 500, 500.01, 1000, 25_000]),
        "country": chance.choice(countries),
        "verified": chance.random() < 0.7,
        "coupon": chance.choice([None, None, "nil", f'"spring" \\ ({seed}) 🌷']),
        "tags": chance.sample(["gift", "express", "repeat"], chance.randrange(3)),
        "lines": [
            {"product": chance.choice(["tea", f"own-{seed}"]), "quantity": chance.choice([1, 3, 9])}
            for _ in range(chance.randrange(4) if lines is None else lines)
        ],
    }
    limits = {
        "max_amount": chance.choice([500, 1000, 50_000]),
        "max_quantity": chance.choice([3, 3, 10]),
        "blocked": chance.sample(countries, chance.randrange(2)),
    }
    kinds = chance.choices(["chargeback", "refund", "refund"], k=chance.randrange(3))
    return {
        "working": {"payment": payment},
        "semantic": {"limits": limits},
        "episodic": {"memory": [{"attributes": {"kind": kind}} for kind in kinds]},
    }


def expected(panels):
    """The same policy in plain Python, so that the engines cannot agree on a wrong answer."""
    payment, limits = panels["working"]["payment"], panels["semantic"]["limits"]
    flags = [
        ("bulk", line["product"])
        for line in payment["lines"]
        if line["quantity"] > limits["max_quantity"]
    ]
    if payment["amount"] > limits["max_amount"]:
        flags.append(("over-limit", None))
    if payment["country"] in limits["blocked"]:
        flags.append(("blocked-country", payment["country"]))
    if not payment["verified"] and payment["coupon"] is not None and "gift" in payment["tags"]:
        flags.append(("gift-coupon", payment["coupon"]))
    if any(each["attributes"]["kind"] == "chargeback" for each in panels["episodic"]["memory"]):
        flags.append(("past-chargeback", None))
    outcome = "review" if flags else "accept"
    return {
        "conclusions": {
            "Flag": [{"reason": reason, "subject": subject} for reason, subject in sorted(flags)],
            "Decision": [{"outcome": outcome, "flags": len(flags)}],
        },
        "fired": sorted({outcome, *(reason for reason, _ in flags)}),
    }
