"""The soak's work: claims that use every kind of binding, and what must become of each."""

import asyncio
import random
from dataclasses import dataclass
from typing import NamedTuple

from casehub import CasePlan
from casehub.definition import parse_definition

SHARED_TENANTS = ("acme", "globex")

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
  strict: true
  input:
    required: [n, customer, amount, pages, owners]
    properties: {{amount: {{type: integer}}}}
  cbr: {{features: {{amount: .amount}}, domain: precedents{more}}}
  capabilities:
    - {{name: read, outputProjection: "{{lengths: {{($key): .}}}}", routing: {{}}}}
    - name: assess
      inputProjection: "{{n, amount, lengths, tenant: .system.tenant}}"
      outputProjection: "{{assessed: .amount}}"
    - {{name: verify, inputProjection: "{{n}}", outputProjection: "{{verified: .}}"}}
    - {{name: pay, inputProjection: "{{n, amount}}", outputProjection: "{{paid: .}}"}}
    - {{name: reserve, inputProjection: "{{n, amount}}", outputProjection: "{{reserved: true}}"}}
    - {{name: release}}
    - {{name: stamp, inputProjection: .pages, outputProjection: "{{stamp: .}}"}}
    - {{name: advise, inputProjection: .n, outputProjection: "{{advice: .}}"}}
    - {{name: remind, inputProjection: "{{}}", outputProjection: "{{reminded: true}}"}}
  bindings:
    - {{name: read, capability: read, forEach: .pages}}
    - name: screen
      forEach: .owners
      subCase: {{name: screening, inputMapping: "{{owner: $item}}"}}
    - name: quotes
      forEach: '["prompt", "prompt too", "silent"]'
      itemKey: .
      subCase:
        name: quote
        inputMapping: "{{garage: $item}}"
        requiredCount: 2
        onThresholdReached: CANCEL
    - name: vote
      forEach: '["first", "second"]'
      itemKey: .
      humanTask: {{candidateGroups: [adjusters], inputMapping: "{{n}}", notBy: [vote]}}
    - {{name: verify, capability: verify, when: .verified == null}}
    - {{name: stamp, capability: stamp, when: .stamp == null}}
    - {{name: advise, capability: advise, when: .advice == null}}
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
      when: >-
        .assessed != null and .stamp and .advice and (.screen | length) == (.owners | length)
        and (.quotes | length) == 2 and (.vote | length) == 2 and .review == null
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
  milestones:
    - {{name: verified, condition: .verified != null, slaDuration: PT0.05S}}
  goals:
    - {{name: paid, condition: .paid != null}}
    - {{name: rejected, condition: .review.outcome == "REJECTED"}}
  completion: {{success: {{allOf: [paid]}}, failure: {{anyOf: [rejected]}}}}
"""
CLAIM, MENDED_CLAIM = (parse_definition(_CLAIM.format(version=each, more="")) for each in (1, 2))
LEARNING_CLAIM = parse_definition(_CLAIM.format(version=0, more=", similarity: learned"))

QUOTE = parse_definition("""
name: quote
spec:
  strict: true
  input: {properties: {garage: {type: string}}}
  signals: [{path: price}]
  bindings:
    - {name: price, when: .garage != "silent" and .price == null, capability: price, after: PT0.01S}
  capabilities: [{name: price, outputProjection: "{price: .}"}]
  completion: {doneWhen: .price != null}
""")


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
    "retry": 3,
    "revise": 2,
    "erase": 1,
    "hold": 1,
    "prune": 1,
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
    # Pruning takes all that a tenant has closed, and the checks need the other claims.
    tenant = f"tenant{n}" if turn in ("hold", "prune") else chance.choice(SHARED_TENANTS)
    input = {
        "n": n,
        "customer": customer,
        "amount": chance.randrange(1000),
        "pages": ["x" * chance.randrange(9) for _ in range(chance.randint(1, 4))],
        "owners": [f"owner {each}" for each in range(chance.randint(1, 2))],
    }
    return Claim(n, tenant, turn, input)
