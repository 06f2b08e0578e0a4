"""A case that is run again together with its sub-cases."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar

from msgspec.structs import replace

from casehub.case.model import commands, facts
from casehub.case.model.facts import Fact
from casehub.case.model.state import Item, State, Status
from casehub.case.rules.items import subcases
from casehub.definition import Definition
from casehub.errors import CasehubError
from casehub.replay.agenda import Moment
from casehub.replay.past.recording import Exchange, Recording, Relay, Unreplayable
from casehub.replay.rerun import Rerun
from casehub.replay.setting import Setting
from casehub.values import Json, encode

_RECALLED_BY = {"memory": "recall", "precedents": "cbr", "suggestion": "cbr"}


class Member(Rerun):
    """Each relay between parent and child takes as long as it really took, or no time at all."""

    def __init__(
        self,
        setting: Setting,
        recording: Recording,
        definition: Definition,
        pins: dict[str, str],
        parent: "Member | None" = None,
    ) -> None:
        """`definition` and its `pins` take the place of the last that the case really had."""
        self._last = definition, pins
        if recording.migrations:
            definition = setting.definition_of(recording.start.definition)
            pins = recording.start.pins
        self._pins = pins
        depth = parent.depth + 1 if parent else 0
        super().__init__(setting, recording, definition, _blank(recording, definition), depth)
        self.parent = parent
        self.path = ""
        """The bindings that lead to it from the top, each followed by a slash."""
        self.children: dict[str, Member] = {}
        self.refusal: CasehubError | None = None
        self._started: facts.ChildStarted | None = None
        self._relay: Relay | None = None
        self._is_cancelled = False

    def members(self) -> Iterator["Member"]:
        yield self
        for child in self.children.values():
            yield from child.members()

    def close(self) -> None:
        super().close()
        self.parent = None
        for child in self.children.values():
            child.close()

    def start_as_recorded(self) -> None:
        """For the top of the replay, to which even a parent belongs to the outside world."""
        recording, real = self.recording, self.recording.start
        start = commands.Start(real.actor, real.input, real.overlay, parent=real.parent)
        self._is_cancelled = recording.born_cancelled
        self._expect_start(recording.started, start, 0)
        if recording.cancelled_by_parent:
            self.plan(recording.cancelled_by_parent, self._cancel)

    def _expect_start(self, when: Moment, start: commands.Start, shift: int) -> None:
        self.plan(when, self._start, start)
        self.expect_inputs(shift, *self._last)

    def _start(self, start: commands.Start) -> None:
        definition, recording = self.draft.definition, self.recording
        start = replace(
            start,
            pins=self._pins,
            memory_status=recording.start.memory_status if definition.recall else "none",
            size=len(encode(start.input)),
            cancelled=self._is_cancelled or (recording.born_cancelled and self._is_orphaned()),
        )
        self.refusal = self.decide(start)
        if self.refusal and self._started and self._started.waits:
            self._tell_parent(subcases.refusal_command(self._started, self.refusal), None)

    def _is_orphaned(self) -> bool:
        parent = self.parent
        return bool(
            parent and (parent.draft.state.ended is Status.CANCELLED or parent._is_orphaned())
        )

    def _cancel(self) -> None:
        """A cancellation that overtakes the start makes the case end as it starts."""
        self._is_cancelled = True
        self.decide(commands.Cancel(subcases.PARENT))

    # As a parent

    def _child_started(self, fact: facts.ChildStarted) -> None:
        draft = self.draft
        item = draft.state.live[fact.item]
        definition = self.setting.definition_of(fact.definition)
        try:
            given = draft.read.input(draft.binding_of(item), item.key, draft.state.seen[item.id])
        except CasehubError:
            return self.lack(item)
        exchange = self.answers.take(item, taken_over=False)
        relay = exchange.relay if exchange else None
        if relay and not relay.failed and relay.child not in self.setting.recordings:
            return None  # The real one has yet to be started, too.
        real = self._real_child(exchange, definition)
        if real is None and (definition.recall or definition.cbr):
            return self.lack(item)  # What it would have recalled is not known.
        recording = real or self._imagined_child(fact, item, definition, given)
        child = Member(self.setting, recording, definition, draft.state.pins, self)
        child.path, child._started = f"{self.path}{item.binding}/", fact
        child._relay = relay if real or (relay and relay.failed) else None
        self.children[fact.child] = child
        start = subcases.start_command(draft.definition, draft.state, fact, given)
        shift = draft.now - exchange.at if exchange and real else 0
        when = replace(recording.started.shifted(shift), last=recording.born_cancelled)
        return child._expect_start(when, start, shift)

    def _real_child(self, exchange: Exchange | None, definition: Definition) -> Recording | None:
        """The one that the exchange started, if it is a case of the same name."""
        if exchange is None or exchange.relay is None:
            return None
        real = self.setting.recordings.get(exchange.relay.child)
        was = real and self.setting.definition_of(real.start.definition)
        return real if was and was.qualified_name == definition.qualified_name else None

    def _imagined_child(
        self, fact: facts.ChildStarted, item: Item, definition: Definition, given: Json
    ) -> Recording:
        """Nothing comes to it unasked, since a signal to the real one was about another input."""
        started = facts.CaseStarted(definition.hash, subcases.PARENT, given)
        state = State(fact.child, self.draft.state.tenant)
        recording = Recording([], state, started, self.setting.agenda.now)
        if similar := self._real_child(self.answers.borrow(item), definition):
            recording.exchanges, recording.routes = similar.exchanges, similar.routes
        return recording

    def _child_cancelled(self, fact: facts.ChildCancelled) -> None:
        child = self.children.get(fact.child)
        if child is None:
            return
        child._is_cancelled = child.recording.born_cancelled
        if child._relay is None or child._relay.cancelled != self.draft.now:
            child.plan(self.setting.agenda.now, child._cancel)
        elif real := child.recording.cancelled_by_parent:
            child.plan(real, child._cancel)
        elif child.recording.ended is not None:
            ended = child.recording.ended
            child.plan(Moment(ended, ended, last=True), child._cancel)

    # As a child

    def _ended(self, fact: facts.CaseEnded) -> None:
        if self._started and self._started.waits:
            ended = subcases.end_command(self.draft.state)
            self._tell_parent(replace(ended, child=self._started.child), self.recording.ended)

    def _tell_parent(self, command: commands.EndChild, really_ended: int | None) -> None:
        parent, relay, now = self.parent, self._relay, self.setting.agenda.now
        assert parent
        never_started = relay and not self.recording.entries
        if relay and (really_ended == now.at or (never_started and command.refusal)):
            when = relay.reported
        elif relay and relay.reported and really_ended and not relay.reported.last:
            when = relay.reported.shifted(now.turn - really_ended)
        else:
            when = now
        if when:
            parent.plan(when, parent._hear, command)

    def _hear(self, command: commands.EndChild) -> None:
        self.decide(command)

    WATCHERS: ClassVar[dict[type[Fact], Callable[[Any, Any], None]]] = {
        **Rerun.WATCHERS,
        facts.ChildStarted: _child_started,
        facts.ChildCancelled: _child_cancelled,
        facts.CaseEnded: _ended,
    }


def _blank(recording: Recording, definition: Definition) -> State:
    """With what the real case recalled, as far as `definition` asks for it."""
    real = recording.state
    if definition.recall and recording.start.memory_status == "none":
        raise Unreplayable("The definition recalls memories, and the case really recalled none.")
    recalled = {
        key: value for key, value in real.recalled.items() if getattr(definition, _RECALLED_BY[key])
    }
    return State(real.case_id, real.tenant, recalled)
