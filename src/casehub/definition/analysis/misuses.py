"""Finds expressions at odds with what is known of the values that they use."""

from collections.abc import Iterator
from itertools import takewhile

from casehub.definition.analysis.flow import Flow, overlap
from casehub.definition.analysis.knowledge import Knowledge
from casehub.definition.analysis.ownership import Ownership
from casehub.definition.analysis.schemas import SchemaView
from casehub.definition.analysis.typos import alike
from casehub.definition.model import Binding, Definition
from casehub.definition.report import advice
from casehub.definition.syntax.shapes import Code
from casehub.expr import NULL, Expression, Path, Trail, Use
from casehub.values import same, show, show_path

Finding = tuple[str, str]
"""A warning's code, and what to say after the expression's place."""


class MisuseFinder:
    def __init__(self, definition: Definition, flow: Flow) -> None:
        self._definition = definition
        self._flow = flow
        self._knowledge = Knowledge(definition)
        self._owned = Ownership(definition)
        self._bindings = list(definition.bindings.values())
        self._takes_input = {binding.input: binding for binding in self._bindings}
        self._subjects = {*definition.subjects, *(rule.entity for rule in definition.remember)}
        if definition.recall:
            self._subjects.add(definition.recall.entity)

    def findings(self, expression: Expression, code: Code) -> Iterator[Finding]:
        for use in expression.uses():
            if use.kind == "read":
                yield from self._unknown_field(use.trail)
            elif use.kind == "compared":
                yield from self._unknown_value(use)
            elif use.kind == "needed":
                yield from self._null_input(use, expression, code)
            elif expression in self._subjects:
                yield from self._null_subject(use)

    def _unknown_field(self, trail: Trail) -> Iterator[Finding]:
        key = trail[-1]
        if key is None or len(trail) < 3:
            return
        known = self._knowledge.at(trail[:-1])
        if known.has(key):
            return
        reads = f"reads {_shown(trail)}, which nothing writes."
        if meant := next((field for field in known.fields if _confusable(key, field)), None):
            yield "near-miss", f"{reads} Did you mean {_shown((*trail[:-1], meant))}?"
        elif known.is_closed:
            yield "unknown-field", f"{reads} {advice(key, known.fields)}"

    def _unknown_value(self, use: Use) -> Iterator[Finding]:
        values = self._knowledge.at(use.trail).values if len(use.trail) > 1 else None
        if values and not any(same(use.constant, value) for value in values):
            texts = list({value: None for value in values if type(value) is str})
            hint = advice(str(use.constant), texts) if texts else f"It is one of {show(values)}."
            compared = f"compares {_shown(use.trail)} with {show(use.constant)}"
            yield "unknown-value", f"{compared}, which it never is. {hint}"

    def _null_input(self, use: Use, expression: Expression, code: Code) -> Iterator[Finding]:
        if use.trail == NULL:
            yield "null-input", "gives null to something that fails on it."
            return
        owner = self._binding_at(expression, code)
        earlier = self._preconditions(expression, code, owner)
        if earlier is not None and (why := self._why_missing(use, earlier, owner)):
            shown = _shown(use.trail)
            yield (
                "null-input",
                f"fails, and faults the case, while {shown} is null: {why}. Test `{shown} != null` "
                "first, or give it a default with `//`.",
            )

    def _null_subject(self, use: Use) -> Iterator[Finding]:
        if use.trail == NULL:
            yield "null-subject", "joins text to null, so every case names the same entity."
        elif why := self._why_missing(use, [], None):
            shown = _shown(use.trail)
            yield (
                "null-subject",
                f"names the same entity in every case while {shown} is null: {why}. Erasing that "
                f"entity would erase them all. Begin with `select({shown} != null) |`.",
            )

    def _binding_at(self, expression: Expression, code: Code) -> Binding | None:
        match code.place.path:
            case ("spec", "bindings", int(position), *_):
                return self._bindings[position]
        return self._takes_input.get(expression)

    def _preconditions(
        self, expression: Expression, code: Code, owner: Binding | None
    ) -> list[Path] | None:
        """What has been tested before the expression runs. None if it may run only much later."""
        if owner:
            earlier = takewhile(lambda part: part is not expression, owner.guard)
            return [path for part in earlier for path in part.reads]
        match code.place.path:
            case ("spec", "milestones", int(position), "condition"):
                entry = self._definition.milestones[position].entry
                return list(entry.reads) if entry else []
            case ("episodic", "remember", *_) | ("spec", "cbr" | "capabilities", *_):
                return None
        return []

    def _why_missing(self, use: Use, earlier: list[Path], owner: Binding | None) -> str | None:
        """Why the value may not be there yet, if no test on the way shows that it is."""
        if None in use.trail or (gap := self._gap(_literal(use.trail))) is None:
            return None
        missing, why = gap
        tested = [*earlier, *map(_literal, use.tested)]
        if any(path[: len(missing)] == missing for path in tested):
            return None
        if not self._owned.is_input(missing) and any(overlap(missing, path) for path in earlier):
            return None
        return None if self._follows_from(missing, tested, owner) else why

    def _gap(self, path: Path) -> tuple[Path, str] | None:
        """The part of `path` that a case may start without, and why."""
        if len(path) < 2:
            return None
        view, optional = SchemaView(self._definition.input), None
        for depth, key in enumerate(path[1:] if path[0] == "working" else (), 2):
            optional = path[:depth] if view.may_lack(key) else optional
            view = view.field(key)
        if optional:
            return optional, "spec.input does not require a value for it"
        if self._owned.is_input(path):
            return None
        for place, name in self._owned.results.items():
            reads = self._definition.bindings[name].input_reads
            updates = any(len(read) > 1 and overlap(read, place) for read in reads)
            surrounds = len(path) < len(place) and not self._starts_without(path)
            if overlap(place, path) and not (updates or surrounds):
                return min(place, path, key=len), f"binding {show(name)} has yet to write it"
        if self._definition.input is None:
            return None  # A start input may bring anything else.
        for signal in self._definition.signals:
            if path[: len(signal.path)] == signal.path:
                return signal.path, "it comes with a signal"
        if path[0] == "working" and not self._owned.is_input(path[:2]):
            return path[:2], "spec.input does not name it"
        return None

    def _starts_without(self, path: Path) -> bool:
        """Whether a start input is unlikely to bring it."""
        fans_out = any(self._definition.bindings[n].for_each for n in self._flow.writers(path))
        return fans_out or self._definition.input is not None

    def _follows_from(self, missing: Path, tested: list[Path], owner: Binding | None) -> bool:
        """Whether something tested is written only after the missing value is there."""
        waiting = [
            binding.name
            for binding in self._bindings
            if binding is not owner and any(overlap(read, missing) for read in binding.guard_reads)
        ]
        starts = (*self._flow.writers(missing), *waiting)
        later = {name for start in starts for name in self._flow.downstream(start)}
        later.discard(owner.name if owner else "")
        return any(
            path[0] in ("episodic", "system")
            or not later.isdisjoint(self._flow.possible_writers(path))
            for path in tested
            if len(path) > 1
        )


def _confusable(one: str, other: str) -> bool:
    plain = [key.casefold().replace("_", "").replace("-", "") for key in (one, other)]
    return plain[0] == plain[1] or alike(one, other)


def _literal(trail: Trail) -> Path:
    return tuple(key for key in takewhile(lambda key: key is not None, trail) if key is not None)


def _shown(trail: Trail) -> str:
    keys = trail[1:] if trail[0] == "working" else trail
    steps = ("[]" if key is None else show_path([key]) for key in keys)
    return "".join(
        step.removeprefix(".") if at and step[1] == "[" else step for at, step in enumerate(steps)
    )
