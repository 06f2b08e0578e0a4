"""Claims that follow a simple rule, and a definition that decides the clear ones by itself."""

import random

from casehub import worker
from tests.definitions import define

SUBJECTS = "subjects: [.customer]"


def history(similarity="weighted", extra=""):
    """Cases close as they start, if their input has a decision."""
    return define(
        f"""
        cbr:
          similarity: {similarity}
          features: {{amount: .amount, kind: .kind, tags: .tags, urgent: .urgent}}
          solution: .decision
          {extra}
        completion: {{doneWhen: .decision != null}}
        """,
        top=SUBJECTS,
    )


LEARNED = history("learned")

TRIAGE = define(
    """
    cbr:
      similarity: learned
      features: {amount: .amount, kind: .kind, tags: .tags, urgent: .urgent}
      solution: .decision
    capabilities:
      - name: follow
        inputProjection: .episodic.suggestion
        outputProjection: "{decision: .solution}"
      - {name: assess, inputProjection: "{amount}", outputProjection: "{decision: .}"}
    bindings:
      - name: follow
        when: .decision == null and .by == "suggestion" and .episodic.suggestion != null
        capability: follow
      - name: assess
        when: .decision == null and .by == "rule" and .episodic.suggestion != null
        capability: assess
      - name: ask
        when: .decision == null and .by == "person"
        humanTask:
          title: Decide
          inputMapping: .episodic.suggestion
          outcomes: [pay, refuse]
          outputMapping: "{decision: .outcome}"
    completion: {doneWhen: .decision != null}
    """,
    top=SUBJECTS,
)


def rule(claim):
    return "pay" if claim["amount"] < 500 else "refuse"


@worker("follow")
async def follow(suggestion):
    return suggestion


@worker("assess")
async def assess(claim):
    return rule(claim)


WORKERS = follow, assess


def claims(count, seed=0):
    chance = random.Random(seed)
    return [
        {"amount": chance.randrange(1000), "kind": chance.choice(["phone", "bike"])}
        for _ in range(count)
    ]
