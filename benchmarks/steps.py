"""The work that every system is given, so that they differ only in how they run and store it.

W is intake, then three reviews in parallel, then a decision, on 1 KB of input with results of
200 B. Loop raises a counter again and again, beside a context of 100 KB that no step reads.
"""

import base64
import random
from collections import Counter

REVIEWS = ("legal", "risk", "finance")
CONTEXT_BYTES = 100_000

calls = Counter()
"""How often each step has run in this process."""

_chance = random.Random(0)


def noise(length):
    """Random text, which no store can make much smaller."""
    return base64.b64encode(_chance.randbytes(length)).decode()[:length]


_TEXT, NOTE = noise(980), noise(165)


def request(number):
    return {"number": number, "text": _TEXT}


def context():
    return [noise(1000) for _ in range(CONTEXT_BYTES // 1000)]


async def intake(request):
    calls["intake"] += 1
    return {"number": request["number"], "depth": 1, "note": NOTE}


async def review(intake):
    calls["review"] += 1
    return {"number": intake["number"], "depth": intake["depth"] + 1, "note": NOTE}


async def decide(reviews):
    calls["decide"] += 1
    [number] = {each["number"] for each in reviews}
    return {"number": number, "depth": sum(each["depth"] for each in reviews) + 1, "note": NOTE}


def right_decision(number):
    """Only a case in which each step saw the results before it comes to this."""
    return {"number": number, "depth": 2 * len(REVIEWS) + 1, "note": NOTE}


def increment(count):
    calls["increment"] += 1
    return count + 1
