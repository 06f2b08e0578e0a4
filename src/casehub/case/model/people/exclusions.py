"""Who may not answer a task or a gate, though a candidate: `excludeUsers` and `notBy`.

Two answers exclude each other if either one's task says so, whichever is given first. Who gave an
answer is known from the log, so nothing that is written into the context can hide it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from casehub.case.model.panels import ABSENT, Panels, lookup, put
from casehub.case.model.reader import Reader, names
from casehub.case.model.state import Answerer, Item, Phase, State
from casehub.definition import Binding, Definition, HumanTask
from casehub.definition.analysis.answers import SOMEONE, Writes, layout_of
from casehub.definition.analysis.flow import binding_marks, spelled_writes
from casehub.errors import CasehubError
from casehub.expr import PathSet
from casehub.identity import person_key

_GATE_MARKS = ("actionGateApproved", "actionGateRejected")


class Seat(NamedTuple):
    """Where one answer is given: a binding, and the key of an element if it fans out."""

    binding: Binding
    key: str

    def __str__(self) -> str:
        return f'"{self.binding.name}"' + (f' ("{self.key}")' if self.key else "")


class Exclusion(NamedTuple):
    rule: str
    taken: Seat | None = None
    """The person's other answer, if that is the cause."""

    def __str__(self) -> str:
        cause = f"answer for {self.taken} too, and so " if self.taken else ""
        return f"they {cause}are excluded by {self.rule}"


@dataclass(frozen=True)
class Proposal:
    """A signal that would give an answer."""

    panels: Panels
    """The context after it."""
    seats: Mapping[str, Sequence[Seat]]
    """By binding, all for which it answers at once."""
    on_behalf_of: str | None = None
    """The person whom an admin's signal names."""


@dataclass(frozen=True)
class Exclusions:
    """Of a state that does not change while this is in use."""

    read: Reader
    definition: Definition
    state: State
    _given: dict[tuple[str, frozenset[str]], list[tuple[Item, Answerer]]] = field(
        default_factory=dict
    )
    """A list of tasks, or a signal of many answers, asks about the same person for each."""

    def reason(self, seat: Seat, person: str, proposal: Proposal | None = None) -> Exclusion | None:
        """Why `person` is excluded. Raises if `excludeUsers` fails."""
        if self._is_listed(seat, person, proposal):
            return Exclusion(_rule(seat.binding))
        signer = (proposal and proposal.on_behalf_of) or person
        if reason := self.not_by(seat, {person, signer}, proposal):
            return reason
        for other in self.definition.bindings.values():
            if _reads_answer(seat.binding, other) or _reads_answer(other, seat.binding):
                for taken, signalled in self._answers(other, seat, {signer}, proposal, shown=True):
                    if rule := self._rule_between(seat, taken, signalled=signalled):
                        return Exclusion(rule, taken)
        return None

    def not_by(
        self, seat: Seat, people: set[str], proposal: Proposal | None = None
    ) -> Exclusion | None:
        """Why `notBy` excludes one of `people`."""
        for other in self.definition.bindings.values():
            if _not_by(seat.binding, other):
                for taken, _ in self._answers(other, seat, people, proposal):
                    return Exclusion("notBy", taken)
        return None

    def need_two_people(self, one: Seat, other: Seat) -> bool:
        """Whether whoever answered either would be excluded from the other."""
        if one.binding is other.binding and one.key == other.key:
            return False
        if _not_by(one.binding, other.binding):
            return True
        return self._rule_between(one, other, signalled=False) is not None

    def _is_listed(self, seat: Seat, person: str, proposal: Proposal | None) -> bool:
        task = seat.binding.task
        if task is None or task.exclude_users is None:
            return False
        if self._lists(seat, person, self.state.panels):
            return True
        # Whoever was excluded when the question was put stays so, whatever has been written since.
        contexts = [self.state.seen[item.id]] if (item := self._open(seat)) else []
        if proposal:
            unsigned = dict.fromkeys(self._signature(seat), ABSENT)
            contexts.append(_with(proposal.panels, unsigned))
        return any(self._surely_lists(seat, person, panels) for panels in contexts)

    def _answers(
        self,
        binding: Binding,
        seat: Seat,
        people: set[str],
        proposal: Proposal | None,
        *,
        shown: bool = False,
    ) -> Iterator[tuple[Seat, bool]]:
        """The other seats of `binding` that these people hold, and whether by a signal.

        With `shown`, an answer that has been wiped from the context no longer counts.
        """
        own = seat.key if binding is seat.binding else None
        for other in proposal.seats.get(binding.name, ()) if proposal else ():
            if other.key != own:
                yield other, True
        asked = item.id if (item := self._open(seat)) else None
        for item, by in self._given_by(people, binding):
            if item.key != own:
                other = Seat(binding, item.key)
                stands = not by.voided and (not shown or self._is_shown(other))
                if stands or _stood_at(by, asked):
                    yield other, by.signalled

    def _given_by(self, people: set[str], binding: Binding) -> list[tuple[Item, Answerer]]:
        keys = frozenset(map(person_key, people))
        if (binding.name, keys) not in self._given:
            items = self.state.items.get(binding.name, {}).values()
            self._given[binding.name, keys] = [
                (item, by)
                for item in items
                for by in item.answerers
                if person_key(by.person) in keys
            ]
        return self._given[binding.name, keys]

    def _rule_between(self, seat: Seat, taken: Seat, *, signalled: bool) -> str | None:
        for asking, named in ((seat, taken), (taken, seat)):
            if not _reads_answer(asking.binding, named.binding):
                continue
            signed = _with(self.state.panels, self._signature(named))
            # A signal cannot be made to say who sent it where the mapping is past understanding.
            unsigned = signalled and named is taken and not self._is_understood(named)
            if unsigned or self._surely_lists(asking, SOMEONE, signed):
                return _rule(asking.binding)
        return None

    def _lists(self, seat: Seat, person: str, panels: Panels) -> bool:
        task = seat.binding.task
        assert task
        assert task.exclude_users
        variables = self.read.variables(seat.binding, seat.key, panels)
        return person_key(person) in map(person_key, names(task.exclude_users, panels, variables))

    def _surely_lists(self, seat: Seat, person: str, panels: Panels) -> bool:
        try:
            return self._lists(seat, person, panels)
        except CasehubError:
            return False

    def _signature(self, seat: Seat) -> Writes:
        """What shows in the context that `SOMEONE` has answered for this seat."""
        binding, item = seat.binding, self.state.item(seat.binding.name, seat.key)
        if isinstance(binding.action, HumanTask):
            variables = self.read.variables(binding, seat.key, self.state.panels)
            return layout_of(binding, variables).signature(SOMEONE)
        rejected = item is not None and item.phase is Phase.REJECTED
        mark = "actionGateRejected" if rejected else "actionGateApproved"
        signature: Writes = {("system", mark, binding.name, "by"): SOMEONE}
        if binding.for_each:
            return {**signature, ("system", f"{mark}ByKey", binding.name, seat.key, "by"): SOMEONE}
        return signature

    def _is_understood(self, seat: Seat) -> bool:
        if not isinstance(seat.binding.action, HumanTask):
            return True
        variables = self.read.variables(seat.binding, seat.key, self.state.panels)
        return layout_of(seat.binding, variables).is_known

    def _is_shown(self, seat: Seat) -> bool:
        binding, item = seat.binding, self.state.items[seat.binding.name][seat.key]
        if item.kept or not isinstance(binding.action, HumanTask):
            return True
        variables = self.read.variables(binding, seat.key, self.state.panels)
        places = layout_of(binding, variables).places
        values = [lookup(self.state.panels, place) for place in places]
        return not values or any(value is not None and value is not ABSENT for value in values)

    def _open(self, seat: Seat) -> Item | None:
        item = self.state.item(seat.binding.name, seat.key)
        return item if item and item.id in self.state.asking else None


