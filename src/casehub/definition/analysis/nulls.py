"""Finds conditions that can hold merely because a result is still missing.

In jq, null is less than any number and differs from any text. The condition is tried on a case in
which nothing has happened. A comparison is at fault if no failing clause waits for the result, and
one fails as soon as the result has a value.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from casehub.definition.analysis.flow import PROGRESS, Flow, leaves, overlap
from casehub.definition.model import BUILT_IN_PANELS, Binding, Definition, Prerequisites
from casehub.expr import Clause, Comparison, Expression, Path
from casehub.values import Json

_ABOVE_ANY_NUMBER = "text"


def comparisons_with_missing(
    definition: Definition, flow: Flow
) -> Iterator[tuple[Expression, Path, str]]:
    """Each expression at fault, the path that it compares, and the binding that writes that."""
    for parts, guarded, awaited in _conditions(definition):
        condition = _Condition(definition, flow, parts, guarded)
        for part in parts:
            for comparison in filter(_is_risky, part.comparisons):
                writer = condition.outrun_writer(comparison)
                if writer is not None and writer not in awaited:
                    yield part, comparison.path, writer


def _conditions(
    definition: Definition,
) -> Iterator[tuple[Sequence[Expression], Binding | None, Sequence[str]]]:
    """Each with the binding that it guards, and those that are settled before it is read."""
    for binding in definition.bindings.values():
        # A reminder is meant to go out while the answer is missing.
        if binding.after is None and binding.schedule is None:
            yield binding.guard, binding, _awaited(binding.prerequisites)
    settled = [binding.name for binding, _ in definition.dependents]
    at_the_end = settled if definition.completion.settled else []
    for goal in definition.goals:
        if goal.kind == "success":
            yield [goal.condition], None, [*_awaited(goal.prerequisites), *at_the_end]
    if definition.completion.done_when is not None:
        yield [definition.completion.done_when], None, at_the_end


def _awaited(prerequisites: Prerequisites | None) -> Sequence[str]:
    return prerequisites.bindings if prerequisites else ()


def _is_risky(comparison: Comparison) -> bool:
    """`!= null`, `!= true` and `.seen.sha != .pr.sha` are ways to say "not yet"."""
    if not comparison.other_is_constant:
        return comparison.operator not in ("==", "!=")
    return comparison.constant is not None and comparison.constant is not True


@dataclass(frozen=True)
class _Condition:
    definition: Definition
    flow: Flow
    parts: Sequence[Expression]
    guarded: Binding | None

    def outrun_writer(self, comparison: Comparison) -> str | None:
        """The binding whose result the comparison does not wait for, if there is one."""
        path = comparison.path
        writers = self.flow.writers(path)
        if not writers or self._minds_null(path) or self._has_another_source(path, writers):
            return None
        later = {name for writer in writers for name in self.flow.downstream(writer)}
        if self.guarded and not self.flow.downstream(self.guarded.name).isdisjoint(writers):
            # In a loop, the first turn has to start without the result.
            return None
        start = self._start(later)
        if any(self._waits_for(later, clause) for clause in self._failing(start)):
            return None
        for value in (comparison.constant, _ABOVE_ANY_NUMBER):
            failing = self._failing(_with(start, path, value))
            if any(overlap(seen, path) for clause in failing for seen in clause.seen):
                return writers[0]
        return None

    def _comparisons(self) -> Iterator[Comparison]:
        return (each for part in self.parts for each in part.comparisons)

    def _minds_null(self, path: Path) -> bool:
        return any(
            each.other_is_constant and each.constant is None and overlap(each.path, path)
            for each in self._comparisons()
        )

    def _has_another_source(self, path: Path, writers: list[str]) -> bool:
        """A `contextWrite` is no result, and what a binding updates was there before it."""
        for binding in (self.definition.bindings[name] for name in writers):
            given = [*leaves(binding.context_write, ("working",)), *binding.input_reads]
            if any(len(other) > 1 and overlap(other, path) for other in given):
                return True
        return False

    def _start(self, later: set[str]) -> Json:
        context: Json = {panel: {} for panel in (*BUILT_IN_PANELS, *self.definition.panels)}
        context["semantic"] = dict(self.definition.semantic)
        # `.amount > .limit.most` goes wrong only once there is an amount.
        for each in self._comparisons():
            is_amount = _is_risky(each) and not each.other_is_constant and len(each.path) > 1
            if is_amount and later.isdisjoint(self.flow.writers(each.path)):
                context = _with(context, each.path, 1)
        return context

    def _failing(self, context: Json) -> list[Clause]:
        return [clause for part in self.parts for clause in part.failing(context)]

    def _waits_for(self, later: set[str], clause: Clause) -> bool:
        return any(
            not later.isdisjoint(self.flow.possible_writers(path))
            or any(overlap(path, progress) for progress in PROGRESS)
            or (path[:1] == ("system",) and not later.isdisjoint(path[2:3]))
            for path in clause.seen
        )


def _with(data: Json, path: Path, value: Json) -> Json:
    if not path:
        return value
    members = data if isinstance(data, dict) else {}
    return {**members, path[0]: _with(members.get(path[0]), path[1:], value)}
