"""Drools running DRL, in a JVM inside this process.

The rules are compiled once to an executable model. Each evaluation has a session of its own.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from casehub.rules.drl import DrlCompiler
from casehub.rules.engine import Program, RuleEngine, RuleError, Run
from casehub.rules.facts import Fact, FactType, Field
from casehub.rules.jvm import start_java
from casehub.values import Json

_PACKAGE = "casehub.facts"
_PRIMITIVES = {str: "String", int: "long", float: "double", bool: "boolean"}
_BOXES = {str: "String", int: "Long", float: "Double", bool: "Boolean"}
# Java's keywords that Python allows as names, and the word that ends a declaration in DRL.
_RESERVED = re.compile(
    "abstract|boolean|byte|case|catch|char|const|default|do|double|enum|extends|false|final|float|"
    "goto|implements|instanceof|int|interface|long|native|new|null|package|private|protected|"
    "public|short|static|strictfp|super|switch|synchronized|this|throw|throws|transient|true|"
    "void|volatile|end"
)


class DroolsEngine(RuleEngine):
    """Rule files in DRL. They reach the fact types with `import casehub.facts.*;`."""

    def compile(self, types: Sequence[FactType], conclusions: Sequence[FactType]) -> Program:
        declarations = f"package {_PACKAGE};\n" + "".join(map(_declaration, types))
        jpype = start_java()
        sources = {"the bridge's fact types": declarations, **self._sources}
        try:
            return _Program(jpype, DrlCompiler(jpype).compile(sources), types, conclusions)
        except jpype.JException as error:
            raise RuleError(f"{', '.join(self._sources)}: {_cause(error)}") from None


def _declaration(fact_type: FactType) -> str:
    for field in fact_type.fields:
        if _RESERVED.fullmatch(field.name):
            raise RuleError(
                f'{fact_type.name}.{field.name} needs another name: "{field.name}" is reserved in '
                "DRL. The fact's expression can rename the key."
            )
    fields = "".join(f"  {field.name} : {_java_type(field)}\n" for field in fact_type.fields)
    return f"declare {fact_type.name}\n{fields}end\n"


def _java_type(field: Field) -> str:
    if field.many:
        return "java.util.List"
    return (_BOXES if field.optional else _PRIMITIVES)[field.kind]


class _Program:
    def __init__(
        self, jpype: Any, rules: Any, types: Sequence[FactType], conclusions: Sequence[FactType]
    ) -> None:
        self._jpype = jpype
        self._rules = rules
        self._types = {each.name: _JavaType(jpype, rules, each) for each in types}
        self._conclusions = [each.name for each in conclusions]

    def __call__(self, facts: Mapping[str, Sequence[Fact]], limit: int) -> Run:
        fired: list[str] = []

        def accept(match: Any) -> bool:
            fired.append(str(match.getRule().getName()))
            return True

        # A filter is asked once for each firing. A listener would be called many times more.
        recorder = self._jpype.JProxy("org.kie.api.runtime.rule.AgendaFilter", {"accept": accept})
        session = self._rules.newKieSession()
        try:
            for name, of_type in facts.items():
                for fact in of_type:
                    session.insert(self._types[name].make(fact))
            session.fireAllRules(recorder, limit)
            return Run(fired, {name: self._types[name].read(session) for name in self._conclusions})
        except self._jpype.JException as error:
            raise RuleError(f"A rule failed: {_cause(error)}") from None
        finally:
            session.dispose()


class _JavaType:
    """The class that Drools generates for a fact type."""

    def __init__(self, jpype: Any, rules: Any, fact_type: FactType) -> None:
        self._fields = fact_type.fields
        self._declared = rules.getFactType(_PACKAGE, fact_type.name)
        self._class = jpype.JClass(self._declared.getFactClass())
        self._filter = jpype.JClass("org.kie.api.runtime.ClassObjectFilter")(self._class.class_)
        self._list = jpype.JClass("java.util.ArrayList")
        self._boxes = {kind: jpype.JClass(f"java.lang.{box}") for kind, box in _BOXES.items()}

    def make(self, fact: Fact) -> Any:
        return self._class(*(self._to_java(field, fact[field.name]) for field in self._fields))

    def read(self, session: Any) -> list[Fact]:
        return [
            {
                field.name: self._from_java(field, self._declared.get(fact, field.name))
                for field in self._fields
            }
            for fact in session.getObjects(self._filter)
        ]

    def _to_java(self, field: Field, value: Json) -> Any:
        if not field.many:
            return value
        elements = self._list()
        for element in value:
            elements.add(self._boxes[field.kind](element))
        return elements

    def _from_java(self, field: Field, value: Any) -> Json:
        if field.many:
            return [] if value is None else [self._plain(element) for element in value]
        return self._plain(value)

    def _plain(self, value: Any) -> Json:
        # A Java Boolean is a Python int too, so it is asked about first.
        for kind in bool, str, int, float:
            if isinstance(value, (kind, self._boxes[kind])):
                return kind(value)
        return value


def _cause(error: Any) -> str:
    """Drools wraps what went wrong, and names the rule in the wrapping."""
    causes = [error]
    while causes[-1].getCause() is not None:
        causes.append(causes[-1].getCause())
    outer, root = str(error.getMessage() or ""), str(causes[-1].toString())
    return " ".join((outer if root in outer else f"{outer} ({root})").split())
