"""Warnings: what is allowed, but is very likely not what its author meant.

A start input may hold any key, and a worker may return any. Where that leaves room for a sound
reading, a rule stays quiet, since a warning that is often wrong is soon ignored.
"""

import re
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from casehub.definition.analysis.flow import (
    PROGRESS,
    Flow,
    binding_marks,
    exhaustion_status,
    overlap,
    spelled_writes,
)
from casehub.definition.analysis.misuses import MisuseFinder
from casehub.definition.analysis.nulls import comparisons_with_missing
from casehub.definition.analysis.schemas import SchemaView, overwritten_fields
from casehub.definition.analysis.typos import TypoFinder
from casehub.definition.model import Binding, Capability, Definition, HumanTask
from casehub.definition.report import Report, listing
from casehub.definition.syntax.shapes import Code
from casehub.expr import Expression, Path
from casehub.values import show, show_path

Sites: TypeAlias = Mapping[Expression, Code]
"""Every expression that sees the context, and where it is written."""
Findings: TypeAlias = Iterator[tuple[int, str]]

_GOALS = ("episodic", "goals")


def warn(definition: Definition, sites: Sites, report: Report) -> None:
    flow = Flow(definition)
    deciding = {each: sites[each] for each in sites if each not in definition.caption_expressions}
    findings = {
        "bare-key": _bare_keys(sites),
        "wrong-panel": _wrong_panels(definition, sites, flow),
        "near-miss": _near_misses(definition, sites, flow),
        "null-compare": _null_comparisons(definition, sites, flow),
        "refires": _refirings(definition),
        "unhandled-exhaustion": _unhandled_exhaustion(definition, deciding),
        "unused": _unused(definition, deciding),
        "overwritten-field": _overwritten_fields(definition),
    }
    for code, found in findings.items():
        for line, message in found:
            report.warn(line, message, code)
    misuses = MisuseFinder(definition, flow)
    for expression, site in sites.items():
        for code, message in misuses.findings(expression, site):
            report.warn(site.line, f"{site.place} {message}", code)


def _bare_keys(sites: Sites) -> Findings:
    named = [code.line for expression, code in sites.items() if expression.names_working]
    if not named:
        return
    first = min(named)
    for expression, code in sites.items():
        # An insertion, #{a.b}, is a notation of its own, not jq left behind by a migration.
        if expression.bare_keys and code.place.keys[-1] not in ("title", "label"):
            keys = sorted(expression.bare_keys)
            bare = listing((show_path([key]) for key in keys), "and")
            full = listing((show_path(["working", key]) for key in keys), "and")
            yield (
                code.line,
                (
                    f"{code.place} has a bare {bare}, read as {full}, while line {first} "
                    "spells out .working. Write them one way."
                ),
            )


def _wrong_panels(definition: Definition, sites: Sites, flow: Flow) -> Findings:
    given = {signal.path[:2] for signal in definition.signals}
    given |= {("working", name) for name in SchemaView(definition.input).fields}
    for expression, code in sites.items():
        for key in sorted(expression.bare_keys & definition.semantic.keys()):
            working, semantic = ("working", key), ("semantic", key)
            falls_back = any(overlap(path, semantic) for path in expression.reads)
            if not (falls_back or working in given or flow.writers(working)):
                yield (
                    code.line,
                    (
                        f"{code.place} reads {show_path([key])} from working, where nothing "
                        f"writes it. Did you mean {show_path(semantic)}?"
                    ),
                )


def _near_misses(definition: Definition, sites: Sites, flow: Flow) -> Findings:
    typos = TypoFinder(definition, flow)
    for expression, code in sites.items():
        for path in sorted({*expression.reads, *(each.path for each in expression.comparisons)}):
            if (slip := typos.slip_in(path)) is not None:
                written, meant = map(_as_written, slip)
                yield (
                    code.line,
                    (f"{code.place} reads {written}, which nothing writes. Did you mean {meant}?"),
                )


def _null_comparisons(definition: Definition, sites: Sites, flow: Flow) -> Findings:
    for expression, path, writer in comparisons_with_missing(definition, flow):
        code, shown = sites[expression], _as_written(path)
        yield (
            code.line,
            (
                f"{code.place} can hold before binding {show(writer)} has a result, since "
                f"{shown} is then null, which is less than any number and differs from any "
                f"text. Add `{shown} != null and`."
            ),
        )


def _refirings(definition: Definition) -> Findings:
    for binding in definition.bindings.values():
        on_every_write = binding.schedule is None and binding.listen_panel in (None, "working")
        repeats = on_every_write and not (binding.once or binding.prerequisites)
        if repeats and binding.input.is_whole and not _disarms(binding):
            yield (
                binding.line,
                (
                    f"binding {show(binding.name)} takes all of working as its input, and its own "
                    "result does not turn its guard false, so every other write runs it again. "
                    "Guard on its result being null, or project the input that it needs."
                ),
            )


def _disarms(binding: Binding) -> bool:
    """Whether its guard reads anything that its own run can change."""
    changed = [*spelled_writes(binding), *PROGRESS]
    if binding.output.written is None:
        changed.append((binding.output_panel,))
    if binding.gate is not None:
        changed += binding_marks(binding, "actionGateApproved")
    return any(overlap(read, path) for read in binding.guard_reads for path in changed)


def _unhandled_exhaustion(definition: Definition, sites: Sites) -> Findings:
    # `.risk == null` depends on .risk.status too, but does nothing about it.
    readers = [each for each in sites if re.search(r"\bstatus\b|REROUTES_EXHAUSTED", each.source)]
    for binding in definition.bindings.values():
        if (status := exhaustion_status(binding)) is None:
            continue
        watched = status[:2] if binding.for_each else status
        if not any(overlap(path, watched) for each in readers for path in each.reads):
            yield (
                binding.line,
                (
                    f"binding {show(binding.name)} says REROUTE, so with nobody left to try it "
                    f'sets {_as_written(status)} to "REROUTES_EXHAUSTED", which nothing reads. '
                    "Add a binding or a goal for that, or leave REROUTE out to fault the case."
                ),
            )


def _unused(definition: Definition, sites: Sites) -> Findings:
    actions = (work for each in definition.bindings.values() for work in (each.action, each.undo))
    bound = {action.name for action in actions if isinstance(action, Capability)}
    for name, capability in definition.capabilities.items():
        if name not in bound:
            yield capability.line, f"capability {show(name)} is named by no binding."
    ends = (definition.completion.success, definition.completion.failure)
    ending = {name for end in ends if end for name in end.goals}
    readers = [each.source for each in sites if any(overlap(path, _GOALS) for path in each.reads)]
    for goal in definition.goals:
        if goal.name not in ending and not any(goal.name in source for source in readers):
            yield (
                goal.line,
                (f"goal {show(goal.name)} is not named under spec.completion, so it ends nothing."),
            )


def _overwritten_fields(definition: Definition) -> Findings:
    for binding in definition.bindings.values():
        if isinstance(task := binding.action, HumanTask):
            for name in overwritten_fields(task.form, task.outcomes):
                yield (
                    binding.line,
                    (
                        f"the form of binding {show(binding.name)} has a field {show(name)}, and "
                        f"every answer's own {name} is written over it. Rename the field."
                    ),
                )


def _as_written(path: Path) -> str:
    return show_path(path[1:] if path[0] == "working" else path)
