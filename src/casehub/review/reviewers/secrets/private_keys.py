"""Private keys, which span lines. A header alone is no key: parsers and manuals have those."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from casehub.review.change import Line

_HEADER = re.compile(r"BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-*|Private-Lines: \d+")
# What may part the lines of a key in a file, a string or a comment, and the fields before them.
_GAP = (
    r"(?:\\+[nr]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*|&#\w+;|\b[bru](?=[\"'])"
    r"|(?<![A-Za-z0-9+/])(?:\+|//)(?=\s|[\"'])|[\s\"'`,.\\#*>|()])*+"
)
_FIRST = re.compile(
    rf"{_GAP}(?<!\w\.)((?:M[A-I]|b3Bl)[A-Za-z0-9+/]{{14,}}+|[A-Za-z0-9+/]{{40,}}+)=*(?![\w(])"
)
_NEXT = re.compile(rf"{_GAP}([A-Za-z0-9+/]{{16,}}+)=*")
_CUT_SHORT = re.compile(
    r"(?:\\+[nr]|[\s\"'`,+]){0,40}[A-Za-z0-9+/]{0,15}[\s\[(<]{0,3}"
    r"(?:\.\.\.|…|\*\*\*|(?i:redacted|snip|truncated|omitted)\b)"
)
# The first lines of a key say only how it is laid out.
_MOST_SHOWN = 200


@dataclass(frozen=True, slots=True)
class PrivateKey:
    lines: list[int]
    body: str
    is_cut_short: bool


def private_keys(lines: Sequence[Line]) -> Iterator[PrivateKey]:
    text = "\n".join(line.text for line in lines)
    at = counted = 0
    for header in _HEADER.finditer(text):
        body, end, piece = "", header.end(), _FIRST.match(text, header.end())
        while piece:
            body, end = body + piece[1], piece.end()
            piece = _NEXT.match(text, end)
        if body:
            at, counted = at + text.count("\n", counted, header.start()), header.start()
            spanned = lines[at : at + text.count("\n", header.start(), end) + 1]
            cut_short = len(body) <= _MOST_SHOWN and bool(_CUT_SHORT.match(text, end))
            yield PrivateKey([line.number for line in spanned], body, cut_short)
