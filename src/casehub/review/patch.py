"""The lines that a change adds and removes, from a unified diff or from the two texts."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from casehub.review.change import ChangedFile, Line

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
# Matching takes up to quadratic time.
_MOST_PAIRS = 25_000_000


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
            added.append(_line(new, line[1:]))
            new += 1
        elif line.startswith("-"):
            removed.append(_line(old, line[1:]))
            old += 1
        else:
            old, new = old + 1, new + 1
    return added, removed


def compared_lines(old_text: str, new_text: str) -> tuple[list[Line], list[Line]]:
    """Added and removed, where there is no patch. In long texts, all between the outer changes."""
    old, new = all_lines(old_text), all_lines(new_text)
    start = _alike(old, new)
    end = _alike(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if len(old) * len(new) > _MOST_PAIRS:
        return new, old
    matcher = SequenceMatcher(None, [line.text for line in old], [line.text for line in new])
    edits = [edit for edit in matcher.get_opcodes() if edit[0] != "equal"]
    return (
        [line for _, _, _, first, last in edits for line in new[first:last]],
        [line for _, first, last, _, _ in edits for line in old[first:last]],
    )


def all_lines(text: str) -> list[Line]:
    """Only a line feed ends a line, as in git."""
    lines = text.removesuffix("\n").split("\n") if text else []
    return [_line(number, line) for number, line in enumerate(lines, 1)]


def text_before(file: ChangedFile) -> str:
    """The old text of a file whose new text is known."""
    added = {line.number for line in file.added}
    lines = [line.text for line in all_lines(file.text or "") if line.number not in added]
    for line in file.removed:
        lines.insert(line.number - 1, line.text)
    return "".join(f"{line}\n" for line in lines)


def _line(number: int, text: str) -> Line:
    return Line(number, text.removesuffix("\r").removeprefix("\ufeff"))


def _alike(old: list[Line], new: list[Line]) -> int:
    """How many lines the two begin with alike."""
    differing = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a.text != b.text)
    return next(differing, min(len(old), len(new)))
