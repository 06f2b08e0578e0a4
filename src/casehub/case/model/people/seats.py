"""Tasks of one fan-out that differ only in their seat, such as three votes on one question.

They put the same question to the same people, and each needs another person. Which one a person
gets is then of no account.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

from casehub.case.model.people.candidates import Refusal, refusal_of_open
from casehub.case.model.people.exclusions import Exclusions, Seat, may_limit_to_one_each
from casehub.case.model.reader import Reader
from casehub.case.model.state import Item, Phase, State
from casehub.definition import Binding, Definition
from casehub.identity import LOCAL, Principal


def has_seats(binding: Binding | None) -> bool:
    return binding is not None and binding.for_each is not None and may_limit_to_one_each(binding)


@dataclass(frozen=True)
class Seats:
    """Of one case, for one person."""

    read: Reader
    definition: Definition
    state: State
    person: Principal
    _first_seats: dict[Hashable, Item | None] = field(default_factory=dict)
    """By question, the seat that the person is shown."""

    def for_open(self, task: Item) -> tuple[Item, Refusal | None]:
        """The task that would take the person's answer to `task`, and why it would not."""
        refusal = refusal_of_open(self._exclusions, task, self.person)
        free = self.in_place_of(task) if refusal and refusal.taken else None
        return (free, None) if free else (task, refusal)

    def in_place_of(self, task: Item) -> Item | None:
        """The seat for the person, where someone else has or has answered `task`."""
        now = self.state.item(task.binding, task.key)
        if not self._is_seat(task) or now is None or now.id != task.id:
            return None
        answered = any(by.person == self.person.id and not by.voided for by in now.answerers)
        if answered or now.phase is Phase.WITHDRAWN:
            return None
        alike = (each for each in self._open(task.binding) if self._are_alike(task, each))
        return next(filter(self._may_answer, alike), None)

    def is_shown(self, task: Item) -> bool:
        """Whether the task belongs in the person's inbox, where one seat stands for those like it.

        Whoever has opened the hub is no one person, and is shown them all.
        """
        if self.person is LOCAL or not self._is_seat(task):
            return self._may_answer(task)
        question = _question(task)
        if question not in self._first_seats:
            same = (each for each in self._open(task.binding) if _question(each) == question)
            self._first_seats[question] = next(filter(self._may_answer, same), None)
        first = self._first_seats[question]
        return first is not None and not self._are_alike(first, task) and self._may_answer(task)

    @cached_property
    def _exclusions(self) -> Exclusions:
        return Exclusions(self.read, self.definition, self.state)

    def _is_seat(self, task: Item) -> bool:
        binding = self.definition.bindings.get(task.binding)
        return task.offer is not None and not task.offer.asker and has_seats(binding)

    def _open(self, binding: str) -> list[Item]:
        """A seat that the person has comes first, and then the oldest."""
        state = self.state
        tasks = (item for item in state.items[binding].values() if item.id in state.asking)
        return sorted(tasks, key=lambda task: (task.id not in state.assignees, task.id))

    def _are_alike(self, one: Item, other: Item) -> bool:
        binding = self.definition.bindings[one.binding]
        return _question(one) == _question(other) and self._exclusions.need_two_people(
            Seat(binding, one.key), Seat(binding, other.key)
        )

    def _may_answer(self, task: Item) -> bool:
        return refusal_of_open(self._exclusions, task, self.person) is None


def _question(task: Item) -> Hashable:
    """All that can differ between the tasks of a binding, but for their keys and deadlines."""
    offer = task.offer
    assert offer
    asked = task.binding, offer.definition, offer.title, offer.input_digest, task.evidence
    return *asked, offer.users, offer.scope, offer.priority
