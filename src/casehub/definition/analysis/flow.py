"""Who writes what, and so who feeds whom, as far as a definition's text shows."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from casehub.definition.model import Binding, Definition, HumanTask
from casehub.expr import Path
from casehub.values import Json

PROGRESS = (("episodic", "workers"), ("episodic", "milestones"), ("episodic", "goals"))
"""What the engine writes in the wake of any result."""


def writers_of(definition: Definition, path: Path) -> list[str]:
    """The bindings that could supply a panel-first path, in file order.

    One whose output does not spell out its keys could supply anything in its panel, so it is
    listed only when no binding is known to.
    """
    return Flow(definition).possible_writers(path)


class Flow:
    def __init__(self, definition: Definition) -> None:
        self._bindings = definition.bindings
        self._by_top_key: dict[Path, list[tuple[str, Path]]] = {}
        for binding in self._bindings.values():
            for path in spelled_writes(binding):
                self._by_top_key.setdefault(path[:2], []).append((binding.name, path))
        spelled = set(self._by_top_key)
        for binding in self._bindings.values():
            for path in _awaited(binding):
                if path[:2] not in spelled:
                    self._by_top_key.setdefault(path[:2], []).append((binding.name, path))

    @property
    def paths(self) -> list[Path]:
        """Every path that some binding is known to write."""
        return [path for writes in self._by_top_key.values() for _, path in writes]

    def writers(self, path: Path) -> list[str]:
        """The bindings known to write at, above or under `path`."""
        if len(path) < 2:
            found = {
                name for top in self._by_top_key if overlap(top, path) for name in self.writers(top)
            }
            return [name for name in self._bindings if name in found]
        writes = self._by_top_key.get(path[:2], ())
        return list(dict.fromkeys(name for name, written in writes if overlap(written, path)))

    def possible_writers(self, path: Path) -> list[str]:
        return self.writers(path) or [
            name
            for name, binding in self._bindings.items()
            if binding.output.written is None and overlap((binding.output_panel,), path)
        ]

    def downstream(self, name: str) -> set[str]:
        """A binding, and all whose guards wait on it, directly or through others."""
        found, pending = {name}, [name]
        while pending:
            fresh = self._fed_by.get(pending.pop(), set()) - found
            found |= fresh
            pending += fresh
        return found

    @cached_property
    def _fed_by(self) -> dict[str, set[str]]:
        fed: dict[str, set[str]] = {}
        for name, binding in self._bindings.items():
            for path in binding.guard_reads:
                for writer in self.writers(path):
                    fed.setdefault(writer, set()).add(name)
        return fed


def overlap(one: Path, other: Path) -> bool:
    return one[: len(other)] == other[: len(one)]


def spelled_writes(binding: Binding) -> list[Path]:
    paths = [(binding.output_panel, *path) for path in binding.output.written or ()]
    paths += leaves(binding.context_write, ("working",))
    if (status := exhaustion_status(binding)) is not None:
        paths.append(status)
    return paths


def exhaustion_status(binding: Binding) -> Path | None:
    """Where a binding that says REROUTE reports that nobody is left to try."""
    policy = binding.policy
    stated = (policy.on_decline, policy.on_failure, policy.on_expired)
    if "REROUTE" not in stated or isinstance(binding.action, HumanTask):
        return None
    first = binding.output.first_key
    return (binding.output_panel, *([] if first is None else [first]), "status")


def leaves(data: Mapping[str, Json], at: Path) -> Iterator[Path]:
    for key, value in data.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, (*at, key))
        else:
            yield (*at, key)


def _awaited(binding: Binding) -> Iterator[Path]:
    """With an output that names no keys, the guard `.risk == null` tells what the result holds."""
    if binding.output.written is None:
        yield from tested_for_null(binding)


def tested_for_null(binding: Binding) -> list[Path]:
    """The paths in its output panel that its guard compares, as in `.risk == null`."""
    return [
        each.path
        for part in binding.guard
        for each in part.comparisons
        if each.operator == "==" and each.other_is_constant and each.constant is None
        if len(each.path) > 1 and each.path[0] == binding.output_panel
    ]


def binding_marks(binding: Binding, *kinds: str) -> list[Path]:
    """Where `system` holds these kinds of entry for a binding."""
    endings = ("", "ByKey") if binding.for_each else ("",)
    return [("system", kind + ending, binding.name) for kind in kinds for ending in endings]
