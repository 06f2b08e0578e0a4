"""Regular expressions whose backtracking is counted.

`re` cannot be stopped or asked how much it has done. So a search that might backtrack far is first
made here, on the tree that `re` itself parses, paying for each choice. `re` is then asked for the
match at the place that was found, which costs it no more than was paid.
"""

import re
from collections.abc import Sequence
from copy import copy
from functools import lru_cache
from math import inf
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any, TypeAlias

from casehub.budget.backtracking import (
    Choice,
    Group,
    IfMatched,
    Look,
    Loop,
    Piece,
    Plain,
    Run,
    SameAs,
    end_of_match,
)
from casehub.budget.meter import CHARACTERS, METER, spend

_Items: TypeAlias = Sequence[tuple[Any, Any]]
"""As `re` parses a pattern: each an operation and its argument."""

_ONE_CHARACTER = ("LITERAL", "NOT_LITERAL", "IN", "ANY")
_REPEATS = ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT")
_MOST_TRIES = 2000
"""What `re` may be left to try at one place in the text."""
_TRIES_IN_A_STEP = 64


@lru_cache(maxsize=256)
def pattern_of(source: str, flags: int = 0) -> "Pattern":
    """Raises `re.error`."""
    return Pattern(source, flags)


class Pattern:
    def __init__(self, source: str, flags: int) -> None:
        self._whole = re.compile(source, flags)
        tree = _parser.parse(source, flags)
        self._state, flags = tree.state, tree.state.flags
        self._is_anchored = _is_anchored(tree, flags)
        self._tries = _tries(tree)[1]
        self._pieces: list[Piece] | None = None
        self._head, self._leading_run = self._whole, None
        if self._tries > _MOST_TRIES:
            self._pieces = self._translate(tree, flags)
            head = _head(tree)
            self._head, self._tries = self._compile(head, flags), _tries(head)[1]
            if self._state.groups == 1 or "GROUPREF" not in repr(tree):
                self._leading_run = _leading_run(self._pieces)

    def search(self, text: str, position: int = 0) -> re.Match[str] | None:
        return self._search(text, position, self._leading_run)

    def pay_for_search(self, text: str) -> None:
        """Spend what `re.search` would take, for a library that is about to call it."""
        self._search(text, 0, None)

    def _search(self, text: str, position: int, run: Run | None) -> re.Match[str] | None:
        while position <= len(text) and (head := self._find_head(text, position)):
            if self._pieces is None:
                return head
            start = head.start()
            matches = end_of_match(self._pieces, text, start) is not None
            if matches and (found := self._whole.match(text, start)):
                return found
            # Further into a run that begins the pattern, there is nothing new to try.
            position = max(start + 1, run.end(text, start) if run else 0)
        return None

    def _find_head(self, text: str, position: int) -> re.Match[str] | None:
        tries = int(self._tries) + 1
        if self._is_anchored:
            spend(4 + tries // _TRIES_IN_A_STEP)
            return self._head.match(text, position)
        # Nothing is begun that could not be paid for, and only what was scanned is paid.
        if (most := (len(text) - position) * tries // _TRIES_IN_A_STEP) > METER.left:
            spend(most)
        found = self._head.search(text, position)
        spend(4 + ((found.end() if found else len(text)) - position) * tries // _TRIES_IN_A_STEP)
        return found

    def _compile(self, items: _Items, flags: int) -> re.Pattern[str]:
        state = copy(self._state)
        state.flags = flags
        compiled: re.Pattern[str] = _compiler.compile(_parser.SubPattern(state, list(items)))
        return compiled

    def _translate(self, items: _Items, flags: int) -> list[Piece]:
        pieces: list[Piece] = []
        plain: list[tuple[Any, Any]] = []
        items = list(items)
        for item, following in zip(items, [*items[1:], None], strict=False):
            if not _is_plain(item):
                pieces += self._pieces_of(item, following, flags)
                continue
            plain.append(item)
            if following is None or not _is_plain(following):
                pieces.append(Plain(self._compile(plain, flags), len(plain) // CHARACTERS))
                plain = []
        return pieces

    def _pieces_of(self, item: tuple[Any, Any], following: Any, flags: int) -> list[Piece]:
        match item[0].name, item[1]:
            case "SUBPATTERN", (group, added, removed, body):
                inner = self._translate(body, _compiler._combine_flags(flags, added, removed))
                return [Group(2 * group), *inner, Group(2 * group + 1)] if group else inner
            case "BRANCH", (_, branches):
                return [Choice([self._translate(each, flags) for each in branches])]
            case "ATOMIC_GROUP", body:
                return [Look(self._translate(body, flags), consumes=True)]
            case ("ASSERT" | "ASSERT_NOT") as kind, (direction, body):
                back = body.getwidth()[0] if direction < 0 else 0
                return [Look(self._translate(body, flags), back, negated=kind == "ASSERT_NOT")]
            case "GROUPREF", group:
                return [SameAs(group, ignores_case=bool(flags & re.IGNORECASE))]
            case "GROUPREF_EXISTS", (group, yes, no):
                branches = self._translate(yes, flags), self._translate(no or (), flags)
                return [IfMatched(group, *branches)]
        return [self._repeat(item[0].name, item[1], following, flags)]

    def _repeat(self, kind: str, repeat: Any, following: Any, flags: int) -> Piece:
        least, most, body = repeat
        greedy, possessive = kind != "MIN_REPEAT", kind == "POSSESSIVE_REPEAT"
        piece: Piece
        if len(body) == 1 and body[0][0].name in _ONE_CHARACTER:
            is_literal = following and following[0].name == "LITERAL" and not flags & re.IGNORECASE
            then = chr(following[1]) if is_literal and not possessive else ""
            scanner = self._compile([(_parser.MAX_REPEAT, (0, most, body))], flags)
            piece = Run(scanner, least, most == _parser.MAXREPEAT, greedy, then)
        else:
            inner = self._translate(body, flags)
            piece = Loop([Look(inner, consumes=True)] if possessive else inner, least, most, greedy)
        return Look([piece], consumes=True) if possessive else piece


def _is_plain(item: tuple[Any, Any]) -> bool:
    return item[0].name in (*_ONE_CHARACTER, "AT", "FAILURE")


def _is_anchored(items: _Items, flags: int) -> bool:
    if not items or items[0][0].name != "AT":
        return False
    place = items[0][1].name
    return bool(place == "AT_BEGINNING_STRING" or (place == "AT_BEGINNING" and not flags & re.M))


def _leading_run(pieces: list[Piece]) -> Run | None:
    first = next((piece for piece in pieces if not isinstance(piece, Group)), None)
    return first if isinstance(first, Run) and first.is_endless else None


def _head(items: _Items) -> _Items:
    """What every match begins with, as far as `re` can be left to look for it."""
    head: list[tuple[Any, Any]] = []
    for kind, argument in list(items)[:100]:
        if _tries([*head, (kind, argument)])[1] <= _MOST_TRIES:
            head.append((kind, argument))
            continue
        if kind.name == "SUBPATTERN" and not any(argument[1:3]):
            head += _head(argument[3])[:1]
        elif kind.name in _REPEATS and argument[0]:
            head += _head(argument[2])[:1]
        break
    return head if _tries(head)[1] <= _MOST_TRIES else head[:-1]


def _tries(items: _Items) -> tuple[float, float]:
    """In how many ways they can match at one place, and how much it takes to try them all."""
    ways, tries = 1.0, 0.0
    for item in items:
        own_ways, own_tries = _tries_of_one(item)
        ways, tries = ways * own_ways, tries + ways * own_tries
        if tries > _MOST_TRIES:
            return inf, inf
    return ways, tries


def _tries_of_one(item: tuple[Any, Any]) -> tuple[float, float]:
    match item[0].name, item[1]:
        case "SUBPATTERN", (_, _, _, body):
            ways, tries = _tries(body)
            return ways, tries + 2
        case "BRANCH", (_, branches):
            each = [_tries(branch) for branch in branches]
            return sum(ways for ways, _ in each), sum(tries + 1 for _, tries in each)
        case (("ASSERT" | "ASSERT_NOT"), (_, body)):
            return 1, _tries(body)[1] + 2
        case kind, (least, most, body) if kind in _REPEATS and most <= 64:
            ways, tries = _tries(body)
            paths = ways**most
            return paths * (most - least + 1), paths * (most + 1) * (tries + 1)
    return (1, 1) if _is_plain(item) else (inf, inf)
