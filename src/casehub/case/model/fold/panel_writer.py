"""The writes of one event to a case's panels."""

from collections.abc import Callable, Collection, Iterable, Mapping

from casehub.case.model import ledger
from casehub.case.model.instants import iso
from casehub.case.model.ledger import Owner
from casehub.case.model.panels import ABSENT, Panels, differences, lookup, put, writes_of
from casehub.case.model.state import State
from casehub.expr import Path
from casehub.values import Json, identical, same


class PanelWriter:
    """Writes to a state, and remembers which paths really changed."""

    __slots__ = ("_state", "binding", "changed")

    def __init__(self, state: State, binding: str) -> None:
        self._state = state
        self.binding = binding
        self.changed: list[Path] = []

    def set(self, path: Path, value: Json) -> None:
        state = self._state
        present = lookup(state.panels, path)
        if not identical(present, value):
            # `900.0` replaces `900`, so that a value reads as it was sent, and yet is no change.
            state.panels = put(state.panels, path, value)
            if present != value or not same(present, value):
                self.changed.append(path)

    def write(self, owner: Owner | None, path: Path, value: Json) -> None:
        ledger.record(self._state.own_ledger(path[:2]), self._state.panels, owner, path, value)
        self.set(path, value)

    def merge(self, owner: Owner, panel: str, values: Mapping[str, Json], *, deep: bool) -> None:
        for path, value in writes_of(self._state.panels, panel, values, deep=deep):
            self.write(owner, path, value)

    def write_context(self, owner: Owner, values: Mapping[str, Json]) -> None:
        state = self._state
        for path, value in writes_of(state.panels, "working", values, deep=True):
            self.write(owner, path, value)
            if path not in (paths := state.provisional.get(owner.binding, ())):
                state.provisional = {**state.provisional, owner.binding: (*paths, path)}

    def take_back_context_write(self, owner: Owner) -> None:
        """The items of a fan-out all write the same, so taking back one seldom changes a value."""
        state = self._state
        paths = state.provisional.get(owner.binding, ())
        written = [path for path in paths if (owner, path) in state.ledger.get(path[:2], ())]
        if not all(ledger.is_repeated(state.ledger[path[:2]], owner, path) for path in written):
            self.take_back(owner.__eq__)
            return
        for path in written:
            del state.own_ledger(path[:2])[path[:2]][owner, path]

    def take_back(self, goes: Callable[[Owner], bool]) -> None:
        state = self._state
        before = state.panels
        remaining = ledger.less(state.ledger, goes)
        state.own_ledger().update(remaining)
        state.panels = ledger.replayed(before, remaining)
        self.changed += self._differences(before, remaining)

    def changed_since(self, before: Panels, roots: Iterable[Path]) -> None:
        """Count as changed only what differs from `before`, whatever was written in between."""
        self.changed = self._differences(before, roots)

    def _differences(self, before: Panels, roots: Iterable[Path]) -> list[Path]:
        now = self._state.panels
        return [
            path
            for root in roots
            for path in differences(lookup(before, root), lookup(now, root), root)
        ]

    def mark(self, kind: str, name: str, value: Json) -> None:
        """Set or clear an entry of the system panel. A kind with no entries is absent."""
        self.set(("system", kind, name), value)
        if self._state.panels["system"].get(kind) == {}:
            self.set(("system", kind), ABSENT)

    def mark_item(self, kind: str, key: str | None, value: Json) -> None:
        """Set the binding's entry, and the one that a key of a fan-out has to itself."""
        self.mark(kind, self.binding, value)
        if key is not None:
            self.set(("system", f"{kind}ByKey", self.binding, key), value)

    def unmark_items(self, kind: str, keys: Collection[str]) -> None:
        """Clear the binding's entry and those of `keys`. The other keys keep theirs."""
        self.mark(kind, self.binding, ABSENT)
        by_key = f"{kind}ByKey"
        marks = self._state.panels["system"].get(by_key, {}).get(self.binding)
        if marks and not marks.keys().isdisjoint(keys):
            rest = {key: mark for key, mark in marks.items() if key not in keys}
            self.mark(by_key, self.binding, rest or ABSENT)

    def enlist(self, kind: str, name: str, present: bool) -> None:
        others = [other for other in self._state.panels["episodic"][kind] if other != name]
        self.set(("episodic", kind), [*others, name] if present else others)

    def count_run(self, worker: str, outcome: str) -> None:
        state = self._state
        episodic = state.panels["episodic"]
        workers = list(episodic["workers"])
        run = {
            "name": worker,
            "runs": 1,
            "lastOutcome": outcome,
            "lastTimestamp": iso(state.updated_at),
        }
        for position, past in enumerate(workers):
            if past["name"] == worker:
                run["runs"] = past["runs"] + 1
                workers[position] = run
                break
        else:
            workers.append(run)
        state.panels = {**state.panels, "episodic": {**episodic, "workers": workers}}
        self.changed.append(("episodic", "workers"))

    def ring(self, timer: str) -> None:
        """A timer has fired, which counts as input from outside."""
        del self._state.own_timers()[timer]
        self._state.outside_seq = self._state.seq
