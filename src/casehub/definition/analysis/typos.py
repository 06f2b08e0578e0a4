"""Finds a key that nothing writes and that is one slip away from one that something does."""

import re
from collections.abc import Iterator
from typing import TypeAlias

from casehub.definition.analysis.flow import PROGRESS, Flow, binding_marks, leaves, overlap
from casehub.definition.analysis.schemas import SchemaView
from casehub.definition.model import Definition, HumanTask
from casehub.definition.report import one_slip_apart
from casehub.expr import Path

_Keys: TypeAlias = dict[str, "_Keys"]

_RECALLED = ("memory", "memoryStatus", "precedents", "suggestion")
# Among shorter keys, such as `id` and `ip`, being one slip apart is common and means nothing.
_SHORTEST_KEY = 4
# What tells apart the members of a series: `step1`, `reviewA`, `review_b`.
_SERIAL = re.compile(r"[0-9]+|(?<=[a-z])[A-Z]$|(?<=[_-]).$")


class TypoFinder:
    def __init__(self, definition: Definition, flow: Flow) -> None:
        self._bindings = definition.bindings
        self._flow = flow
        self._known: _Keys = {}
        self._open: set[Path] = set()
        for path in (*flow.paths, *_written_by_others(definition)):
            self._open.add(path)
            keys = self._known
            for key in path:
                keys = keys.setdefault(key, {})
        self._slips: dict[Path, tuple[Path, Path] | None] = {}

    def slip_in(self, path: Path) -> tuple[Path, Path] | None:
        """The path as far as its slip, and what was probably meant."""
        if path not in self._slips:
            self._slips[path] = self._slip_in_key(path) or self._slip_in_panel(path)
        return self._slips[path]

    def _slip_in_key(self, path: Path) -> tuple[Path, Path] | None:
        keys = self._known
        for depth, key in enumerate(path):
            above = path[:depth]
            if above in self._open:
                break
            if key not in keys:
                written = (*above, key)
                similar = ((*above, other) for other in keys if depth and alike(key, other))
                return next(
                    ((written, each) for each in similar if not self._feeds(written, each)), None
                )
            keys = keys[key]
        return None

    def _slip_in_panel(self, path: Path) -> tuple[Path, Path] | None:
        """`.sematic.limit` is read as a key of working."""
        if len(path) < 3 or path[0] != "working" or path[1] in self._known.get("working", {}):
            return None
        for panel, keys in self._known.items():
            if path[2] in keys and alike(path[1], panel):
                return path[:3], (panel, path[2])
        return None

    def _feeds(self, source: Path, result: Path) -> bool:
        """A binding that turns `.invoice` into `.invoiced` shows that both are real."""
        for name in self._flow.writers(result):
            binding = self._bindings[name]
            reads = [*binding.input_reads]
            if any(overlap(path, result) for path in binding.guard_reads):
                reads += binding.guard_reads
            if any(path[: len(source)] == source for path in reads):
                return True
        return False


def alike(one: str, other: str) -> bool:
    if max(len(one), len(other)) < _SHORTEST_KEY or not one_slip_apart(one, other):
        return False
    return _SERIAL.sub("", one) != _SERIAL.sub("", other)


def _written_by_others(definition: Definition) -> Iterator[Path]:
    yield from (signal.path for signal in definition.signals)
    yield from (("working", name) for name in SchemaView(definition.input).fields)
    yield from leaves(definition.semantic, ("semantic",))
    yield from PROGRESS
    yield from (("episodic", key) for key in _RECALLED)
    yield from (("system", "caseId"), ("system", "tenant"))
    for binding in definition.bindings.values():
        if binding.gate is not None:
            yield from binding_marks(binding, "actionGateApproved", "actionGateRejected")
        if binding.gate is not None or isinstance(binding.action, HumanTask):
            yield from binding_marks(binding, "workItemEscalated")
    yield from (("system", "milestoneOverdue", each.name) for each in definition.milestones)
