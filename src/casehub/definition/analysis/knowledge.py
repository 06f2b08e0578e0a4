"""What is known of the values in a context, from answers' outcomes and forms, and from schemas."""

from collections.abc import Iterator
from dataclasses import dataclass

from casehub.definition.analysis.answers import Pattern, layout_for_any_key, pattern_of
from casehub.definition.analysis.flow import Flow, exhaustion_status, leaves
from casehub.definition.analysis.schemas import SchemaView
from casehub.definition.forms import form_for
from casehub.definition.model import Binding, Definition, HumanTask
from casehub.expr import Trail
from casehub.values import Json

_ANYTHING = SchemaView({})
_GATE_ANSWER = SchemaView(
    {"properties": {"by": {}, "at": {}, "data": {}}, "additionalProperties": False}
)


@dataclass(frozen=True)
class Known:
    """About one place. Each view is what one of its writers may put there."""

    views: list[SchemaView]
    written: set[str | None]
    """Keys under it that have writers of their own. None stands for any."""

    @property
    def fields(self) -> list[str]:
        return list({name: None for view in self.views for name in view.fields})

    def has(self, key: str) -> bool:
        return key in self.fields or not self.written.isdisjoint((key, None))

    @property
    def is_closed(self) -> bool:
        return bool(self.views) and all(view.is_closed for view in self.views)

    @property
    def values(self) -> list[Json] | None:
        listed = [view.values for view in self.views]
        if not listed or None in listed:
            return None
        return [value for values in listed for value in values or ()]


class Knowledge:
    def __init__(self, definition: Definition) -> None:
        self._sources: dict[Pattern, list[tuple[Pattern, SchemaView]]] = {}
        for pattern, view in _sources(definition):
            self._sources.setdefault(pattern[:2], []).append((pattern, view))

    def at(self, trail: Trail) -> Known:
        """`trail` has a panel and at least one key."""
        known = Known([], set())
        for pattern, view in self._sources.get(trail[:2], ()):
            if any(a != b and None not in (a, b) for a, b in zip(pattern, trail, strict=False)):
                continue
            if len(pattern) > len(trail):
                known.written.add(pattern[len(trail)])
            elif inner := _descend(view, trail[len(pattern) :]):
                known.views.append(inner)
        return known


def _descend(view: SchemaView, keys: Trail) -> SchemaView | None:
    """None where this writer never puts anything."""
    for key in keys:
        if key is None:
            view = view.element()
        elif key in view.fields:
            view = view.field(key)
        elif view.is_closed:
            return None
        else:
            view = view.element()
    return view


def _sources(definition: Definition) -> Iterator[tuple[Pattern, SchemaView]]:
    given, flow = SchemaView(definition.input), Flow(definition)
    yield from ((("working", name), given.field(name)) for name in given.fields)
    for signal in definition.signals:
        writers = [definition.bindings[name].action for name in flow.writers(signal.path)]
        if signal.schema is not None:
            yield signal.path, SchemaView(signal.schema)
        elif not any(isinstance(action, HumanTask) for action in writers):
            yield signal.path, _ANYTHING
    for binding in definition.bindings.values():
        yield from _written_by(binding)


def _written_by(binding: Binding) -> Iterator[tuple[Pattern, SchemaView]]:
    action = binding.action
    described = list(_answer(binding, action)) if isinstance(action, HumanTask) else []
    yield from described
    for keys in binding.output.written or ():
        path = (binding.output_panel, *keys)
        if not any(pattern[: len(path)] == path for pattern, _ in described):
            yield path, _ANYTHING
    for path in leaves(binding.context_write, ("working",)):
        value: Json = binding.context_write
        for key in path[1:]:
            value = value[key]
        yield path, SchemaView({"const": value})
    if status := exhaustion_status(binding):
        yield status, _ANYTHING
    for mark in ("actionGateApproved", "actionGateRejected") if binding.gate else ():
        yield ("system", mark, binding.name), _GATE_ANSWER
        yield ("system", f"{mark}ByKey", binding.name, None), _GATE_ANSWER


def _answer(binding: Binding, task: HumanTask) -> Iterator[tuple[Pattern, SchemaView]]:
    layout, outcomes = layout_for_any_key(binding), task.outcomes
    for whole in map(pattern_of, layout.wholes):
        for outcome in outcomes or [None]:
            yield whole, SchemaView(_answer_schema(form_for(task.form, outcome), outcome))
    for path in layout.verdicts[outcomes[0]] if outcomes else ():
        if all(writes.get(path) == outcome for outcome, writes in layout.verdicts.items()):
            yield pattern_of(path), SchemaView({"enum": list(outcomes)})


def _answer_schema(form: Json, outcome: str | None) -> Json:
    """The form's data, and what the engine adds to it."""
    data = form if isinstance(form, dict) else {}
    added = {"outcome": {} if outcome is None else {"const": outcome}, "completedBy": {}}
    closed = {"additionalProperties": False} if SchemaView(data).is_closed else {}
    return {**data, **closed, "properties": {**data.get("properties", {}), **added}}
