"""A Mermaid picture of who feeds whom."""

from collections.abc import Iterable, Iterator

from casehub.definition.analysis.flow import Flow, overlap
from casehub.definition.model import Binding, Definition, HumanTask, SubCase
from casehub.definition.report import one_line
from casehub.expr import Expression, Path

_INPUT = "input"


def mermaid(definition: Definition) -> str:
    """A flowchart whose arrows carry the keys that one step writes and the next reads."""
    chart = _Chart(definition)
    for binding in definition.bindings.values():
        reads = (*binding.firing_reads, *binding.evidence_reads)
        chart.add(chart.ids[binding.name], _shape(binding), reads)
        for name in binding.prerequisites.bindings if binding.prerequisites else ():
            chart.arrows.setdefault((chart.ids[name], chart.ids[binding.name]), set())
    for number, milestone in enumerate(definition.milestones):
        shape = f"{{{{{_label(milestone.name, 'milestone')}}}}}"
        chart.add(f"m{number}", shape, _reads(milestone.condition, milestone.entry))
    for number, goal in enumerate(definition.goals):
        chart.add(f"g{number}", f"([{_label(goal.name, 'goal')}])", goal.condition.reads)
    _add_ends(chart, definition)
    return "\n    ".join(["flowchart LR", *chart.lines()]) + "\n"


class _Chart:
    def __init__(self, definition: Definition) -> None:
        # Ids are made up, so that no name can be taken for a word of Mermaid.
        self.ids = {name: f"b{number}" for number, name in enumerate(definition.bindings)}
        self.arrows: dict[tuple[str, str], set[str]] = {}
        self._nodes: dict[str, str] = {}
        self._flow = Flow(definition)
        self._signals = definition.signals
        self._writable = ("working", *definition.panels)

    def add(self, node: str, shape: str, reads: Iterable[Path] = ()) -> None:
        self._nodes[node] = shape
        for path in sorted(reads):
            key = ".".join(path[1:2] if path[:1] == ("working",) else path[:2])
            for source in self._sources(path) if key else ():
                if source != node:
                    self.arrows.setdefault((source, node), set()).add(key)

    def _sources(self, path: Path) -> list[str]:
        if path[0] == "system":
            about_a_binding = (
                len(path) > 2 and path[1] != "milestoneOverdue" and path[2] in self.ids
            )
            return [self.ids[path[2]]] if about_a_binding else []
        sources = [self.ids[name] for name in self._flow.writers(path)]
        for number, signal in enumerate(self._signals):
            if overlap(signal.path, path):
                dotted = ".".join(signal.path).removeprefix("working.")
                self._nodes[f"s{number}"] = f">{_label(dotted, 'signal')}]"
                sources.append(f"s{number}")
        if not sources and path[0] in self._writable:
            self._nodes[_INPUT] = f"[({_label('input')})]"
            return [_INPUT]
        return sources

    def lines(self) -> Iterator[str]:
        yield from (node + shape for node, shape in self._nodes.items())
        for (source, target), keys in self.arrows.items():
            label = f"|{_label(', '.join(sorted(keys)))}|" if keys else ""
            yield f"{source} -->{label} {target}"


def _add_ends(chart: _Chart, definition: Definition) -> None:
    completion = definition.completion
    goals = {goal.name: f"g{number}" for number, goal in enumerate(definition.goals)}
    if completion.done_when is not None:
        chart.add("completed", f"(({_label('COMPLETED')}))", completion.done_when.reads)
    for node, end in (("completed", completion.success), ("failed", completion.failure)):
        if end is not None:
            mode = "all of" if end.mode == "allOf" else "any of"
            chart.add(node, f"(({_label(node.upper())}))")
            for name in end.goals:
                chart.arrows[goals[name], node] = {mode} if len(end.goals) > 1 else set()


def _shape(binding: Binding) -> str:
    action = binding.action
    traits = {
        "for each": binding.for_each is not None,
        "gated": binding.gate is not None,
        "once": binding.once,
        f"undone by {binding.undo and binding.undo.name}": binding.undo is not None,
        str(binding.schedule): binding.schedule is not None,
    }
    notes = [trait for trait, applies in traits.items() if applies]
    if isinstance(action, HumanTask):
        return f"[/{_label(binding.name, 'task', *notes)}/]"
    if isinstance(action, SubCase):
        return f"[[{_label(binding.name, f'sub-case {action.name}', *notes)}]]"
    capability = [] if action.name == binding.name else [action.name]
    return f"[{_label(binding.name, *capability, *notes)}]"


def _reads(*expressions: Expression | None) -> list[Path]:
    return [path for each in expressions if each is not None for path in each.reads]


def _label(name: str, *notes: str) -> str:
    lines = [name, ", ".join(notes)] if notes else [name]
    return '"' + "<br>".join(map(_escaped, lines)) + '"'


def _escaped(text: str) -> str:
    """Mermaid reads a label as HTML and Markdown, except for its own `#code;` entities."""
    return "".join(
        each if each.isalnum() or each in " ,.-" else f"#{ord(each)};" for each in one_line(text)
    )
