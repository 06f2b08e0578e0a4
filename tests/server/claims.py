"""A case whose task and input have long forms, as Pydantic writes them."""

from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Literal

from pydantic import BaseModel, Field

from tests.definitions import case_with, task


class Cause(Enum):
    WATER = "water damage"
    FIRE = "Fire"
    OTHER = "n/a"


class Line(BaseModel):
    sku: str = Field(pattern=r"^[A-Z]{2}-\d{3}$", title="Article")
    price: Decimal = Field(ge=0)


class Bank(BaseModel):
    by: Literal["bank"]
    iban: str = Field(max_length=34, title="IBAN")


class Voucher(BaseModel):
    by: Literal["voucher"]
    valid_until: date


class Address(BaseModel):
    street: str
    city: str


class Assessment(BaseModel):
    cause: Cause
    amount: float = Field(gt=0, description="What to pay, in euros.")
    seen_at: datetime | None = None
    lines: list[Line] = []
    payout: Bank | Voucher | None = None
    site: Address | None = None
    readings: dict[str, int] = {}
    note: str = ""


ASSESSMENT = Assessment.model_json_schema()
DENIAL = {"type": "object", "required": ["reason"]}


def claim_case(form=None, **keys):
    asking = task(
        "assess",
        title="Assess claim #{claim.id}",
        inputMapping="{claim}",
        form=form or {"ACCEPTED": ASSESSMENT, "DENIED": DENIAL},
        **{"outcomes": ["ACCEPTED", "DENIED"], "candidateGroups": ["analysts"], **keys},
    )
    return case_with(asking, name="claim", subjects=['"customer:" + .claim.customer'])


def claim(**changes):
    return {"claim": {"id": 31, "customer": "c1", "estimate": 2400, **changes}}
