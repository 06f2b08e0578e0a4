"""CLIPS, in this process, with no JVM.

The rules are compiled once to a binary image. Each evaluation loads it into a new environment,
because an environment that is only reset keeps the facts that Python has seen.
"""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from casehub.extras import require
from casehub.rules.engine import Program, RuleEngine, RuleError, Run
from casehub.rules.facts import Fact, FactType, Field
from casehub.values import Json

_log = logging.getLogger(__name__)

_TYPES = {str: "STRING", int: "INTEGER", float: "FLOAT", bool: "SYMBOL"}
_SYMBOLS = {"TRUE": True, "FALSE": False, "nil": None}
_PROBLEM = re.compile(r"^\[\w+\] (?:.*?, Line (\d+)[:,] )?(.*)", re.MULTILINE)
# Comments and strings are matched too, so that nothing inside them is.
_CONSTRUCT = re.compile(
    r';[^\n]*|"(?:\\.|[^"\\])*"|\(\s*(?P<kind>defrule|defmodule)\s+(?P<name>[^\s()";]+)', re.DOTALL
)
_FIRING = re.compile(r"FIRE +\d+ ")


class ClipsEngine(RuleEngine):
    """Rule files in the CLIPS language, loaded in order. Each fact type is a deftemplate."""

    def compile(self, types: Sequence[FactType], conclusions: Sequence[FactType]) -> Program:
        environment, console = _environment()
        declarations = "(defmodule MAIN (export ?ALL))\n" + "".join(map(_declaration, types))
        with _scratch_file() as file:
            _load(environment, console, file, "the bridge's fact types", declarations)
            for name, text in self._sources.items():
                _load(environment, console, file, name, text)
            _refuse_repeated_names(self._sources)
            environment.save(str(file), binary=True)
            return partial(_run, file.read_bytes(), conclusions)


def _load(environment: Any, console: "_Console", file: Path, name: str, text: str) -> None:
    file.write_text(text, encoding="utf-8")
    try:
        environment.load(str(file))
    except require("clips", "clips").CLIPSError:
        problems = _PROBLEM.findall("".join(console.errors)) or [("", "CLIPS cannot load it.")]
        raise RuleError(
            "\n".join(f"{name}{line and f':{line}'}: {cause}" for line, cause in problems)
        ) from None


def _refuse_repeated_names(sources: Mapping[str, str]) -> None:
    """CLIPS lets a rule replace an earlier one of the same name without a word."""
    module, seen = "MAIN", set()
    for file, text in sources.items():
        for found in _CONSTRUCT.finditer(text):
            if found["kind"] == "defmodule":
                module = found["name"]
            elif found["kind"] == "defrule":
                named_module, _, rule = found["name"].rpartition("::")
                module = named_module or module
                if (module, rule) in seen:
                    line = text.count("\n", 0, found.start()) + 1
                    raise RuleError(f'{file}:{line}: there is already a rule named "{rule}".')
                seen.add((module, rule))


def _run(
    image: bytes, conclusions: Sequence[FactType], facts: Mapping[str, Sequence[Fact]], limit: int
) -> Run:
    clips = require("clips", "clips")
    environment, console = _environment()
    try:
        with _scratch_file() as file:
            file.write_bytes(image)
            environment.load(str(file), binary=True)
        # Two equal lines of an order are two facts, as they are in Drools.
        environment.fact_duplication = True
        environment.reset()
        for name, of_type in facts.items():
            for fact in of_type:
                environment.call(f"casehub-insert-{name}", *fact.values())
        environment.eval("(watch rules)")
        environment.run(limit)
    except clips.CLIPSError as error:
        console.errors.append(str(error) or " ")
    if console.printed:
        _log.info("%s", "".join(console.printed).rstrip())
    if console.errors:
        report = " ".join("".join(console.errors + console.warnings).split())
        raise RuleError(f"A rule failed: {report}")
    concluded = {
        fact_type.name: [
            {slot: _plain(value, clips.Symbol) for slot, value in fact}
            for fact in environment.find_template(f"MAIN::{fact_type.name}").facts()
        ]
        for fact_type in conclusions
    }
    return Run(console.fired, concluded)


def _plain(value: object, symbol: type[str]) -> Json:
    if isinstance(value, tuple):
        return [_plain(element, symbol) for element in value]
    if isinstance(value, symbol):
        return _SYMBOLS.get(value, str(value))
    # The address of a fact must not outlive its environment.
    return value if isinstance(value, str | int | float) else {"address": str(value)}


def _declaration(fact_type: FactType) -> str:
    """A template, and a function that asserts it.

    clipspy's own way to assert holds on to the fact for ever, and if a rule retracts it, CLIPS
    complains on the process's stdout. Passing arguments also keeps case text away from the parser.
    """
    name, fields = fact_type.name, fact_type.fields
    parameters = " ".join(f"?v{index}" for index in range(len(fields)))
    values = " ".join(f"({field.name} ?v{index})" for index, field in enumerate(fields))
    return (
        f"(deftemplate {name} {' '.join(map(_slot, fields))})\n"
        f"(deffunction casehub-insert-{name} ({parameters}) (assert ({name} {values})) TRUE)\n"
    )


def _slot(field: Field) -> str:
    types = {_TYPES[field.kind]}
    symbols = ["TRUE", "FALSE"] if field.kind is bool else []
    default = "?DERIVE" if field.many else "?NONE"
    if field.optional and not field.many:
        types.add("SYMBOL")
        symbols.append("nil")
        default = "nil"
    allowed = f"(allowed-symbols {' '.join(symbols)})" if symbols else ""
    slot = "multislot" if field.many else "slot"
    return f"({slot} {field.name} (type {' '.join(types)}) {allowed} (default {default}))"


@contextmanager
def _scratch_file() -> Iterator[Path]:
    """CLIPS loads only from files."""
    with TemporaryDirectory(prefix="casehub-") as folder:
        yield Path(folder, "rules")


class _Console:
    """What CLIPS writes, piece by piece. It reports errors and firings in no other way."""

    def __init__(self) -> None:
        self.errors: list[str] = []
        self.warnings: list[str] = []
        self.printed: list[str] = []
        self.fired: list[str] = []
        self._trace: list[str] | None = None

    def write(self, channel: str, text: str) -> None:
        if channel == "stderr":
            self.errors.append(text)
        elif channel == "stdwrn":
            self.warnings.append(text)
        elif self._trace is None:
            if _FIRING.fullmatch(text):
                self._trace = []
            else:
                self.printed.append(text)
        elif text == "\n":
            self.fired.append(self._trace[0])
            self._trace = None
        else:
            self._trace.append(text)


def _environment() -> tuple[Any, _Console]:
    environment, console = require("clips", "clips").Environment(), _Console()
    environment.add_router(_router_type()(console))
    return environment, console


@cache
def _router_type() -> Any:
    router: Any = require("clips", "clips").Router

    class ConsoleRouter(router):  # type: ignore[misc]
        def __init__(self, console: _Console) -> None:
            # The priority is above that of clipspy's own router, which prints errors.
            super().__init__("casehub", 50)
            self.write = console.write

        def query(self, channel: str) -> bool:
            return channel in ("stdout", "stderr", "stdwrn")

    return ConsoleRouter
