"""Finds the recorded exchange that answers what a replay asks, and never one about other facts."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from operator import attrgetter, is_

from casehub.case.model.panels import Panels, lookup
from casehub.case.model.reader import Reader
from casehub.case.model.state import Item
from casehub.case.rules.draft import Draft
from casehub.definition import Binding
from casehub.errors import CasehubError
from casehub.replay.past.recording import Exchange, Recording, Request, addressee
from casehub.replay.semantic_changes import unread_paths
from casehub.replay.setting import Setting
from casehub.values import Json, fingerprint, identical, same

_AT = attrgetter("at")
_UNREADABLE = "\0unreadable"


class Answers:
    """For one run of one case."""

    def __init__(self, recording: Recording, draft: Draft, setting: Setting) -> None:
        self._exchanges = recording.exchanges
        self._draft = draft
        self._definition_of = setting.definition_of
        self._past = Reader()
        self._used = setting.used
        self._taken: dict[int, Exchange | None] = {}
        self._by_input: dict[Request, dict[str, list[Exchange]]] = {}

    def take(self, item: Item, taken_over: bool | None) -> Exchange | None:
        """Of those with the item's input and evidence, the nearest in time.

        `taken_over` says that another worker has had the item. With None, any unused one will do.
        """
        request = item.binding, item.key, addressee(item)
        found = None
        if recorded := self._exchanges.get(request):
            found = self._nearest(self._with_its_input(request, recorded, item), item, taken_over)
        if found:
            self._used.add(found)
        self._taken[item.id] = found
        return found

    def borrow(self, item: Item) -> Exchange | None:
        """A sub-case with another input. Its own bindings may yet ask what they really asked."""
        recorded = self._exchanges.get((item.binding, item.key, addressee(item)), [])
        return self._nearest(recorded, item, None)

    def _with_its_input(
        self, request: Request, recorded: list[Exchange], item: Item
    ) -> list[Exchange]:
        if item.undoes:
            done = self._taken.get(item.undoes.item)
            return [each for each in recorded if each.undoes is done]
        draft = self._draft
        binding, seen = draft.definition.bindings[item.binding], draft.state.seen[item.id]
        given = _put_to_them(draft.read, binding, item, seen)
        if len(recorded) > 1:
            return self._indexed(request, item).get(fingerprint(given), [])
        return recorded if _is_same(given, self._real_input(recorded[0], item)) else []

    def _nearest(
        self, recorded: Sequence[Exchange], item: Item, taken_over: bool | None
    ) -> Exchange | None:
        """Of equally near ones, the first that has not been used."""
        now, repeat = self._draft.now, None
        for exchange in recorded if len(recorded) < 2 else _outwards(recorded, now):
            if repeat and abs(exchange.at - now) > abs(repeat.at - now):
                break
            used = exchange in self._used
            if used and repeat:
                continue
            if _may_serve(exchange, item, taken_over, used) and self._is_about(exchange, item):
                if not used:
                    return exchange
                repeat = exchange
        return repeat

    def _had_same_semantic(self, exchange: Exchange, item: Item) -> bool:
        """As far as a worker may have read it past its input."""
        draft = self._draft
        for path in unread_paths(self._definition_of(exchange.definition), draft.definition):
            if not identical(lookup(exchange.seen, path), lookup(draft.state.seen[item.id], path)):
                return False
        return True

    def _is_about(self, exchange: Exchange, item: Item) -> bool:
        """Whether the evidence is the same, as either definition reads it."""
        if item.route and not item.undoes and not self._had_same_semantic(exchange, item):
            return False
        draft = self._draft
        then = self._definition_of(exchange.definition).bindings[item.binding]
        now, seen = draft.definition.bindings[item.binding], draft.state.seen[item.id]
        if item.undoes or (then.evidence is None and now.evidence is None):
            return True
        try:
            return all(
                self._past.evidence(binding, item.key, exchange.seen)
                == draft.read.evidence(binding, item.key, seen)
                for binding in (then, now)
            )
        except CasehubError:
            return exchange.evidence == item.evidence

    def _indexed(self, request: Request, item: Item) -> dict[str, list[Exchange]]:
        if request not in self._by_input:
            index = self._by_input[request] = {}
            for exchange in sorted(self._exchanges[request], key=_AT):
                index.setdefault(fingerprint(self._real_input(exchange, item)), []).append(exchange)
        return self._by_input[request]

    def _real_input(self, exchange: Exchange, item: Item) -> Json:
        binding = self._definition_of(exchange.definition).bindings[item.binding]
        return _put_to_them(self._past, binding, item, exchange.seen)


def _put_to_them(read: Reader, binding: Binding, item: Item, seen: Panels) -> Json:
    try:
        given = read.input(binding, item.key, seen)
        if binding.gate and not item.route:
            return [given, read.shown(binding, item, seen)]
    except CasehubError:
        return _UNREADABLE
    return given


def _is_same(one: Json, other: Json) -> bool:
    """Both runs hold the very objects that the log gave, so most inputs need no deep look."""
    alike = type(one) is dict and type(other) is dict and one.keys() == other.keys()
    return (alike and all(map(is_, one.values(), map(other.get, one)))) or same(one, other)


def _may_serve(exchange: Exchange, item: Item, taken_over: bool | None, used: bool) -> bool:
    """A person answers once, and `once` work is done once. One worker never fails for another."""
    if used and (taken_over is None or item.once or not exchange.repeatable):
        return False
    if taken_over is None or (item.route and item.route.worker == exchange.worker and taken_over):
        return True
    return taken_over == exchange.taken_over and not (taken_over and used)


def _outwards(recorded: Sequence[Exchange], now: int) -> Iterator[Exchange]:
    """By distance from `now`, and among equals in the order of the log."""
    after = before = bisect_left(recorded, now, key=_AT)
    while before > 0 or after < len(recorded):
        ahead = recorded[after].at - now if after < len(recorded) else None
        if ahead is not None and (before == 0 or ahead < now - recorded[before - 1].at):
            yield recorded[after]
            after += 1
        else:
            first = bisect_left(recorded, recorded[before - 1].at, key=_AT)
            yield from recorded[first:before]
            before = first
