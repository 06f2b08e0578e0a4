"""Which parts of a context belong to the start input, and which to the bindings."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

from casehub.definition.analysis.answers import result_places
from casehub.definition.analysis.flow import Flow, overlap, spelled_writes, tested_for_null
from casehub.definition.analysis.schemas import SchemaView
from casehub.definition.model import Binding, Definition, HumanTask
from casehub.expr import Path


class Ownership:
    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._input = SchemaView(definition.input)
        self._within_reach: dict[str, list[Path]] = {}
        self.input_fields = self._input.fields
        self.results: dict[Path, str] = {}
        """The places that only a binding may fill, each with that binding's name."""
        for binding in definition.bindings.values():
            for path in self._results_of(binding):
                self.results.setdefault(path, binding.name)
        self.awaited: dict[Path, str] = {}
        """Objects around those places, whose mere presence turns the binding's guard false."""
        for binding in definition.bindings.values():
            own = [path for path, name in self.results.items() if name == binding.name]
            for path in tested_for_null(binding):
                if not self.is_input(path) and any(overlap(path, each) for each in own):
                    self.awaited.setdefault(path, binding.name)

    def is_input(self, path: Path) -> bool:
        """Whether the schema of the input names every key on this path."""
        return path[0] == "working" and self._input.names(path[1:])

    def within_reach(self, binding: Binding) -> list[Path]:
        """The results of others, and the signals, that the data of its answer could overwrite."""
        if binding.name not in self._within_reach:
            flow, own = Flow(self._definition), result_places(binding)
            written = [(binding.output_panel, *path) for path in binding.output.written or [()]]
            results = (path for path in self.results if set(flow.writers(path)) - {binding.name})
            signals = (s.path for s in self._definition.signals if not flow.writers(s.path))
            self._within_reach[binding.name] = [
                path
                for path in (*results, *signals)
                if any(len(each) < len(path) and overlap(each, path) for each in written)
                and not self.is_input(path)
                and not (path in own or path in tested_for_null(binding))
            ]
        return self._within_reach[binding.name]

    def _results_of(self, binding: Binding) -> Iterator[Path]:
        written = [(binding.output_panel, *path) for path in binding.output.written or ()]
        for pattern in result_places(binding):
            place = tuple(map(str, takewhile(lambda key: key is not None, pattern)))
            inside = [path for path in written if path[: len(place)] == place] or [place]
            yield from (
                path for path in inside if len(path) > 1 and not self._updates(binding, path)
            )
        others = spelled_writes(binding)
        if binding.output.written is None:
            others += self._unspelled(binding)
        yield from (path for path in others if not self.is_input(path))

    def _updates(self, binding: Binding, path: Path) -> bool:
        """Work that is given a field of the input and returns it enriched does not own it."""
        if isinstance(binding.action, HumanTask) or not self.is_input(path):
            return False
        if path in tested_for_null(binding):
            return False
        return any(overlap(read, path) for read in binding.input_reads)

    def _unspelled(self, binding: Binding) -> Iterator[Path]:
        """An output that names no keys may write what its guard waits for.

        Where the input is declared, it may also write whatever else is read and comes from nowhere.
        """
        yield from tested_for_null(binding)
        definition = self._definition
        if definition.input is None:
            return
        signalled = {signal.path[:2] for signal in definition.signals}
        for path in _deciding_reads(definition):
            if len(path) > 1 and path[0] == binding.output_panel and path[:2] not in signalled:
                yield path[:2]


def _deciding_reads(definition: Definition) -> Iterator[Path]:
    for binding in definition.bindings.values():
        yield from binding.guard_reads
        if binding.gate and binding.gate.when:
            yield from binding.gate.when.reads
    for goal in definition.goals:
        yield from goal.condition.reads
    for milestone in definition.milestones:
        yield from milestone.condition.reads
    if definition.completion.done_when:
        yield from definition.completion.done_when.reads


@lru_cache(maxsize=256)
def ownership_of(definition: Definition) -> Ownership:
    return Ownership(definition)
