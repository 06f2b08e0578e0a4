"""Some weeks of claims, with a little of everything that statistics show."""

from datetime import timedelta
from random import Random

from casehub import GiveUp, worker
from tests.definitions import case_with, task, work

CLAIM = case_with(
    work("assess", input="{amount}"),
    task(
        "approve",
        ".assess != null and .amount > 100 and .approve == null",
        expiresIn="P2D",
        outcomes=["APPROVED", "REJECTED"],
        outputMapping="{approve: .outcome}",
    ),
    work(
        "pay",
        '.pay == null and .assess != null and (.amount <= 100 or .approve == "APPROVED")',
        input="{amount}",
    ),
    work("notify", ".appeal != null and .notify == null"),
    name="claim",
    fields={"amount": ".amount"},
    milestones=[{"name": "decided", "condition": ".pay or .approve", "slaDuration": "P3D"}],
    goals=[
        {"name": "paid", "condition": ".pay != null"},
        {"name": "refused", "kind": "failure", "condition": '.approve == "REJECTED"'},
    ],
    completion={"success": {"allOf": ["paid"]}, "failure": {"anyOf": ["refused"]}},
)


@worker("assess")
async def assess(claim, work):
    await work.sleep(timedelta(minutes=claim["amount"]))
    work.record_usage({"input_tokens": 900, "output_tokens": 60, "cost": 0.004})
    return "plausible"


@worker("pay")
async def pay(claim, work):
    if claim["amount"] % 23 == 0:
        raise GiveUp("The account is closed.")
    await work.sleep(timedelta(hours=9))
    return "sent"


WORKERS = [assess, pay]


async def live_through(hub, clock, days):
    random = Random(1)
    for _ in range(days):
        for _ in range(random.randint(1, 3)):
            await hub.start("claim", {"amount": random.randint(10, 300)})
        await clock.advance(timedelta(days=1))
        for waiting in await hub.tasks():
            if random.random() < 0.4:
                await hub.complete_task(waiting.id, random.choice(["APPROVED"] * 3 + ["REJECTED"]))
