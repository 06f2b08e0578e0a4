"""Where each binding, milestone and goal stands, and which clauses hold it back."""

from collections import Counter
from collections.abc import Iterable

from casehub.case.explain.explanation import Seen, Standing, Unmet, counted, listed
from casehub.case.explain.waits import as_written, when
from casehub.case.model.instants import Instant
from casehub.case.model.reader import Reader
from casehub.case.model.stages import BLOCKED, DONE, SKIPPED, Stages
from casehub.case.model.state import LIVE, Item, Phase, State, timer
from casehub.case.rules.reversal import undo
from casehub.definition import Binding, Definition, Goal, Milestone
from casehub.definition.analysis.flow import Flow, overlap
from casehub.definition.model import Prerequisites
from casehub.errors import CasehubError
from casehub.expr import Expression, Path
from casehub.values import Json, copy, encode, show

_LARGEST_VALUE_BYTES = 2000

# Where the items of a fan-out differ, the first of these speaks for the binding.
_STATES = {
    Phase.STUCK: "stuck",
    Phase.WORKING: "working",
    Phase.WAITING: "waiting",
    Phase.ASKING: "asking",
    Phase.DELEGATED: "delegated",
    Phase.EXHAUSTED: "exhausted",
    Phase.REJECTED: "rejected",
    Phase.COMPLETED: "done",
}


