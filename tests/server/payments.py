"""The case that the server's tests work with: two checks, an analyst's task, and a payment."""

from pathlib import Path

from casehub import worker

DEFINITION = Path(__file__).with_name("payments.yaml")


def payment(**changes):
    return {"payment": {"id": 7, "customer": "c1", "amount": 900, "country": "NL", **changes}}


@worker("score", name="risk-model", attempts=1)
async def score(payment):
    if payment["amount"] < 0:
        raise ValueError("The amount is negative.")
    return {"score": 0.93}


@worker("screen", name="sanctions-list")
async def screen(payment):
    return {"listed": False}


@worker("pay", name="bank")
async def pay(payment):
    return {"paid": payment["amount"]}


WORKERS = [score, screen, pay]
