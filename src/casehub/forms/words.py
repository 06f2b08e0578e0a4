"""Labels for what a schema does not title."""

import re
from collections import Counter

from casehub.values import Json, show


def in_words(key: str) -> str:
    """`isUrgent` and `is_urgent` are both "Is urgent"."""
    words = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda m: f" {m[0].lower()}", key).replace("_", " ")
    return words[:1].upper() + words[1:] if words.strip() else show(key)


def label_of(value: Json) -> str:
    if value is None or isinstance(value, bool):
        return {True: "Yes", False: "No", None: "None"}[value]
    is_plain = isinstance(value, str) and value.isprintable() and value == " ".join(value.split())
    return value if is_plain and value else show(value, 200)


def told_apart(labels: list[str], otherwise: list[str]) -> list[str]:
    """Labels that look alike, as those of `1` and `"1"` do, give way to their `otherwise`."""
    counts = Counter(labels)
    return [
        one if counts[one] == 1 else other for one, other in zip(labels, otherwise, strict=True)
    ]


def inside_a_sentence(label: str) -> str:
    return label[:1].lower() + label[1:] if label[1:2].islower() else label
