"""The lines that a unified diff adds and removes."""

import re
from collections.abc import Iterable

from casehub.review.change import Line

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")


def changed_lines(patch: Iterable[str]) -> tuple[list[Line], list[Line]]:
    """Added and removed, from the lines of one file's patch."""
    added: list[Line] = []
    removed: list[Line] = []
    old = new = 0
    in_hunks = False
    for line in patch:
        if hunk := _HUNK.match(line):
            old, new, in_hunks = int(hunk[1]), int(hunk[2]), True
        elif not in_hunks or line.startswith("\\"):
            continue
        elif line.startswith("+"):
            added.append(Line(new, line[1:].removesuffix("\r")))
            new += 1
        elif line.startswith("-"):
            removed.append(Line(old, line[1:].removesuffix("\r")))
            old += 1
        else:
            old, new = old + 1, new + 1
    return added, removed


def all_lines(text: str) -> list[Line]:
    """Only a line feed ends a line, as in git."""
    lines = text.removesuffix("\n").split("\n") if text else []
    return [Line(number, line.removesuffix("\r")) for number, line in enumerate(lines, 1)]