class Standings:
    def __init__(self, definition: Definition, state: State, now: Instant) -> None:
        self._definition = definition
        self._state = state
        self._now = now
        self._flow = Flow(definition)
        self._stages = Stages(definition, state, Reader())

    def of_binding(self, binding: Binding) -> Standing:
        items = self._items(binding.name)
        clauses = self._unmet(binding.guard, binding.wording)
        if undoing := self._undoing(binding, items):
            state, text = undoing
        elif not items and (standing := self._before_its_turn(binding, clauses)):
            return standing
        elif items and (any(item.phase in LIVE for item in items) or not self._pending(binding)):
            state, text = _progress(binding, items)
        else:
            state, text = self._idle(binding, blocked=bool(clauses))
        return Standing(name=binding.name, state=state, text=text, clauses=clauses)

    def of_goal(self, goal: Goal) -> Standing:
        reached = goal.name in self._state.panels["episodic"]["goals"]
        if not reached and goal.prerequisites and (cause := self._unready(goal.prerequisites)):
            text = f"not reached, since {cause}"
            return Standing(name=goal.name, state="not reached", text=text, kind=goal.kind)
        return self._target(
            goal.name, goal.condition, reached=reached, kind=goal.kind, wording=goal.wording
        )

    def of_done_when(self) -> list[Standing]:
        done = self._definition.completion.done_when
        if done is None:
            return []
        reached = not done.failing(self._state.panels)
        return [self._target("doneWhen", done, reached=reached, kind="success")]

    def of_milestone(self, milestone: Milestone) -> Standing:
        name, panels = milestone.name, self._state.panels
        reached = name in panels["episodic"]["milestones"]
        if not reached and milestone.entry and name not in self._state.entered:
            text = "not begun, since its entryCriteria have not held"
            clauses = self._unmet([milestone.entry])
            return Standing(name=name, state="not reached", text=text, clauses=clauses)
        note = ""
        if name in (panels["system"].get("milestoneOverdue") or {}):
            note = ", late" if reached else ", and overdue"
        return self._target(name, milestone.condition, reached=reached, note=note)

    def _target(
        self,
        name: str,
        condition: Expression,
        *,
        reached: bool,
        kind: str | None = None,
        note: str = "",
        wording: str = "",
    ) -> Standing:
        state = "reached" if reached else "not reached"
        clauses = [] if reached else self._unmet([condition], wording)
        if not reached and not clauses and not self._state.ended:
            note += ", but its condition holds, and counts once the case goes on"
        return Standing(name=name, state=state, text=state + note, clauses=clauses, kind=kind)

    def _before_its_turn(self, binding: Binding, clauses: list[Unmet]) -> Standing | None:
        """For a binding with prerequisites and no item, unless it is due."""
        name, waits = binding.name, binding.prerequisites
        if waits is None:
            return None
        stage = self._stages.of[name]
        if stage is SKIPPED and not self._stages.skipped_needs(waits):
            return Standing(name=name, state="skipped", text="skipped", clauses=clauses)
        if stage is DONE:
            return Standing(name=name, state="done", text="done, since its list is empty")
        if stage in (SKIPPED, BLOCKED):
            history = "skipped" if stage is SKIPPED else "has not run"
            text = f"{history}, since {self._unready(waits)}"
            return Standing(name=name, state=stage.value, text=text)
        return None

    def _unready(self, waits: Prerequisites) -> str:
        """Why these are not met. It is empty if they are."""
        stages = self._stages
        if skipped := [f'"{name}"' for name in stages.skipped_needs(waits)]:
            return f"it needs {listed(skipped)}, which {'were' if skipped[1:] else 'was'} skipped"
        awaited = [f'"{name}"' for name in waits.bindings if name in stages.unsettled]
        for path in stages.missing_signals(waits):
            awaited.append(f"a signal at {as_written(path, self._state)}")
        verb = "was still waiting" if self._state.ended else "waits"
        return f"it {verb} for {listed(awaited)}" if awaited else ""

    def _items(self, binding: str) -> list[Item]:
        """Those that are live, or whose end still counts."""
        items = self._state.items.get(binding, {}).values()
        return [
            item
            for item in items
            if item.stands and (item.has_result or item.phase is not Phase.WITHDRAWN)
        ]

    def _undoing(self, binding: Binding, items: list[Item]) -> tuple[str, str] | None:
        if binding.undo is None:
            return None
        deeds = [deed for deed in undo.outstanding(self._state) if deed.binding == binding.name]
        if deeds:
            results = f"{counted(len(deeds), 'result')} " if len(deeds) > 1 else ""
            return "undoing", f"{results}to be undone, since {deeds[0].reason}"
        undone = any(item.undone for item in self._state.items.get(binding.name, {}).values())
        counts = any(item.phase is Phase.COMPLETED and not item.undone for item in items)
        if self._state.ended and undone and not counts:
            return "undone", f'undone by "{binding.undo.name}"'
        return None

    def _pending(self, binding: Binding) -> bool:
        return any(
            timer(kind, binding.name) in self._state.timers for kind in ("after", "schedule")
        )

    def _idle(self, binding: Binding, *, blocked: bool) -> tuple[str, str]:
        state = self._state
        past = next(reversed(state.items.get(binding.name, {}).values()), None)
        if state.ended and past and past.phase is Phase.WITHDRAWN:
            return self._withdrawn(binding, past)
        history = "has not run"
        if self._items(binding.name):
            history = "has run before"
        elif past:
            history = "was undone" if past.undone else "was taken back"
            history += f" ({past.reason.rstrip('.')})" if past.reason else ""
        if blocked:
            return "blocked", history
        if state.ended:
            return "idle", f"{history}, and the case has ended"
        if due := state.timers.get(timer("after", binding.name)):
            return "delayed", f"{history}; fires {when(due, self._now)} if its guard keeps holding"
        if due := state.timers.get(timer("schedule", binding.name)):
            return "scheduled", f"{history}; its next tick is {when(due, self._now)}"
        return "idle", f"{history}; its guard holds, but {self._obstacle(binding)}"

    def _withdrawn(self, binding: Binding, last: Item) -> tuple[str, str]:
        """Work marked `once` that has begun is never cut off, though its result comes too late."""
        items = self._state.items[binding.name].values()
        begun = {item.id for item in items if item.once and item.called and item.route}
        finished = begun.intersection(self._state.finished_after_end)
        if finished:
            which = f"{len(finished):,} of {counted(len(items), 'item')} " * bool(binding.for_each)
            return "done", f"{which}finished after the case ended; the result is only in the log"
        if begun:
            return "cancelled", "had begun when the case ended, and may have acted; no result came"
        return "cancelled", f"cut short: {last.reason or 'the case ended'}"

    def _obstacle(self, binding: Binding) -> str:
        try:
            if binding.for_each and not Reader().elements(binding, self._state.panels):
                return f"`{_one_line(binding.for_each.source)}` lists nothing"
        except CasehubError as error:
            return f"its list cannot be read: {error}"
        if self._state.halted:
            return f"the case is {self._state.status.lower()}"
        if binding.listen_panel:
            return f'it is considered only when the panel "{binding.listen_panel}" changes'
        return "its schedule has no more ticks" if binding.schedule else "its input is unchanged"

    def _unmet(self, conditions: Iterable[Expression], wording: str = "") -> list[Unmet]:
        """With a `wording`, the clauses are one, which is quoted so."""
        clauses = [
            Unmet(
                text=_one_line(clause.text),
                seen=sorted(
                    (self._seen(path, value) for path, value in clause.seen.items()),
                    key=lambda seen: clause.text.find(seen.path),
                ),
            )
            for condition in conditions
            for clause in condition.failing(self._state.panels)
        ]
        if not (clauses and wording):
            return clauses
        seen = {each.path: each for clause in clauses for each in clause.seen}
        return [Unmet(text=_one_line(wording), seen=list(seen.values()))]

    def _seen(self, path: Path, value: Json) -> Seen:
        panel = path[0] if path else "working"
        by_engine = panel in ("semantic", "episodic", "system")
        suppliers = [] if by_engine else self._flow.possible_writers(path)
        by_signal = any(overlap(signal.path, path) for signal in self._definition.signals)
        hint = ""
        if value is None and not by_engine and not self._state.ended:
            hint = self._source(suppliers, by_signal=by_signal)
        clipped = len(encode(value)) > _LARGEST_VALUE_BYTES
        return Seen(
            path=as_written(path, self._state),
            value=show(value, 200) if clipped else copy(value),
            clipped=clipped,
            suppliers=suppliers,
            by_signal=by_signal,
            hint=hint,
        )

    def _source(self, suppliers: list[str], *, by_signal: bool) -> str:
        def finished(name: str) -> bool:
            items = self._items(name)
            return bool(items) and not any(item.phase in LIVE for item in items)

        to_come = [f'"{name}"' for name in suppliers if not finished(name)]
        if sources := to_come + ["a signal"] * by_signal:
            return f"{listed(sources, 'or')} would supply it"
        if suppliers:
            return listed([f'"{name}"' for name in suppliers]) + " ran without supplying it"
        return "no binding supplies it"


