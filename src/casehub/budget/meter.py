"""Counts the steps of one evaluation of an expression, or of one check against a schema.

A step is about the work of looking at one value. The same input always takes the same number, on
any machine, so a decision that runs out of steps can be replayed like any other.
"""

import threading

from casehub.values import Json

STEPS = 2_000_000
"""What one evaluation may take. It is fixed, so that every process decides alike."""

# How much of each is copied or scanned in one step. These also bound the memory that is made.
CHARACTERS = 32
ELEMENTS = 16
MEMBERS = 8


class OverBudget(Exception):
    """No `try` of jq catches it."""

    def __init__(self) -> None:
        super().__init__(f"it takes more than the budget of {STEPS:,} steps")


class _Meter(threading.local):
    left = STEPS
    patterns: set[tuple[str, int]]
    """Those whose compiling this evaluation has paid for, whether or not a cache had them."""


METER = _Meter()
"""Whoever begins an evaluation sets `left` to `STEPS`. Evaluations never nest, and never wait."""


def spend(steps: int) -> None:
    METER.left = left = METER.left - steps
    if left < 0:
        raise OverBudget


def breadth(value: Json) -> int:
    """The steps that it takes to copy a value, but not what it holds."""
    kind = type(value)
    if kind is str:
        return len(value) // CHARACTERS
    if kind is list:
        return len(value) // ELEMENTS
    if kind is dict:
        return len(value) // MEMBERS
    # Arithmetic on a long integer, and writing it out, take the square of its length.
    return (value.bit_length() // 256) ** 2 if kind is int else 0


def spend_on_whole(value: Json, each: int = 1, *, text: int = 1) -> None:
    """Pay `each` for every value in `value`, as often as it is there, and `text` times its text."""
    pending = [value]
    while pending:
        value = pending.pop()
        if type(value) is dict:
            spend(4 + len(value) * (each + 2) + text * sum(map(len, value)) // CHARACTERS)
            pending += value.values()
        elif type(value) is list:
            spend(2 + len(value) * (each + 1))
            pending += value
        elif steps := breadth(value):
            spend(text * steps)


def spend_on_repeats(value: Json) -> None:
    """A value that holds the same part many times is cheap to make, and huge once written out."""
    weights: dict[int, int] = {}

    def weight(part: Json) -> int:
        members: Json
        if id(part) in weights:
            spend(weights[id(part)])
            return weights[id(part)]
        if type(part) is dict:
            total, members = sum(map(len, part)) // CHARACTERS, part.values()
        elif type(part) is list:
            total, members = 0, part
        else:
            total, members = breadth(part), ()
        for member in members:
            kind = type(member)
            if kind is dict or kind is list or (kind is str and len(member) > CHARACTERS):
                total += weight(member)
            elif kind is int and member.bit_length() > 256:
                total += breadth(member)
        weights[id(part)] = total = total + len(members)
        return total

    weight(value)
