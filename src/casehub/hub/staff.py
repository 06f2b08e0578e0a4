"""The workers and observers that a process brings."""

from collections.abc import Sequence
from typing import Any

from casehub.errors import InvalidInput
from casehub.jobs.observer import Observer
from casehub.jobs.worker import Worker
from casehub.storage.tables.roster import Member


class Staff:
    """Checked, and by address."""

    def __init__(self, workers: Sequence[object], observers: Sequence[object]) -> None:
        self.members: list[Member] = []
        self.workers: dict[str, Worker[..., Any]] = {}
        self.observers: dict[str, Observer[..., Any]] = {}
        for each in _distinct(workers):
            if not isinstance(each, Worker):
                raise InvalidInput(f"{each!r:.80} is not a worker. Decorate it with @worker.")
            rank = sum(other.capability == each.capability for other in self.workers.values())
            self.workers[self._add(Member("worker", each.name, each.capability, "", rank))] = each
        for each in _distinct(observers):
            if not isinstance(each, Observer):
                raise InvalidInput(f"{each!r:.80} is not an observer. Decorate it with @observer.")
            self.observers[self._add(Member("observer", each.name, "", " ".join(each._types)))] = (
                each
            )

    def _add(self, member: Member) -> str:
        if member.address in self.workers or member.address in self.observers:
            raise InvalidInput(
                f'Two {member.kind}s are called "{member.name}". Give one of them another name=.'
            )
        self.members.append(member)
        return member.address


def _distinct(values: Sequence[object]) -> list[object]:
    return list({id(value): value for value in values}.values())
