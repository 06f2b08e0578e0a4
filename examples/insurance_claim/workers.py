"""Extraction and the total compute. The other two print, where yours would mail and pay."""

import re
from typing import Any

from casehub import WorkContext, worker

TOTAL = re.compile(r"\btotal:? +([0-9][0-9,]*(?:\.[0-9]{2})?)", re.IGNORECASE)


@worker("extract")
def extract(document: dict[str, str]) -> dict[str, float]:
    """The last total that a document states. A report or a photo's caption has none."""
    totals = TOTAL.findall(document["text"])
    return {"amount": float(totals[-1].replace(",", "")) if totals else 0}


@worker("total")
def total(input: dict[str, Any]) -> dict[str, float]:
    claimed = sum(each["amount"] for each in (input["extracted"] or {}).values())
    return {"claimed": round(claimed, 2), "amount": round(max(claimed - input["excess"], 0), 2)}


@worker("remind")
def remind(input: dict[str, str]) -> dict[str, bool]:
    print(f"To the adjusters: claim {input['claim']} has waited for three days.")
    return {"sent": True}


@worker("pay")
def pay(input: dict[str, Any], work: WorkContext) -> dict[str, Any]:
    # The key is the same on every attempt, so a bank that is given it pays once.
    print(f"Paying {input['amount']} to {input['customer']} (request {work.idempotency_key})")
    return {"amount": input["amount"], "reference": work.idempotency_key}
