"""Reads a file's nodes into a Definition, so that a later key never breaks a file that loaded.

A later key is one that was added after the first release. Unless the file is strict, one that
causes an error is set aside, and the file is read again. With all of them set aside it reads as it
did in the first release, so this holds for every check, wherever it is made.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field

from casehub.definition.assembly.definition import assemble
from casehub.definition.model import Definition, Problem
from casehub.definition.report import Report
from casehub.definition.syntax.keys import DEFINITION
from casehub.definition.syntax.later_keys import KeyPath, LaterKeys
from casehub.definition.syntax.nodes import Node
from casehub.definition.syntax.shapes import Code, Place
from casehub.expr import Expression

TOO_DEEP = "the definition is nested deeper than Python can follow."


@dataclass
class Reading:
    """What one pass over a file found."""

    report: Report
    later: LaterKeys
    strict: bool = False
    definition: Definition | None = None
    """None if there are errors."""
    sites: dict[Expression, Code] = field(default_factory=dict)


@dataclass(frozen=True)
class Reader:
    root: Node
    source: str
    file: str
    problems: tuple[Problem, ...]
    """Those found in the YAML itself, which every reading has."""
    is_stored: bool = False
    name_of: Callable[[KeyPath], str] | None = None
    file_of: Callable[[KeyPath], str] | None = None

    def as_today(self) -> Reading:
        ignored: dict[KeyPath, tuple[int, str]] = {}

        def admits(path: KeyPath) -> bool:
            return path not in ignored

        while causes := self._to_set_aside(reading := self._read(admits)):
            ignored |= {path: (reading.later.used[path], cause) for path, cause in causes.items()}
        for path, (line, cause) in ignored.items():
            sentence = cause if cause.endswith((".", "?")) else f"{cause}."
            reading.report.warn(line, f'{sentence} "{path[-1]}" is ignored.', "unusable-key")
        return reading

    def as_first_release(self) -> Reading:
        return self._read(lambda path: False)

    def _read(self, admits: Callable[[KeyPath], bool]) -> Reading:
        report = Report(self.file, self.problems, is_stored=self.is_stored)
        reading = Reading(report, LaterKeys(admits))
        try:
            place = Place(report, reading.later, name_of=self.name_of, file_of=self.file_of)
            top = DEFINITION.read(self.root, place)
            if top is None:
                return reading
            reading.strict = top.part("spec")["strict"]
            _report_near_misses(reading)
            definition = assemble(top, self.source, reading.sites)
            reading.definition = None if reading.report.failed else definition
        except RecursionError:
            reading.report.error(1, TOO_DEEP)
        return reading

    def _to_set_aside(self, reading: Reading) -> dict[KeyPath, str]:
        if reading.strict or not reading.report.failed or not reading.later.used:
            return {}
        return reading.later.unusable or self._hidden_cause(reading)

    def _hidden_cause(self, reading: Reading) -> dict[KeyPath, str]:
        """A check across keys may report at an old key what a later one has caused."""
        anyway = set(self.as_first_release().report.errors)
        error = next((each for each in reading.report.errors if each not in anyway), None)
        if error is None:
            return {}
        used = list(reading.later.used)

        def arises_by(position: int) -> bool:
            return error in self._read(set(used[: position + 1]).__contains__).report.errors

        return {used[bisect_left(range(len(used) - 1), True, key=arises_by)]: error.message}


def _report_near_misses(reading: Reading) -> None:
    for line, message in reading.later.near_misses:
        if reading.strict:
            reading.report.error(line, message)
        else:
            reading.report.warn(line, f"{message} It is ignored.", "unknown-key")
