"""How far each binding that has prerequisites has come. It follows from the state, and is not kept.

A binding is *settled* once it is done or skipped, and so is everything that it waits for. A result
that stands while something before it is being done again is not settled, so nothing is built on it.
"""

from collections.abc import Iterable
from enum import Enum
from typing import TypeAlias

from casehub.case.model.panels import ABSENT, lookup
from casehub.case.model.reader import Reader
from casehub.case.model.state import LIVE, Item, Phase, State
from casehub.definition import Binding, Definition
from casehub.definition.model import Prerequisites
from casehub.errors import CasehubError
from casehub.expr import Expression, Path, PathSet


class Stage(Enum):
    BLOCKED = "blocked"
    """Something that it waits for is not settled."""
    DUE = "due"
    """Its work is out, or about to be."""
    DONE = "done"
    SKIPPED = "skipped"


BLOCKED, DUE, DONE, SKIPPED = Stage

Items: TypeAlias = dict[str, Item]
_NO_ITEMS: Items = {}


class Stages:
    def __init__(self, definition: Definition, state: State, reader: Reader) -> None:
        self._state = state
        self._reader = reader
        self.of: dict[str, Stage] = {}
        self.ready: set[str] = set()
        """The bindings whose prerequisites are met."""
        self.unsettled: set[str] = set()
        self._skipped: set[str] = set()
        for binding, prerequisites in definition.dependents:
            stage = self.of[binding.name] = self._stage(binding, prerequisites)
            if stage is BLOCKED or stage is DUE:
                self.unsettled.add(binding.name)
            elif stage is SKIPPED:
                self._skipped.add(binding.name)

    def are_met(self, prerequisites: Prerequisites) -> bool:
        return (
            self.unsettled.isdisjoint(prerequisites.bindings)
            and self._skipped.isdisjoint(prerequisites.needs)
            and not (prerequisites.signals and self.missing_signals(prerequisites))
        )

    def skipped_needs(self, prerequisites: Prerequisites) -> list[str]:
        return [name for name in prerequisites.needs if name in self._skipped]

    def missing_signals(self, prerequisites: Prerequisites) -> list[Path]:
        panels = self._state.panels
        return [path for path in prerequisites.signals if lookup(panels, path) in (ABSENT, None)]

    def _stage(self, binding: Binding, prerequisites: Prerequisites) -> Stage:
        items = self._state.items.get(binding.name, _NO_ITEMS)
        if self.are_met(prerequisites):
            self.ready.add(binding.name)
            return self._progress(binding, items)
        if not self._skipped.isdisjoint(prerequisites.needs):
            return _outcome(binding, items) or SKIPPED
        if binding.guard and self._is_decided(binding, prerequisites):
            return BLOCKED if self._holds(binding) or _outcome(binding, items) else SKIPPED
        return BLOCKED

    def _is_decided(self, binding: Binding, prerequisites: Prerequisites) -> bool:
        """Whether all that its guard reads is settled."""
        missing = PathSet(self.missing_signals(prerequisites))
        is_settled = self.unsettled.isdisjoint(prerequisites.deciding)
        return is_settled and not binding.guard_reads.overlaps(missing)

    def _progress(self, binding: Binding, items: Items) -> Stage:
        if binding.for_each and self._has_no_key_left(binding, binding.for_each, items):
            return DONE if self._holds(binding) else _outcome(binding, items) or SKIPPED
        outcome = _outcome(binding, items) if items else None
        if outcome is DUE or (outcome and not binding.for_each):
            return outcome
        return DUE if self._holds(binding) else outcome or SKIPPED

    def _holds(self, binding: Binding) -> bool:
        try:
            return not binding.guard or self._reader.guard_holds(binding, self._state.panels)
        except CasehubError:
            return True  # Considering the binding reports it.

    def _has_no_key_left(self, binding: Binding, for_each: Expression, items: Items) -> bool:
        """Without going through a long list for every result, of its own or of later work."""
        try:
            keys = self._reader.elements(binding, self._state.panels)
        except CasehubError:
            return False  # Likewise.
        finished = self._reader.finished.get(for_each)
        if finished and finished[0] is keys and finished[1] is items:
            return True
        if items and _outcome(binding, items) is DUE:
            return False
        if not all(key in items and has_ended(binding, items[key]) for key in keys):
            return False
        # Items that the state owns may still change in place.
        if ("items", binding.name) not in self._state.owned:
            self._reader.finished[for_each] = keys, items
        return True


def has_ended(binding: Binding, item: Item) -> bool:
    """Whether an item that is not live has had its turn, and has not been taken back since."""
    if binding.once and item.called:
        return True
    return item.stands and (item.has_result or item.phase is Phase.REJECTED)


def has_result(items: Iterable[Item]) -> bool:
    return any(item.stands and item.has_result for item in items)


def _outcome(binding: Binding, items: Items) -> Stage | None:
    """What its items alone say, if it has any that count."""
    outcome = None
    for item in reversed(items.values()):
        # A scheduled binding stays done while it renews its result.
        if item.phase in LIVE and not (binding.schedule and item.has_result):
            return DUE
        if item.stands and item.has_result:
            outcome = DONE
        elif outcome is None and has_ended(binding, item):
            outcome = SKIPPED
    return outcome
