"""The facts of a plan: their names, their kinds, and where each lies in the context."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, TypeAlias

from casehub.definition import BUILT_IN_PANELS
from casehub.plans.assembly.signatures import WORK, result_of
from casehub.plans.conditions.terms import read_field, step
from casehub.plans.declarations import Declarations, Step, SubCaseStep, TaskStep, WorkerStep
from casehub.plans.kinds import ANY, TEXT, Field, Kind, container, kind_of
from casehub.plans.mistakes import Mistake, Mistakes, suggestion

Origin: TypeAlias = Literal["input", "signal", "result", "engine"]

ANSWERER = "completedBy"
"""The key under which the engine notes who gave an answer."""

_OBJECT = container("dict", ANY)
_RECALLED = {
    "memory": container("list", _OBJECT),
    "precedents": container("list", _OBJECT),
    "suggestion": replace(_OBJECT, nullable=True),
}
_RESERVED = (WORK, *BUILT_IN_PANELS, *_RECALLED)


@dataclass(frozen=True)
class Fact:
    name: str
    origin: Origin
    jq: str
    kind: Kind
    """Of its value, once it is there."""
    promised: Kind
    """What parameters are checked against. Whether a sub-case skips a step, only a run can tell."""

    @property
    def may_be_missing(self) -> bool:
        return self.origin in ("result", "signal")


class Facts(Mapping[str, Fact]):
    """Each one's kind is worked out on use, since a plan may be its own sub-case."""

    def __init__(self, declared: Declarations) -> None:
        self._declared = declared
        self.steps = {each.name: each for each in declared.steps}
        self._signals = {each["name"]: each["type"] for each in declared.signals}
        self._known: dict[str, Fact] = {}
        given = kind_of(declared.plan["input"])
        if given.sort != "record" or given.nullable:
            raise Mistake(f"its input must be a Pydantic model or a dataclass, not {given}.")
        self.input = given.fields
        self._names = dict.fromkeys([*self.input, *self._signals, *self.steps, *self._of_engine()])

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> Fact:
        if name not in self._known:
            self._known[name] = self._find(name)
        return self._known[name]

    def _of_engine(self) -> list[str]:
        declared = self._declared
        return [
            *["semantic"] * (declared.plan["semantic"] is not None),
            *["memory"] * bool(declared.recall),
            *["precedents", "suggestion"] * bool(declared.precedents),
        ]

    def _find(self, name: str) -> Fact:
        if name in self.steps:
            kinds = _kinds_of_result(self.steps[name])
            if self.steps[name].each is not None:
                kinds = container("dict", kinds[0]), container("dict", kinds[1])
            return Fact(name, "result", step(name), *kinds)
        if name in self._signals:
            kind = kind_of(self._signals[name]).solid
            return Fact(name, "signal", step(name), kind, kind)
        if field := self.input.get(name):
            return Fact(name, "input", read_field("", field), field.kind, field.kind)
        if name not in self._names:
            raise Mistake(_unknown(name, self))
        if name in _RECALLED:
            return Fact(name, "engine", f".episodic.{name}", _RECALLED[name], _RECALLED[name])
        kind = _kind_of_settings(self._declared.plan["semantic"])
        return Fact(name, "engine", ".semantic", kind, kind)

    def check_names(self, mistakes: Mistakes) -> None:
        declared = self._declared
        keys = {key: None for name, each in self.input.items() for key in (name, each.key)}
        claims = [
            *((key, "a field of the input", declared.plan.site) for key in keys),
            *((each["name"], "a signal", each.site) for each in declared.signals),
            *((each.name, each.subject.partition(" ")[0], each.site) for each in declared.steps),
        ]
        lines: dict[str, int] = {}
        for name, what, site in claims:
            if name in _RESERVED:
                mistakes.add(site, f'"{name}" is reserved. Give {_one(what)} another name.')
            elif name in lines:
                mistakes.add(site, f'"{name}" is already a fact, declared on line {lines[name]}.')
            elif name not in keys and not (isinstance(name, str) and name.isidentifier()):
                mistakes.add(
                    site, f"{name!r} cannot be a parameter, so it cannot name {_one(what)}."
                )
            lines.setdefault(name, site.line)


def _one(what: str) -> str:
    return what if what.startswith("a ") else f"a {what}"


def _unknown(name: str, facts: Facts) -> str:
    sources = {"semantic": "CasePlan(semantic=…)", "memory": "plan.recall()"}
    sources |= dict.fromkeys(("precedents", "suggestion"), "plan.precedents()")
    if name in sources:
        return f'there is no "{name}" without {sources[name]}.'
    if name == WORK:
        return f'only a worker can take "{WORK}".'
    return f'there is no fact "{name}". {suggestion(name, facts)}'


def _kind_of_settings(settings: Any) -> Kind:
    if not isinstance(settings, Mapping):
        return kind_of(type(settings))
    return replace(
        _OBJECT, name="semantic", read_fields=lambda: {k: Field(k, ANY) for k in settings}
    )


def _kinds_of_result(declared: Step) -> tuple[Kind, Kind]:
    """Its kind, and what it promises."""
    if isinstance(declared, SubCaseStep):
        return _kinds_of_sub_case(declared)
    if isinstance(declared, WorkerStep):
        kind = kind_of(result_of(declared.function, declared.local_names))
        return kind, kind
    assert isinstance(declared, TaskStep)
    kind = kind_of(declared.answer)
    if kind.sort != "record" or kind.nullable:
        raise Mistake(f"a task's answer must be a Pydantic model or a dataclass, not {kind}.")
    kind = replace(kind, read_fields=partial(_with_answerer, kind))
    return kind, kind


def _with_answerer(answer: Kind) -> dict[str, Field]:
    return {ANSWERER: Field(ANSWERER, TEXT), **answer.fields}


def _kinds_of_sub_case(declared: SubCaseStep) -> tuple[Kind, Kind]:
    if not isinstance(declared.child, Declarations):
        return (_OBJECT, _OBJECT) if declared.result is None else (ANY, ANY)
    child = Facts(declared.child)
    if declared.result is not None:
        return _fields_of_case(child, declared.result)[declared.result].kind, child[
            declared.result
        ].promised
    whole = Kind("record", f'the sub-case "{declared.name}"')
    return (
        replace(whole, read_fields=partial(_fields_of_case, child)),
        replace(
            whole,
            read_fields=lambda: {
                f.key: replace(f, kind=child[n].promised) for n, f in _fields_of_case(child).items()
            },
        ),
    )


def _fields_of_case(facts: Facts, *names: str) -> dict[str, Field]:
    return {
        fact.name: facts.input.get(fact.name) or Field(fact.name, replace(fact.kind, nullable=True))
        for fact in map(facts.__getitem__, names or facts)
        if fact.origin != "engine" or names
    }
