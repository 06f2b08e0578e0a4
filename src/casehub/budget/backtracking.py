"""Matches as `re` does, choice by choice and in the same order, and pays for each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from casehub.budget.meter import CHARACTERS, spend

_Rest: TypeAlias = "tuple[Piece, Any] | None"
"""The pieces that are still to match, as a linked list."""
_Marks: TypeAlias = dict[int, int]
"""Where group n began, at 2n, and where it ended, at 2n + 1. It is never changed in place."""
_Way: TypeAlias = tuple[_Rest, int, _Marks]

_STEPS_A_CHOICE = 14


class Piece(Protocol):
    def ways(self, text: str, rest: _Rest, at: int, marks: _Marks) -> Iterator[_Way]:
        """Each way to go on from here, the preferred one first."""


def end_of_match(pieces: Sequence[Piece], text: str, start: int) -> int | None:
    found = _first_match(pieces, text, start, {})
    return None if found is None else found[1]


def _first_match(pieces: Sequence[Piece], text: str, at: int, marks: _Marks) -> _Way | None:
    choices = [iter([(_before(pieces, None), at, marks)])]
    while choices:
        for rest, at, marks in choices[-1]:
            if rest is None:
                return rest, at, marks
            spend(_STEPS_A_CHOICE)
            choices.append(rest[0].ways(text, rest[1], at, marks))
            break
        else:
            choices.pop()
    return None


def _before(pieces: Sequence[Piece], rest: _Rest) -> _Rest:
    spend(1 + len(pieces) // 2)
    for piece in reversed(pieces):
        rest = piece, rest
    return rest


@dataclass(frozen=True, slots=True)
class Plain:
    """Characters and anchors, which leave no choice."""

    pattern: re.Pattern[str]
    steps: int

    def ways(self, text: str, rest: _Rest, at: int, marks: _Marks) -> Iterator[_Way]:
        if self.steps:
            spend(self.steps)
        if found := self.pattern.match(text, at):
            yield rest, found.end(), marks


@dataclass(frozen=True, slots=True)
class Run:
    """A repeat of one character, such as `\\d+`."""

    scanner: re.Pattern[str]
    least: int
    is_endless: bool
    greedy: bool
    then: str
    """The character that must follow, if the pattern names one."""

    def end(self, text: str, at: int) -> int:
        found = self.scanner.match(text, at)
        assert found
        spend((found.end() - at) // (CHARACTERS // 2))
        return found.end()

    def ways(self, text: str, rest: _Rest, at: int, marks: _Marks) -> Iterator[_Way]:
        first, last = at + self.least, self.end(text, at)
        find, then = text.rfind if self.greedy else text.find, self.then
        while first <= last and (end := find(then, first, last + len(then))) >= 0:
            yield rest, end, marks
            first, last = (first, end - 1) if self.greedy else (end + 1, last)


@dataclass(frozen=True, slots=True)
class Loop:
    """A repeat of anything else."""

    body: Sequence[Piece]
    least: int
    most: int
    greedy: bool

    def ways(self, text: str, rest: _Rest, at: int, marks: _Marks) -> Iterator[_Way]:
        return _Round(self, 0, -1).ways(text, rest, at, marks)


@dataclass(slots=True)
class _Round:
    loop: Loop
    done: int
    began: int
    """Where the last round began. One that matched nothing is not followed by another."""

    def ways(self, text: str, rest: _Rest, at: int, marks: _Marks) -> Iterator[_Way]:
        loop, done = self.loop, self.done
        if done < loop.least:
            yield _before(loop.body, (_Round(loop, done + 1, self.began), rest)), at, marks
            return
        if not loop.greedy:
            yield rest, at, marks
        if done < loop.most and at != self.began:
            yield _before(loop.body, (_Round(loop, done + 1, at), rest)), at, marks
        if loop.greedy:
            yield rest, at, marks


@dataclass(frozen=True, slots=True)
class Choice:
    branches: Sequence[Sequence[Piece]]

    def ways(self, text: str, rest: _Rest, at: int, marks: _Marks) -> Iterator[_Way]:
        for branch in self.branches:
            yield _before(branch, rest), at, marks


@dataclass(frozen=True, slots=True)
class Group:
    """The beginning or the end of one."""

    mark: int

    def ways(self, text: str, rest: _Rest, at: int, marks: _Marks) -> Iterator[_Way]:
        spend(1 + len(marks) // 2)
        yield rest, at, {**marks, self.mark: at}


@dataclass(frozen=True, slots=True)
class Look:
    """A look ahead or behind, or an atomic group. Only its first match counts."""

    body: Sequence[Piece]
    back: int = 0
    negated: bool = False
    consumes: bool = False

    def ways(self, text: str, rest: _Rest, at: int, marks: _Marks) -> Iterator[_Way]:
        found = _first_match(self.body, text, at - self.back, marks) if at >= self.back else None
        if found is None and self.negated:
            yield rest, at, marks
        elif found is not None and not self.negated:
            yield rest, found[1] if self.consumes else at, found[2]


@dataclass(frozen=True, slots=True)
class SameAs:
    """A back reference."""

    group: int
    ignores_case: bool

    def ways(self, text: str, rest: _Rest, at: int, marks: _Marks) -> Iterator[_Way]:
        if 2 * self.group + 1 in marks:
            wanted = text[marks[2 * self.group] : marks[2 * self.group + 1]]
            spend(len(wanted) // (CHARACTERS // 4))
            found = text[at : at + len(wanted)]
            if found == wanted or (self.ignores_case and found.lower() == wanted.lower()):
                yield rest, at + len(wanted), marks


@dataclass(frozen=True, slots=True)
class IfMatched:
    group: int
    yes: Sequence[Piece]
    no: Sequence[Piece]

    def ways(self, text: str, rest: _Rest, at: int, marks: _Marks) -> Iterator[_Way]:
        yield _before(self.yes if 2 * self.group + 1 in marks else self.no, rest), at, marks
