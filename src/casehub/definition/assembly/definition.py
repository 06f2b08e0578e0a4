"""From a file's sections to a Definition: compiles expressions and checks what names refer to.

Problems go to the file's report and assembly goes on, so that all are found in one pass. What it
returns may be used only if the report has not failed.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Literal, TypeVar

from casehub.definition.assembly.bindings import BindingReader, read_capability, writable_panels
from casehub.definition.assembly.memory import read_cbr, read_recall, read_remember
from casehub.definition.assembly.prerequisites import PrerequisiteReader
from casehub.definition.assembly.scope import Scope
from casehub.definition.assembly.subcases import read_groups
from casehub.definition.assembly.tasks import check_not_by
from casehub.definition.assembly.templates import read_template
from casehub.definition.forms import misspelt_keywords, schema_problems
from casehub.definition.identity import definition_hash
from casehub.definition.model import (
    BUILT_IN_PANELS,
    Completion,
    Definition,
    ExpectedSignal,
    Goal,
    GoalSet,
    Milestone,
)
from casehub.definition.paths import split_path
from casehub.definition.report import advice, listing
from casehub.definition.syntax.shapes import Code, Section
from casehub.errors import InvalidInput
from casehub.expr import Expression
from casehub.values import Json, show

T = TypeVar("T")

_FIELD_NAME = re.compile(r"[\w.-]{1,64}")
_MOST_FIELDS = 32


def assemble(top: Section, source: str, sites: dict[Expression, Code]) -> Definition:
    """`sites` is filled with where each context expression is written."""
    spec, episodic = top.part("spec"), top.part("episodic")
    panels = _panels(top["panels"])
    context = Scope((*BUILT_IN_PANELS, *panels), sites=sites)
    capabilities = _by_name(spec["capabilities"], lambda each: read_capability(each, context))
    reader = BindingReader(
        context,
        capabilities,
        _by_name(spec["capabilities"], lambda each: each),
        read_groups(spec["bindings"]),
    )
    bindings = _by_name(spec["bindings"], reader.read)
    for section in spec["bindings"]:
        check_not_by(section, bindings)
    signals = tuple(_signals(spec["signals"], context))
    waits = PrerequisiteReader(_by_name(spec["bindings"], lambda each: each), bindings, signals)
    goal_names = _by_name(spec["goals"], lambda each: each)
    completion = _completion(spec.part("completion"), context, goal_names)
    goals = _by_name(spec["goals"], lambda each: _goal(each, context, completion, waits))
    milestones = _by_name(spec["milestones"], lambda each: _milestone(each, context))
    return Definition(
        namespace=top["namespace"],
        name=top["name"],
        version=top["version"],
        title=top["title"],
        summary=top["summary"],
        file=top.place.report.file,
        source=source,
        hash=definition_hash(source, top.place.later.used),
        semantic=top["semanticData"] or {},
        panels=panels,
        subjects=tuple(map(context.compile, top["subjects"])),
        recall=episodic["memory"] and read_recall(episodic["memory"], context),
        remember=tuple(read_remember(each, context, bindings) for each in episodic["remember"]),
        capabilities=capabilities,
        bindings=waits.bindings(),
        goals=tuple(goals.values()),
        milestones=tuple(milestones.values()),
        completion=completion,
        signals=signals,
        cbr=spec["cbr"] and read_cbr(spec["cbr"], context, top["name"]),
        max_firings=spec.part("limits")["maxFirings"],
        warnings=(),
        strict=spec["strict"],
        input=_input(spec),
        label=read_template(top, "label", context),
        fields=_fields(top, context),
    )


def _by_name(sections: Iterable[Section], read: Callable[[Section], T]) -> dict[str, T]:
    values: dict[str, T] = {}
    lines: dict[str, int] = {}
    for section in sections:
        name, value = section["name"], read(section)
        if name in values:
            section.refuse("name", f"this is a duplicate of the one on line {lines[name]}.")
        elif name is not None:
            values[name], lines[name] = value, section.line
    return values


def _panels(sections: Iterable[Section]) -> tuple[str, ...]:
    panels = _by_name(sections, lambda each: each)
    for name in BUILT_IN_PANELS:
        if name in panels:
            built_in = listing(BUILT_IN_PANELS, "and")
            panels.pop(name).refuse("name", f"{built_in} are built in. Choose another name.")
    return tuple(panels)


def _fields(top: Section, context: Scope) -> dict[str, Expression]:
    written: dict[str, Code | None] = top["fields"] or {}
    if len(written) > _MOST_FIELDS:
        top.refuse("fields", f"there are {len(written)}, and {_MOST_FIELDS} are allowed.")
    for name in written:
        if not _FIELD_NAME.fullmatch(name):
            rule = 'A name has up to 64 letters, digits, "_", "-" or ".".'
            top.refuse("fields", f"{show(name)} cannot be written in a filter. {rule}")
    return {name: context.compile(code) for name, code in written.items() if code}


def _goal(
    section: Section, context: Scope, completion: Completion, waits: PrerequisiteReader
) -> Goal:
    condition = context.required(section, "condition")
    fails = completion.failure is not None and section["name"] in completion.failure.goals
    return Goal(
        name=section["name"],
        line=section.line,
        description=section["description"],
        kind=section["kind"] or ("failure" if fails else "success"),
        condition=condition,
        prerequisites=waits.read(section, condition.reads),
        wording=section["wording"],
    )


def _milestone(section: Section, context: Scope) -> Milestone:
    return Milestone(
        name=section["name"],
        line=section.line,
        description=section["description"],
        condition=context.required(section, "condition"),
        entry=context.optional(section, "entryCriteria"),
        sla=section["slaDuration"],
    )


def _completion(section: Section, context: Scope, goals: Collection[str]) -> Completion:
    return Completion(
        success=_goal_set(section.part("success"), goals),
        failure=_goal_set(section.part("failure"), goals),
        done_when=context.optional(section, "doneWhen"),
        settled=section["settled"],
    )


def _goal_set(section: Section, goals: Collection[str]) -> GoalSet | None:
    mode: Literal["allOf", "anyOf"] = "allOf" if "allOf" in section else "anyOf"
    names = section[mode]
    if mode == "allOf" and names == ():
        section.refuse(mode, "name at least one goal, or the case would end as it starts.")
    for name in (name for name in names or () if name not in goals):
        section.refuse(mode, f"{show(name)} is not under spec.goals. {advice(name, goals)}")
    return GoalSet(mode=mode, goals=names) if names else None


def _signals(sections: Iterable[Section], context: Scope) -> Iterator[ExpectedSignal]:
    for section in sections:
        when = context.optional(section, "when")
        if section["path"] is None:
            continue
        try:
            path = split_path(section["path"], context.panels or ())
        except InvalidInput as error:
            section.refuse("path", str(error))
            continue
        if path[0] not in writable_panels(context):
            section.refuse("path", f"signals go to working or a declared panel, not to {path[0]}.")
        yield ExpectedSignal(path=path, when=when, schema=_schema(section, "schema"))


def _input(spec: Section) -> Json:
    schema = _schema(spec, "input")
    types = (schema or {}).get("type", "object")
    if "object" not in (types if isinstance(types, list) else [types]):
        spec.refuse("input", "a start input is always an object. Write type: object.")
    return schema


def _schema(section: Section, key: str) -> Json:
    if section[key] is not None:
        problems = list(schema_problems(section[key]))
        for problem in problems:
            section.refuse(key, problem)
        for slip in () if problems else misspelt_keywords(section[key]):
            section.warn(key, slip, "unknown-key")
    return section[key]
