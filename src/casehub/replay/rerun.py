"""One case, run again: the rules decide, and its recording stands in for the world."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from casehub.case.model import commands, facts
from casehub.case.model.commands import Command
from casehub.case.model.facts import Fact
from casehub.case.model.fold import apply
from casehub.case.model.instants import Instant
from casehub.case.model.progress import CallKey
from casehub.case.model.state import Item, Phase, State, waits_of
from casehub.case.rules.decide import decide
from casehub.case.rules.draft import Draft
from casehub.case.rules.items.timers import next_due
from casehub.case.rules.items.work import awaited, may_run, needs_logging
from casehub.case.rules.migration import evidence_seqs
from casehub.case.rules.routing import Routes
from casehub.definition import Definition
from casehub.errors import CasehubError
from casehub.expr import Path
from casehub.replay.agenda import Action, Moment
from casehub.replay.answers import Answers
from casehub.replay.past.recording import (
    Exchange,
    Input,
    NoCommand,
    Recording,
    Reply,
    Response,
    Unreplayable,
)
from casehub.replay.setting import Setting


class _WatchedDraft(Draft):
    """Tells of each fact that asks something of the world, while the state is as it leaves it."""

    watchers: dict[type[Fact], Callable[[Any, Any], None]]
    rerun: "Rerun"

    def emit(self, fact: Fact, binding: str | None = None) -> list[Path]:
        paths = Draft.emit(self, fact, binding)
        if type(fact) in self.watchers:
            self.watchers[type(fact)](self.rerun, fact)
        return paths


@dataclass(slots=True)
class _Playing:
    """Who answers for an item: an exchange, or with None a worker that is really called."""

    exchange: Exchange | None
    first_run: int
    run: int


class Rerun:
    """Knows nothing of sub-cases, which `family` adds."""

    def __init__(
        self,
        setting: Setting,
        recording: Recording,
        definition: Definition,
        blank: State,
        depth: int,
    ) -> None:
        self.setting = setting
        self.recording = recording
        self.depth = depth
        self.needs: dict[str, None] = {}
        """Bindings that asked what nobody can answer."""
        routes = {**setting.workers.routes, **recording.routes}
        self.draft = draft = _WatchedDraft(definition, blank, 0, routes, setting.limits)
        draft.watchers, draft.rerun = self.WATCHERS, self
        self.answers = Answers(recording, draft, setting)
        self._agenda = setting.agenda
        self._playing: dict[int, _Playing] = {}
        self._held_back: list[Action] = []
        self._next_timer: Instant | None = None

    def decide(self, command: Command) -> CasehubError | None:
        """The refusal, if the rules refuse the command. Before its start a case takes none."""
        draft = self.draft
        if not draft.state.seq and type(command) is not commands.Start:
            return None
        draft.now = self._agenda.at
        try:
            decide(draft, command)
        except CasehubError as refusal:
            return refusal
        if draft.state.timers:
            self._set_timer()
        if self._held_back and draft.state.seq > draft.since:
            for action in self._held_back:
                self.plan(self._agenda.now, action)
            self._held_back = []
        return None

    def plan(self, when: Moment, action: Action, *arguments: Any) -> None:
        self._agenda.add(when, self.depth, action, *arguments)

    def expect_inputs(self, shift: int, last: Definition, pins: dict[str, str]) -> None:
        """All that really came unasked. The latest migration leads to `last`, with these `pins`."""
        for when, command in self.recording.inputs:
            self.plan(when.shifted(shift), self._take, command)
        migrations = self.recording.migrations
        for index, (when, fact) in enumerate(migrations, 1):
            if index < len(migrations):
                target = self.setting.definition_of(fact.definition), fact.pins
            else:
                target = last, pins
            self.plan(when.shifted(shift), self._migrate, fact.actor, *target)

    def close(self) -> None:
        """It takes no more commands, and so is freed without the collector of cycles."""
        del self.draft.rerun
        self._held_back.clear()

    def lack(self, item: Item) -> None:
        self.needs[f"{item.binding} (undo)" if item.undoes else item.binding] = None

    def _take(self, make: Input) -> None:
        if command := make(self.draft):
            self.decide(command)

    def _migrate(self, actor: str, definition: Definition, pins: dict[str, str]) -> None:
        wanted, state, contexts = evidence_seqs(self.draft.state), self.draft.before.copy(), {}
        for entry in self.draft.entries:
            apply(state, entry)
            if entry.seq in wanted:
                contexts[entry.seq] = state.panels
        refusal = self.decide(commands.Migrate(actor, definition, pins, contexts))
        if refusal and not self.draft.state.ended:
            raise Unreplayable(f"It was migrated, which would be refused. {refusal}")

    # Timers

    def _set_timer(self) -> None:
        due = next_due(self.draft.state)
        if due is not None and due != self._next_timer:
            self.plan(self.recording.when_timer_fires(max(due, self._agenda.turn)), self._tick, due)
        self._next_timer = due

    def _tick(self, due: Instant) -> None:
        if due == self._next_timer and due <= self._agenda.at:
            self._next_timer = None
            self.decide(commands.Tick())

    # What the case asks of the world

    def _opened(self, fact: facts.PlanItemOpened | facts.UndoOpened) -> None:
        item = self.draft.state.live[self.draft.state.seq]
        if item.route or item.offer:
            self._ask(item, taken_over=False)

    def _assigned(self, fact: facts.WorkAssigned) -> None:
        self._ask(self.draft.state.live[fact.item], taken_over=not fact.fresh)

    def _may_run_again(self, fact: Any) -> None:
        item, playing = self.draft.state.live[fact.item], self._playing[fact.item]
        if item.run != playing.run:
            playing.run = item.run
            self._expect_run(item, playing)

    def _wait_opened(self, fact: facts.WaitOpened) -> None:
        if fact.kind != "sleep":
            item, playing = self.draft.state.live[fact.item], self._playing[fact.item]
            key: CallKey = fact.kind, fact.name, fact.occurrence
            if playing.exchange and (response := playing.exchange.waits.get(key)):
                self._expect(item, playing, response, self.draft.now - response.asked, key)
            else:
                self.lack(item)

    def _ask(self, item: Item, *, taken_over: bool | None) -> None:
        playing = _Playing(self.answers.take(item, taken_over), item.run, item.run)
        self._playing[item.id] = playing
        self._expect_run(item, playing)

    def _expect_run(self, item: Item, playing: _Playing) -> None:
        """What is asked at its real time is answered at its real time, whatever happens between."""
        exchange = playing.exchange
        response = exchange.runs.get(item.run - playing.first_run) if exchange else None
        if response and (response.asked == item.due or not item.route):
            self._expect(item, playing, response, item.due - response.asked)
        else:
            self.plan(Moment(item.due, item.due), self._begin_run, item, playing, response)

    def _begin_run(
        self, item: Item, playing: _Playing, response: Response | None
    ) -> Awaitable[None] | None:
        state = self.draft.state
        if not self._is_open(item, playing):
            return None
        if not item.route:
            self.lack(item)
        elif not may_run(state, state.live[item.id]):
            self._held_back.append(partial(self._begin_run, item, playing, response))
        elif response:
            self._expect(item, playing, response, self._agenda.turn - response.begun)
        elif playing.exchange is None and self.setting.workers.can_do(item):
            return self._call_worker(item)
        else:
            self._log_call(item)
            self.lack(item)
        return None

    def _expect(
        self,
        item: Item,
        playing: _Playing,
        response: Response,
        shift: int,
        wait: CallKey | None = None,
    ) -> None:
        for reply in response.replies:
            when = reply.when.shifted(shift) if shift else reply.when
            self._agenda.add(when, self.depth, self._play, item, playing, reply, wait)

    def _play(self, item: Item, playing: _Playing, reply: Reply, wait: CallKey | None) -> None:
        draft = self.draft
        command = reply.command(draft, item, reply.detail)
        if command is NoCommand.NEVER_CAME:
            return self._ask_again(item, playing, wait)
        from_worker = item.route and wait is None and type(command) is not commands.Adopt
        is_held_back = from_worker and needs_logging(item) and not self._log_call(item)
        if command is NoCommand.NOT_YET or is_held_back:
            return self._held_back.append(partial(self._play, item, playing, reply, wait))
        if command is None:
            return None
        if reply.takers:
            routes = reply.takers.routes(draft, item, self.setting.roster)
            refusal = self._decide_among(routes, command)
        else:
            refusal = self.decide(command)
        if refusal and self._is_open(item, playing, wait):
            self.lack(item)
        return None

    def _ask_again(self, item: Item, playing: _Playing, wait: CallKey | None) -> None:
        if not self._is_open(item, playing, wait):
            return
        if wait:
            self.lack(item)
        else:
            self._ask(self.draft.state.live[item.id], taken_over=None)

    def _is_open(self, item: Item, playing: _Playing, wait: CallKey | None = None) -> bool:
        """Whether the case still awaits what `item` asked."""
        now = self.draft.state.live.get(item.id)
        if now is None or self._playing[item.id] is not playing:
            return False
        if wait:
            return any(each.key == wait for each in waits_of(now))
        return now.run == item.run and now.phase in (Phase.WORKING, Phase.ASKING)

    def _log_call(self, item: Item) -> bool:
        """False if the work may not begin yet."""
        now = awaited(self.draft.state, item.id, item.run)
        if now and needs_logging(now):
            self.decide(commands.Call(item.id, item.run))
            return not needs_logging(self.draft.state.live.get(item.id, now))
        return True

    async def _call_worker(self, item: Item) -> None:
        workers, draft = self.setting.workers, self.draft
        command = await workers.call(draft, draft.state.live[item.id], self.decide)
        if command is None:
            self.lack(item)
        elif type(command) is commands.Fail:
            assert item.route
            capability = item.route.capability
            self._decide_among({**draft.routes, capability: workers.routes[capability]}, command)
        else:
            self.decide(command)

    def _decide_among(self, routes: Routes, command: Command) -> CasehubError | None:
        usual, self.draft.routes = self.draft.routes, routes
        refusal = self.decide(command)
        self.draft.routes = usual
        return refusal

    WATCHERS: ClassVar[dict[type[Fact], Callable[[Any, Any], None]]] = {
        facts.PlanItemOpened: _opened,
        facts.UndoOpened: _opened,
        facts.WorkAssigned: _assigned,
        facts.AttemptFailed: _may_run_again,
        facts.WorkPostponed: _may_run_again,
        facts.WaitEnded: _may_run_again,
        facts.WorkerUnwound: _may_run_again,
        facts.WaitOpened: _wait_opened,
    }
