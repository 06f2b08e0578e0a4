"""Reads what is asked of people: tasks and gates."""

from collections.abc import Mapping
from contextlib import suppress

from casehub.definition.assembly.scope import Scope
from casehub.definition.assembly.templates import read_template
from casehub.definition.forms import form_problems, misspelt_keywords, schemas_of
from casehub.definition.model import Binding, Gate, HumanTask, SubCase, is_priority
from casehub.definition.report import advice
from casehub.definition.syntax.shapes import Section
from casehub.errors import CasehubError
from casehub.expr import Expression
from casehub.values import show

GATE_OUTCOMES = ("APPROVED", "REJECTED")


def read_task(section: Section, binding: str, scope: Scope) -> HumanTask:
    return _task(section, binding, scope, tuple(dict.fromkeys(section["outcomes"])))


def read_gate(section: Section, binding: str, scope: Scope) -> Gate:
    if not set(section["outcomes"]) <= set(GATE_OUTCOMES):
        section.refuse("outcomes", "a gate's outcomes are always APPROVED and REJECTED.")
    return Gate(
        task=_task(section, binding, scope, GATE_OUTCOMES),
        when=scope.optional(section, "when"),
        input=scope.optional(section, "inputMapping"),
    )


def check_not_by(section: Section, bindings: Mapping[str, Binding]) -> None:
    """`section` is a binding's. Its `notBy` may name one that comes later in the file."""
    for task in (section.part("humanTask"), section.part("gate")):
        for name in task["notBy"]:
            if name not in bindings:
                task.refuse("notBy", f"{show(name)} is not a binding. {advice(name, bindings)}")
            elif isinstance(bindings[name].action, SubCase):
                task.refuse(
                    "notBy",
                    f"{show(name)} is a sub-case, whose answers are in a log of its own. "
                    "Have it return who answered, and use excludeUsers.",
                )


def _check_form(section: Section, outcomes: tuple[str, ...]) -> None:
    form, is_stored = section["form"], section.place.report.is_stored
    problems = list(form_problems(form, outcomes, is_stored=is_stored))
    for problem in problems:
        section.refuse("form", problem)
    for schema in () if problems or is_stored else schemas_of(form):
        for slip in misspelt_keywords(schema):
            section.warn("form", slip, "unknown-key")


def _task(section: Section, binding: str, scope: Scope, outcomes: tuple[str, ...]) -> HumanTask:
    if section["form"] is not None:
        _check_form(section, outcomes)
    return HumanTask(
        title=read_template(section, "title", scope) or (binding,),
        candidate_groups=section["candidateGroups"],
        candidate_users=section["candidateUsers"],
        escalate_to=section["escalateTo"],
        exclude_users=scope.optional(section, "excludeUsers"),
        outcomes=outcomes,
        form=section["form"],
        expires_in=scope.optional(section, "expiresInExpression") or section["expiresIn"],
        scope=scope.optional(section, "scopeExpression") or section["scope"],
        types=section["types"],
        not_by=tuple(dict.fromkeys(section["notBy"])),
        candidate_users_expression=scope.optional(section, "candidateUsersExpression"),
        priority=_priority(section, scope),
    )


def _priority(section: Section, scope: Scope) -> float | Expression:
    """What reads nothing of the case is worked out now, so that a bad one faults no case."""
    expression = scope.optional(section, "priority")
    if expression is None or expression.reads or "$" in expression.source:
        return expression or 0
    with suppress(CasehubError):
        if is_priority(value := expression.value({})):
            return float(value)
    section.refuse("priority", f"{show(section['priority'].text)} is not a number, and gives none.")
    return 0
