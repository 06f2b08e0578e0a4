"""Folds a log, and keeps what a replay needs of it. `readers` says what each fact tells."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from casehub.case.model import facts
from casehub.case.model.facts import Entry, Fact
from casehub.case.model.instants import Instant
from casehub.case.model.records import Route
from casehub.case.model.state import Item, Phase, State, waits_of
from casehub.case.rules.items.timers import next_due
from casehub.case.rules.items.work import may_run
from casehub.case.rules.routing import Candidate
from casehub.definition import Definition
from casehub.replay.agenda import Moment
from casehub.replay.past import replies, rosters
from casehub.replay.past.recording import (
    Exchange,
    Input,
    Lag,
    Recording,
    Relay,
    Reply,
    Response,
    Unreplayable,
    addressee,
)
from casehub.storage.tables.log_rows import BadRow, apply_logged

Reader = Callable[["Recorder", Any], None]

_REQUESTS = frozenset(
    {facts.PlanItemOpened, facts.UndoOpened, facts.WorkAssigned, facts.ChildStarted}
)
_NEVER = Moment(2**62, 2**62)


class Recorder:
    def __init__(self, blank: State, definition_of: Callable[[str], Definition]) -> None:
        """`definition_of` is not called until the recording is played."""
        self.state = blank
        self._definition_of = definition_of
        self.open: dict[int, Exchange] = {}
        """By item, its present exchange."""
        self.latest: dict[int, Exchange] = {}
        """The same, and those that are over."""
        self.cut: dict[int, Response] = {}
        """By item, the run that was under way when it was withdrawn."""
        self.relays: dict[str, Relay] = {}
        self.failure: Reply | None = None
        self.went_on: Instant = 0
        """When the case was last resumed or retried."""
        self._latest_routes: dict[str, Route | None] = {}
        self._commands_in_commit = 0

    def record(
        self, commits: Sequence[list[Entry]], readers: Mapping[type[Fact], Reader | None]
    ) -> Recording:
        """Each reader is called before its fact is applied."""
        first, state = commits[0][0], self.state
        if type(first.fact) is not facts.CaseStarted:
            raise BadRow("its first event is not its start")
        self.turn = first.at
        self.recording = recording = Recording([], state, first.fact, Moment(first.at, first.at, 1))
        for commit in commits:
            self.commit = commit
            self._begin_commit()
            for entry in commit:
                self.entry, kind = entry, type(entry.fact)
                if kind not in readers:
                    raise Unreplayable(f"Replay does not know the event {kind.__name__}.")
                if read := readers[kind]:
                    read(self, entry.fact)
                apply_logged(state, entry)
                if kind in _REQUESTS:
                    self._begin_exchange()
            recording.entries += commit
        self._leave_waiting()
        recording.latest = self.turn
        return recording

    def definition_now(self) -> Callable[[], Definition]:
        """Gives, later, the definition that the case is under at this point."""
        return partial(self._definition_of, self.state.definition)

    def moment(self, *, last: bool = False) -> Moment:
        return Moment(self.entry.at, self.turn, self.entry.seq, last)

    def count_command(self) -> None:
        self._commands_in_commit += 1
        if self._commands_in_commit > 1 and self.state.timers:
            self._lagged(self.turn)  # No tick came between the commands of one commit.

    def came(self, command: Input) -> None:
        self.count_command()
        self.recording.inputs.append((self.moment(), command))

    def reply(self, item: Item, command: Any, detail: Any = None) -> Reply:
        """To the item's task, or from the present run of its worker."""
        self.count_command()
        entry = self.entry
        reply = Reply(Moment(entry.at, self.turn, entry.seq), command, detail)
        self.response(item).replies.append(reply)
        return reply

    def reply_to_wait(self, item: Item, wait_id: int, command: Any, detail: Any) -> None:
        self.count_command()
        key = next(wait.key for wait in waits_of(item) if wait.id == wait_id)
        self.open[item.id].waits[key].replies.append(Reply(self.moment(), command, (key, detail)))

    def response(self, item: Item) -> Response:
        exchange = self.open[item.id]
        run = item.run - exchange.first_run
        if run not in exchange.runs:
            was_held = item.route and self.went_on > item.due and may_run(self.state, item)
            exchange.runs[run] = Response(item.due, self.went_on if was_held else item.due)
        return exchange.runs[run]

    def finish(self, item: Item) -> None:
        exchange = self.open.pop(item.id)
        exchange.repeatable = item.route is not None and all(
            kind == "sleep" for kind, _, _ in exchange.waits
        )

    def withdraw(self, item_id: int) -> None:
        """An undo goes on regardless, and so does work that will have to be undone."""
        item = self.state.live.get(item_id)
        if item and not (item.aside or item.is_under_way):
            self.cut_short(item)

    def cut_short(self, item: Item) -> None:
        """A replay in which the item outlives this moment has to look for another answer."""
        exchange = self.open.get(item.id)
        if exchange is None:
            return
        never_came = Reply(self.moment(last=True), replies.never_came)
        if exchange.relay:
            exchange.relay.reported = never_came.when
        elif item.phase is not Phase.WAITING:
            self.cut[item.id] = response = self.response(item)
            response.replies.append(never_came)
        for wait in waits_of(item):
            if wait.kind != "sleep":
                exchange.waits[wait.key].replies.append(never_came)
        del self.open[item.id]

    def met(self, capability: str, candidates: Sequence[Candidate]) -> None:
        """These were the workers to choose from, since just before this commit."""
        first = self.commit[0]
        before = Moment(first.at, self.turn, first.seq - 0.5)
        was = self.definition_now()
        self.recording.inputs.append((before, partial(rosters.bring, capability, candidates, was)))
        self._latest_routes[capability] = None

    def follows(self, *kinds: type[Fact]) -> bool:
        """Whether the event before this one, in the same commit, is of one of these kinds."""
        index = self.entry.seq - self.commit[0].seq
        return index > 0 and type(self.commit[index - 1].fact) in kinds

    def _begin_commit(self) -> None:
        at, state = self.commit[0].at, self.state
        self.turn = max(self.turn, at)
        self._commands_in_commit = 0
        if state.timers and (due := next_due(state)) is not None and due <= self.turn:
            self._lagged(max(due, state.updated_at))

    def _lagged(self, since: Instant) -> None:
        last = self.commit[-1]
        self.recording.lags.append(Lag(since, Moment(last.at, self.turn, last.seq + 0.25)))

    def _begin_exchange(self) -> None:
        entry, state = self.entry, self.state
        fact: Any = entry.fact
        item = state.live.get(entry.seq) or state.live[fact.item]
        route = item.route
        if not (route or item.offer or item.child):
            return  # Its sub-case starts with the next event.
        taken_over = type(fact) is facts.WorkAssigned and not fact.fresh
        worker, seen = route.worker if route else "", state.seen[item.id]
        exchange = Exchange(
            entry.at, state.definition, seen, item.evidence, worker, taken_over, item.run
        )
        self.open[item.id] = self.latest[item.id] = exchange
        if item.undoes:
            exchange.undoes = self.latest[item.undoes.item]
        request = item.binding, item.key, addressee(item)
        self.recording.exchanges.setdefault(request, []).append(exchange)
        if item.child:
            exchange.relay = self.relays[item.child.id] = Relay(item.child.id)
            self.recording.children.append(item.child.id)
        elif route and not taken_over and route != self._latest_routes.get(route.capability):
            self._note_route(route)

    def _note_route(self, route: Route) -> None:
        if route.capability in self._latest_routes:
            self.met(route.capability, rosters.candidates_of(route))
        else:
            self.recording.routes[route.capability] = rosters.candidates_of(route)
        self._latest_routes[route.capability] = route

    def _leave_waiting(self) -> None:
        """What the real case still waits for does not come in its replay either."""
        state = self.state
        for item in state.live.values():
            if item.id in self.open and item.phase in (Phase.WORKING, Phase.ASKING):
                self.response(item)
        if (due := next_due(state)) is not None:
            self.recording.lags.append(Lag(min(max(due, state.updated_at), _NEVER.turn), _NEVER))