def rivals_of(definition: Definition, binding: Binding) -> set[str]:
    """The bindings whose answer and one for this binding may have to come from two people."""
    others = definition.bindings.values()
    return {other.name for other in others if may_need_two_people(binding, other)}


def may_limit_to_one_each(binding: Binding) -> bool:
    """Whether a binding's rules may keep one person from answering for two of its keys."""
    return may_need_two_people(binding, binding)


def may_need_two_people(one: Binding, other: Binding) -> bool:
    """False where `Exclusions.need_two_people` is, whatever the keys and the data."""
    return _not_by(one, other) or _reads_answer(one, other) or _reads_answer(other, one)


def _stood_at(answerer: Answerer, seq: int | None) -> bool:
    return seq is not None and answerer.given < seq < answerer.voided


def _not_by(one: Binding, other: Binding) -> bool:
    return any(a.task and b.name in a.task.not_by for a, b in ((one, other), (other, one)))


def _reads_answer(asking: Binding, named: Binding) -> bool:
    """Whether the `excludeUsers` of one may depend on who has answered the other."""
    excluded = asking.task and asking.task.exclude_users
    if not excluded or named.task is None:
        return False
    if named.gate:
        return excluded.reads.overlaps(PathSet(binding_marks(named, *_GATE_MARKS)))
    return named.output.written is None or excluded.reads.overlaps(PathSet(spelled_writes(named)))


def _rule(binding: Binding) -> str:
    assert binding.task
    assert binding.task.exclude_users
    return f"excludeUsers ({binding.task.exclude_users.source})"


def _with(panels: Panels, writes: Writes) -> Panels:
    for path, value in writes.items():
        if value is not ABSENT or lookup(panels, path) is not ABSENT:
            panels = put(panels, path, value)
    return panels
