"""Compiling DRL, and saying where it is wrong.

Drools gives a line only for bad syntax. An unknown field has none, and a mistake in a consequence
is placed in generated Java. For those, the first rule at fault is found by bisection.
"""

import uuid
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from casehub.rules.engine import RuleError


@dataclass(frozen=True, slots=True)
class _Problem:
    file: str | None
    line: int
    cause: str


@dataclass(frozen=True, slots=True)
class _Rule:
    file: str
    name: str
    first_line: int
    last_line: int


class DrlCompiler:
    """Sources are texts, by the name that messages give them."""

    def __init__(self, jpype: Any) -> None:
        self._java = jpype.JClass
        self._services = self._java("org.kie.api.KieServices").get()

    def compile(self, sources: Mapping[str, str]) -> Any:
        """Return a KieBase."""
        rules, problems = self._build(sources)
        if not problems:
            return rules
        placed = [problem for problem in problems if problem.file and problem.line > 0]
        if placed:
            raise RuleError("\n".join(f"{each.file}:{each.line}: {each.cause}" for each in placed))
        raise RuleError(self._first_fault(sources))

    def _build(self, sources: Mapping[str, str]) -> tuple[Any, list[_Problem]]:
        services = self._services
        # Drools keeps what it builds in one repository per JVM, by release.
        release = services.newReleaseId("casehub", uuid.uuid4().hex, "1")
        files = services.newKieFileSystem().generateAndWritePomXML(release)
        names = {f"{index}-{Path(name).stem}.drl": name for index, name in enumerate(sources)}
        for file, name in names.items():
            content = services.getResources().newByteArrayResource(sources[name].encode(), "UTF-8")
            files.write(f"src/main/resources/{file}", content)
        builder = services.newKieBuilder(files)
        builder.buildAll(self._java("org.drools.model.codegen.ExecutableModelProject").class_)
        errors = builder.getResults().getMessages(
            self._java("org.kie.api.builder.Message").Level.ERROR
        )
        problems = [
            # Stack traces and generated code follow the first line.
            _Problem(names.get(str(e.getPath())), e.getLine(), str(e.getText()).partition("\n")[0])
            for e in errors
        ]
        try:
            return None if problems else services.newKieContainer(release).getKieBase(), problems
        finally:
            services.getRepository().removeKieModule(release)

    def _first_fault(self, sources: Mapping[str, str]) -> str:
        rules = [rule for name, text in sources.items() for rule in self._rules(name, text)]
        found: dict[int, list[_Problem]] = {}

        def fails(kept: int) -> bool:
            found[kept] = self._build(_without(rules[kept:], sources))[1]
            return bool(found[kept])

        kept = bisect_left(range(len(rules) + 1), True, key=fails)
        problem = found[kept][0]
        if kept == 0:
            return f"{problem.file or ' or '.join(sources)}: {problem.cause}"
        rule = rules[kept - 1]
        return f'{rule.file}:{rule.first_line}: in rule "{rule.name}": {problem.cause}'

    def _rules(self, file: str, text: str) -> list[_Rule]:
        package = self._java("org.drools.drl.parser.DrlParser")().parse(False, text)
        return [
            _Rule(file, str(rule.getName()), rule.getLine(), rule.getEndLine())
            for rule in (package.getRules() if package is not None else ())
        ]


def _without(rules: list[_Rule], sources: Mapping[str, str]) -> dict[str, str]:
    lines = {name: text.split("\n") for name, text in sources.items()}
    for rule in rules:
        for index in range(rule.first_line - 1, rule.last_line):
            lines[rule.file][index] = ""
    return {name: "\n".join(kept) for name, kept in lines.items()}
