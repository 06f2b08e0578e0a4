"""The soak's workers and its observer. They note in the journal what they do outside."""

import asyncio
import secrets
import time

from casehub import CaseEnded, Decline, GiveUp, RetryAfter, observer, worker
from casehub.memory import MemoryInput
from tests.soak.adviser import adviser
from tests.soak.claims import claim_of


def stamp(pages):
    time.sleep(0.01)
    return "/".join(["stamped", *pages])


def staff(journal, seed, pool):
    """As arguments for `open_hub`."""
    put_off = set()

    @worker("read")
    async def skim(page):
        if len(page) % 3 == 0:
            raise Decline("It is blurred.")
        return len(page)

    @worker("read", backoff=0.01)
    def scan(page, work):
        time.sleep(0.01)
        if len(page) == 6 and work.attempt == 1:
            raise OSError("The scanner has jammed.")
        return len(page)

    @worker("verify")
    async def verify(input, work):
        reference = f"bank:{input['n']}"
        tokens = [await work.step("draw", secrets.token_hex) for _ in range(2)]
        letters = [await work.receive(reference) for _ in range(2)]
        await work.sleep(0.02)
        answer = await work.ask("Is the account right?", shows=tokens, groups=["adjusters"])
        return {"tokens": tokens, "letters": letters, "seen": answer["seen"]}

    @worker("price", attempts=1)
    async def price(_, work):
        if work.idempotency_key not in put_off:
            put_off.add(work.idempotency_key)
            raise RetryAfter(0.02, "The garage is busy.")
        return 100

    @worker("assess")
    async def assess(input, work):
        n = input["n"]
        if claim_of(seed, n).turn == "retry" and n not in journal.read()["mended"]:
            raise GiveUp("The tables are out of date.")
        journal.note("assessed", n, [input["tenant"], work.tenant])
        return input

    @worker("pay")
    def pay(input, work):
        journal.note("paid", input["n"], [input["amount"], work.idempotency_key])
        time.sleep(0.01)
        return input["amount"]

    @worker("reserve")
    async def reserve(input, work):
        journal.note("reserved", input["n"], [work.idempotency_key, input["amount"]])
        await asyncio.sleep(0.03)
        return work.idempotency_key

    @worker("release")
    async def release(given, work):
        journal.note("released", given["input"]["n"], [given["result"], work.idempotency_key])
        await asyncio.sleep(0.01)

    @worker("remind")
    async def remind(_):
        return None

    @observer(CaseEnded, attempts=100)
    async def audit(event, hub):
        journal.note("heard", event.case_id)
        ended = MemoryInput(entity_id="audit", domain="ends", tenant_id=event.tenant, text="Ended.")
        await hub.memory.store(ended)

    workers = [skim, scan, verify, reserve, release, price, assess, pay, remind]
    workers += [worker("stamp", executor=pool)(stamp), adviser(journal)]
    return {"workers": workers, "observers": [audit]}
