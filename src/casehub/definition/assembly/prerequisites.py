"""Reads `needs` and `uses`, which may name bindings that come later in the file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from casehub.definition.model import Binding, ExpectedSignal, Prerequisites
from casehub.definition.report import advice
from casehub.definition.syntax.shapes import Section
from casehub.expr import Path, PathSet
from casehub.values import show


class PrerequisiteReader:
    def __init__(
        self,
        sections: Mapping[str, Section],
        bindings: Mapping[str, Binding],
        signals: Iterable[ExpectedSignal],
    ) -> None:
        self._sections = sections
        self._bindings = bindings
        self._signals = {".".join(s.path).removeprefix("working."): s.path for s in signals}

    def bindings(self) -> dict[str, Binding]:
        """The bindings, each with its prerequisites."""
        read = dict(self._bindings)
        for name, binding in read.items():
            if _states_any(section := self._sections[name]):
                read[name] = replace(binding, prerequisites=self.read(section, binding.guard_reads))
        self._refuse_cycle(read)
        return read

    def read(self, section: Section, condition_reads: PathSet) -> Prerequisites | None:
        if not _states_any(section):
            return None
        needs, uses = self._names(section, "needs"), self._names(section, "uses")
        bindings = [name for name in (*needs, *uses) if name in self._bindings]
        return Prerequisites(
            needs=tuple(name for name in needs if name in self._bindings),
            uses=tuple(name for name in uses if name not in needs),
            signals=tuple(self._signals[name] for name in needs if name not in self._bindings),
            deciding=tuple(
                name
                for name in dict.fromkeys(bindings)
                if condition_reads.overlaps(PathSet(_writes(self._bindings[name])))
            ),
        )

    def _names(self, section: Section, key: str) -> list[str]:
        signals = self._signals if key == "needs" else {}
        found = []
        for name in dict.fromkeys(section[key] or ()):
            if name in self._bindings and not _states_any(self._sections[name]):
                section.refuse(
                    key,
                    f"binding {show(name)} does not say what it needs, so nothing tells when it "
                    'is done or skipped. Give it "needs", which may be [].',
                )
            elif name in self._bindings or name in signals:
                found.append(name)
            else:
                kinds = "a binding or a declared signal" if key == "needs" else "a binding"
                hint = advice(name, [*self._bindings, *signals])
                section.refuse(key, f"{show(name)} is not {kinds}. {hint}")
        return found

    def _refuse_cycle(self, bindings: Mapping[str, Binding]) -> None:
        waits = {name: b.prerequisites.bindings for name, b in bindings.items() if b.prerequisites}
        if cycle := cycle_in(waits):
            section = self._sections[cycle[0]]
            key = "needs" if cycle[1] in (section["needs"] or ()) else "uses"
            section.refuse(key, cycle_in_words(cycle))


def cycle_in(waits: Mapping[str, Iterable[str]]) -> list[str]:
    """Names of which each waits for the next, and the last is the first. Empty if there is none."""
    try:
        TopologicalSorter(waits).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def cycle_in_words(cycle: Sequence[str]) -> str:
    first, *rest = map(show, cycle)
    return f"there is a cycle: {first} waits for {', which waits for '.join(rest)}."


def _states_any(section: Section) -> bool:
    return "needs" in section or "uses" in section


def _writes(binding: Binding) -> list[Path]:
    return [(binding.output_panel, *path) for path in binding.output.written or [()]]
