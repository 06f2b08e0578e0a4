"""Spares deciding a case again where a change cannot have touched it.

Many changes move only a threshold. If two definitions differ only in conditions that read the same
paths, and each such pair agrees on every context that a case went through, the rules were given
the same answers throughout, and so decide the same. Any doubt sends a case the whole way.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, NamedTuple

from casehub.case.model.facts import CaseMigrated, Entry
from casehub.case.model.fold import apply
from casehub.case.model.state import State
from casehub.definition import Binding, Capability, Definition
from casehub.definition.model import Completion, Gate, Goal, Milestone
from casehub.expr import Expression, PathSet
from casehub.replay.semantic_changes import changed_paths, unread_paths
from casehub.storage.tables.whole_logs import WholeLog

_CONDITIONS = {
    (Binding, "guard"),
    (Completion, "done_when"),
    (Gate, "when"),
    (Goal, "condition"),
    (Milestone, "condition"),
    (Milestone, "entry"),
}
_PASSED_OVER = {
    *((Definition, name) for name in ("file", "hash", "source", "title", "summary", "version")),
    *((Definition, name) for name in ("semantic", "warnings")),
    *((kind, "line") for kind in (Binding, Capability, Goal, Milestone)),
    *((kind, "description") for kind in (Capability, Goal, Milestone)),
    *((kind, "wording") for kind in (Binding, Goal)),
}
"""No rule reads these, but for `semantic`, which counts through the expressions that read it."""


class _Pair(NamedTuple):
    old: Expression
    new: Expression


class _Differs(Exception):
    """In more than conditions."""


class Sieve:
    """For the cases of one definition."""

    def __init__(self, old: Definition, new: Definition) -> None:
        self._semantic = dict(new.semantic)
        self._moved = PathSet(changed_paths(old, new))
        self._pairs: list[_Pair] = []
        try:
            self._compare(old, new, is_condition=False)
        except _Differs:
            self.is_of_use = False
        else:
            self.is_of_use = not unread_paths(old, new)

    def untouched(self, log: WholeLog) -> tuple[State, list[Entry]] | None:
        """The case's state and events, if it would have run just as it did."""
        state, entries = log.blank.copy(), [entry for commit in log.commits for entry in commit]
        try:
            for entry in entries:
                paths = apply(state, entry)
                if state.pins or state.awaits_erasure or type(entry.fact) is CaseMigrated:
                    return None
                if paths and self._pairs and not self._agree(state, PathSet(paths)):
                    return None
        except Exception:  # A condition fails, or the log is damaged. The whole way tells which.
            return None
        return state, entries

    def _agree(self, state: State, changed: PathSet) -> bool:
        then = state.panels
        now = {**then, "semantic": {**self._semantic, **state.overlay}}
        for old, new in self._pairs:
            if changed.overlaps(old.reads) and old.holds(then) != new.holds(now):
                return False
        return True

    def _compare(self, old: object, new: object, *, is_condition: bool) -> None:
        if type(old) is not type(new):
            raise _Differs
        if isinstance(old, Expression) and isinstance(new, Expression):
            self._compare_expressions(old, new, is_condition=is_condition)
        elif is_dataclass(old):
            self._compare_records(old, new)
        elif isinstance(old, Mapping) and isinstance(new, Mapping):
            self._compare(tuple(old.items()), tuple(new.items()), is_condition=False)
        elif isinstance(old, tuple | list) and isinstance(new, tuple | list):
            if len(old) != len(new):
                raise _Differs
            for one, other in zip(old, new, strict=True):
                self._compare(one, other, is_condition=is_condition)
        elif old != new:
            raise _Differs

    def _compare_records(self, old: Any, new: Any) -> None:
        known = len(self._pairs)
        for name in (each.name for each in fields(old)):
            if (type(old), name) not in _PASSED_OVER:
                is_condition = (type(old), name) in _CONDITIONS
                self._compare(getattr(old, name), getattr(new, name), is_condition=is_condition)
        # Its conditions are also read on contexts, or with variables, that no event shows.
        is_intricate = isinstance(old, Binding) and (old.context_write or old.for_each)
        if is_intricate and len(self._pairs) > known:
            raise _Differs

    def _compare_expressions(self, old: Expression, new: Expression, *, is_condition: bool) -> None:
        reads_context = old.panels is not None
        if old.source == new.source and not (reads_context and old.reads.overlaps(self._moved)):
            return
        if not (is_condition and set(old.reads) == set(new.reads) != set()):
            raise _Differs
        self._pairs.append(_Pair(old, new))
