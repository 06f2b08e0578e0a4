"""jq's regular expressions, which are Oniguruma's, on Python's `re`."""

# mypy: allow-untyped-calls

import itertools
import re
import sys
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from purejq import JqError, ops

from casehub.budget.meter import CHARACTERS, METER, breadth, spend
from casehub.budget.patterns import Pattern, pattern_of
from casehub.values import Json

_FLAGS = {"i": re.I, "x": re.X, "m": re.S, "p": re.S, "s": 0, "g": 0, "n": 0}
_STEPS_TO_COMPILE = 100
_PIECE = re.compile(
    r"\\[pP]\{\w+\}|\\x\{[0-9a-fA-F]{1,6}\}|\\k<\w+>|\\.|\[:\w+:\]|\[\^?\]?|\(\?<(?![=!])|.", re.S
)
_RESPELLED = {r"\z": r"\Z", r"\Z": r"(?=\n?\Z)", "(?<": "(?P<"}
_POSIX_SETS = {
    "digit": r"\d",
    "space": r"\s",
    "word": r"\w",
    "blank": r" \t",
    "xdigit": "0-9a-fA-F",
}
_POSIX_CATEGORIES = {"alpha": "L", "alnum": "L Nd", "upper": "Lu", "lower": "Ll", "cntrl": "Cc"}


def test(text: Json, regex: Json, flags: Json) -> bool:
    return next(_search(text, regex, flags), None) is not None


def matches(text: Json, regex: Json, flags: Json) -> list[Json]:
    return [
        {**_span(found, 0), "captures": _captures(found)} for found in _search(text, regex, flags)
    ]


def split(text: Json, regex: Json, flags: Json) -> list[str]:
    spans = [found.span() for found in _search(text, regex, ops.add_values(flags, "g"))]
    edges = [0, *itertools.chain.from_iterable(spans), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def substitute(text: Json, _scope: Any, regex: Any, replacement: Any, flags: Any) -> Iterator[str]:
    """The n-th result is made of the n-th value that `replacement` gives for each match."""
    results: list[list[str]] = []
    end = 0
    for found in _search(text, next(regex.vals(text)), next(flags.vals(text))):
        for index, insert in enumerate(replacement.vals(found.groupdict())):
            if index == len(results):
                results.append([])
            spend(6 + breadth(insert))
            results[index].append(ops.add_values(text[end : found.start()], insert))
        end = found.end()
    spend(len(results) * breadth(text))
    yield from ["".join(pieces) + text[end:] for pieces in results] or [text]


def _span(found: re.Match[str], group: int) -> dict[str, Json]:
    start, end = found.span(group)
    return {"offset": start, "length": end - start, "string": found[group]}


def _captures(found: re.Match[str]) -> list[Json]:
    names = {group: name for name, group in found.re.groupindex.items()}
    groups = range(1, found.re.groups + 1)
    return [{**_span(found, group), "name": names.get(group)} for group in groups]


def _search(text: Json, regex: Json, flags: Json) -> Iterator[re.Match[str]]:
    if not isinstance(text, str):
        raise JqError(f"{ops.describe(text)} cannot be matched, as it is not a string")
    flags = "" if flags is None else flags
    for given in (regex, flags):
        if not isinstance(given, str):
            raise JqError(f"{ops.describe(given)} is not a string")
    pattern = _pattern(regex, flags)
    position = 0
    while position <= len(text) and (found := pattern.search(text, position)):
        spend(sum(16 + (end - start) // CHARACTERS for start, end in found.regs))
        position = found.end() + (not found[0])
        if found[0] or "n" not in flags:
            yield found
            if "g" not in flags:
                return


def _pattern(regex: str, flags: str) -> Pattern:
    """The data may supply it, so compiling is paid for too."""
    spend(8 + breadth(regex) + len(flags))
    if not _FLAGS.keys() >= set(flags):
        raise JqError(f"{flags} is not a valid modifier string")
    options = sum({_FLAGS[flag] for flag in flags})
    try:
        if (regex, options) not in METER.patterns:
            spend(_STEPS_TO_COMPILE * (len(regex) + 8))
            # A class such as \p{L} is thousands of characters once it is translated.
            spend(2 * len(_translated(regex)))
            METER.patterns.add((regex, options))
        return pattern_of(_translated(regex), options)
    except re.error as error:
        raise JqError(f"{regex} is not a valid regex: {error.msg}") from None


@lru_cache(maxsize=256)
def _translated(regex: str) -> str:
    return "".join(_translate(regex))


def _translate(regex: str) -> Iterator[str]:
    in_set = False
    position = 0
    while found := _PIECE.match(regex, position):
        piece = found[0]
        if piece[:3] == r"\p{" or (piece[:3] == r"\P{" and not in_set):
            members = _in_categories(piece[3:-1])
            yield members if in_set else f"(?-i:[{'^' * (piece[1] == 'P')}{members}])"
        elif piece[:3] == r"\x{":
            yield rf"\U{int(piece[3:-1], 16):08x}"
        elif piece[0] == "\\":
            yield f"(?P={piece[3:-1]})" if piece[:3] == r"\k<" else _RESPELLED.get(piece, piece)
        elif in_set and piece[:2] == "[:":
            yield _posix_set(piece[2:-2])
        elif in_set:
            piece = piece[0]
            in_set = piece != "]"
            # Python keeps these for set operations that it may add one day, and warns of them.
            yield f"\\{piece}" if piece in "[&~|" else piece
        else:
            piece = "[" if piece[:2] == "[:" else piece
            in_set = piece[0] == "["
            yield _RESPELLED.get(piece, piece)
        position += len(piece)


def _posix_set(name: str) -> str:
    if name == "punct":
        return _in_categories("P") + re.escape("$+<=>^`|~")
    if name in _POSIX_CATEGORIES:
        return "".join(map(_in_categories, _POSIX_CATEGORIES[name].split()))
    if name not in _POSIX_SETS:
        raise re.error(f"unknown class [:{name}:]")
    return _POSIX_SETS[name]


@lru_cache(maxsize=64)
def _in_categories(prefix: str) -> str:
    members = "".join(run for category, run in _runs() if category.startswith(prefix))
    if not members:
        raise re.error(f"{prefix} is not a Unicode general category, such as L or Nd")
    return members


@cache
def _runs() -> list[tuple[str, str]]:
    """All of Unicode, as ranges of characters that share a category."""
    runs = []
    start = 0
    every = map(unicodedata.category, map(chr, range(sys.maxunicode + 1)))
    for category, members in itertools.groupby(every):
        end = start + len(list(members))
        runs.append((category, rf"\U{start:08x}-\U{end - 1:08x}"))
        start = end
    return runs