def _progress(binding: Binding, items: list[Item]) -> tuple[str, str]:
    # A withdrawn item is here only if a signal has supplied its result.
    phases: Counter[Phase] = Counter(
        Phase.COMPLETED if item.phase is Phase.WITHDRAWN else item.phase for item in items
    )
    phase = next(each for each in _STATES if each in phases)
    if binding.for_each:
        tally = [f"{phases[each]:,} {word}" for each, word in _STATES.items() if each in phases]
        return _STATES[phase], f"{counted(len(items), 'item')}: {', '.join(tally)}"
    item = items[0]
    worker = item.route.worker if item.route else ""
    text = {
        Phase.STUCK: "stuck until the case is retried",
        Phase.WORKING: f'given to "{worker}"' if worker else "has fired, and has no worker",
        Phase.ASKING: "at its gate" if item.offer and item.offer.gate else "put to people",
        Phase.WAITING: f'"{worker}" has begun it, and waits',
        Phase.DELEGATED: "with a sub-case",
        Phase.EXHAUSTED: "gave up" + (f": {item.reason}" if item.reason else ""),
        Phase.REJECTED: "rejected at its gate",
        Phase.COMPLETED: "done",
    }[phase]
    return _STATES[phase], text


def _one_line(source: str) -> str:
    return " ".join(line.strip() for line in source.strip().split("\n"))
