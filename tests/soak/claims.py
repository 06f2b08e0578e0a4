"""The soak's work: claims that use every kind of binding, and what must become of each."""

import asyncio
import random
import secrets
import time
from dataclasses import dataclass
from typing import NamedTuple

from casehub import CaseEnded, CasePlan, Decline, observer, worker
from casehub.definition import parse_definition
from casehub.memory import MemoryInput

TENANTS = ("acme", "globex")

_CLAIM = """
name: claim
version: "{version}"
label: "Claim #{{n}} of #{{customer}}"
fields: {{n: .n, amount: .amount}}
subjects: [.customer]
episodic:
  memory: {{domain: claims, entityId: .customer}}
  remember: [{{domain: claims, entityId: .customer, text: '"Claim \\(.n) has closed."'}}]
spec:
  cbr: {{features: {{amount: .amount}}, domain: precedents}}
  capabilities:
    - {{name: read, outputProjection: "{{lengths: {{($key): .}}}}", routing: {{}}}}
    - name: assess
      inputProjection: "{{n, amount, lengths, tenant: .system.tenant}}"
      outputProjection: "{{assessed: .amount}}"
    - {{name: verify, inputProjection: "{{n}}", outputProjection: "{{verified: .}}"}}
    - {{name: pay, inputProjection: "{{n, amount}}", outputProjection: "{{paid: .}}"}}
    - {{name: reserve, inputProjection: "{{n, amount}}", outputProjection: "{{reserved: true}}"}}
    - {{name: release}}
    - {{name: remind, inputProjection: "{{}}", outputProjection: "{{reminded: true}}"}}
  bindings:
    - {{name: read, capability: read, forEach: .pages}}
    - name: screen
      forEach: .owners
      subCase: {{name: screening, inputMapping: "{{owner: $item}}"}}
    - {{name: verify, capability: verify, when: .verified == null}}
    - name: reserve
      capability: reserve
      when: .reserved == null
      evidence: .amount
      once: true
      undo: release
    - name: assess
      capability: assess
      on: {{contextChange: {{filter: .verified and .reserved}}}}
      when: (.lengths | length) == (.pages | length) and .assessed == null
      evidence: .amount
    - name: review
      when: .assessed != null and (.screen | length) == (.owners | length) and .review == null
      evidence: .amount
      humanTask:
        candidateGroups: [adjusters]
        outcomes: [APPROVED, REJECTED]
        inputMapping: "{{amount}}"
        expiresIn: PT0.05S
        priority: .amount
    - name: pay
      capability: pay
      when: .review.outcome == "APPROVED" and .paid == null
      after: PT0.02S
      once: true
      gate: {{candidateGroups: [adjusters], notBy: [review], excludeUsers: .review.completedBy}}
    - {{name: remind, capability: remind, on: {{schedule: {{every: PT1S}}}}}}
  goals:
    - {{name: paid, condition: .paid != null}}
    - {{name: rejected, condition: .review.outcome == "REJECTED"}}
  completion: {{success: {{allOf: [paid]}}, failure: {{anyOf: [rejected]}}}}
"""
CLAIM, MENDED_CLAIM = (parse_definition(_CLAIM.format(version=each)) for each in (1, 2))


@dataclass
class Owner:
    owner: str


SCREENING = CasePlan("screening", input=Owner)


@SCREENING.worker(rate="50/s")
async def found(owner: str) -> str:
    await asyncio.sleep(0.01)
    return owner.upper()


_TURNS = {
    "none": 10,
    "correct": 6,
    "reject": 3,
    "cancel": 3,
    "suspend": 3,
    "migrate": 3,
    "erase": 1,
}


class Claim(NamedTuple):
    """All that is known of a claim in advance."""

    n: int
    tenant: str
    turn: str
    """What people do to it, besides answering."""
    input: dict

    @property
    def amount(self):
        """In the end."""
        return self.input["amount"] + (self.turn == "correct")

    @property
    def status(self):
        return {"reject": "FAILED", "cancel": "CANCELLED"}.get(self.turn, "COMPLETED")


def claim_of(seed, n):
    chance = random.Random(f"{seed} {n}")
    [turn] = chance.choices(list(_TURNS), _TURNS.values())
    customer = f"customer:gone{n}x" if turn == "erase" else f"customer:{chance.randrange(20)}"
    input = {
        "n": n,
        "customer": customer,
        "amount": chance.randrange(1000),
        "pages": ["x" * chance.randrange(9) for _ in range(chance.randint(1, 4))],
        "owners": [f"owner {each}" for each in range(chance.randint(1, 2))],
    }
    return Claim(n, chance.choice(TENANTS), turn, input)


def staff(journal):
    """Workers and observers, as arguments for `open_hub`. They note what they do outside."""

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

    @worker("assess")
    async def assess(input, work):
        journal.note("assessed", input["n"], [input["tenant"], work.tenant])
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

    workers = [skim, scan, verify, reserve, release, assess, pay, remind]
    return {"workers": workers, "observers": [audit]}
