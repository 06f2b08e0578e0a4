"""An index of tasks by their audience. What a task says is in its case."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from casehub.case.model import facts
from casehub.case.model.candidates import audiences_of_item
from casehub.case.model.facts import Entry
from casehub.case.model.ids import task_id
from casehub.case.model.state import Item, State
from casehub.storage.database import Database
from casehub.storage.statements import Statement, named_statements
from casehub.storage.tables.directory import past_prefix

SQL = named_statements("casehub.storage", "sql/inbox.sql")

_ENDED = "its case has ended"

_Closed: TypeAlias = int | str | tuple[str | None, str | int] | None
"""What an event names: an item's id, its binding and key, the item that asks it, or "all"."""
_Closings: TypeAlias = dict[_Closed, tuple[int, str]]
"""The `seq` of the first event of a commit that closes each, and how, as a phrase."""


class TaskRow(NamedTuple):
    number: int
    id: str
    case_id: str
    item: int
    closed: bytes | None
    """How it was closed, as a phrase."""


class Inbox:
    def __init__(self, database: Database) -> None:
        self._fetch = database.fetch

    async def with_prefix(self, tenant: str, prefix: str) -> list[TaskRow]:
        rows = await self._fetch(SQL["by_prefix"], prefix, past_prefix(prefix), tenant)
        return [TaskRow(*row) for row in rows]

    async def offered(
        self, tenant: str, audiences: Iterable[str], after: int, limit: int
    ) -> list[TaskRow]:
        """Open tasks for any of the audiences, oldest first."""
        found = {
            row[0]: TaskRow(*row)
            for audience in audiences
            for row in await self._fetch(SQL["offered"], tenant, audience, after, limit)
        }
        return [found[number] for number in sorted(found)[:limit]]


def task_statements(before: State, after: State, entries: Sequence[Entry]) -> Iterator[Statement]:
    """Keep the index in step with one commit."""
    closings: _Closings | None = None
    for item_id in sorted(after.touched):
        was, now = before.asking.get(item_id), after.asking.get(item_id)
        if was is now:
            continue
        task = task_id(after.case_id, item_id)
        if now is None:
            assert was
            closings = _closings(entries) if closings is None else closings
            yield SQL["close_task"], (task, _how_closed(was, closings).encode())
            yield SQL["unoffer"], (task,)
            continue
        if was is None:
            yield SQL["add_task"], (task, after.case_id, item_id)
        for audience in audiences_of_item(now):
            yield SQL["offer"], (task, after.tenant, audience)


def _closings(entries: Sequence[Entry]) -> _Closings:
    closings: _Closings = {}
    for entry in reversed(entries):
        closed: Iterable[_Closed]
        match fact := entry.fact:
            case facts.PlanItemCompleted() | facts.GateAnswered() | facts.ResultKept():
                closed, how = [fact.item], f'"{fact.actor}" has completed it'
            case facts.WaitEnded():
                closed, how = [fact.wait], f'"{fact.actor}" has completed it'
            case facts.PlanItemWithdrawn():
                closed = [fact.item, ("asked by", fact.item)]
                how = f"it was withdrawn, since {fact.reason}"
            case facts.BindingRetracted():
                closed = [(entry.binding, key) for key in fact.keys]
                how = f"it was withdrawn, since {fact.reason}"
            case facts.CaseEnded():
                closed, how = ["all"], _ENDED
            case _:
                continue
        closings.update(dict.fromkeys(closed, (entry.seq, how)))
    return closings


def _how_closed(item: Item, closings: _Closings) -> str:
    asker = item.offer.asker if item.offer else 0
    names: list[_Closed] = [item.id, ("asked by", asker), (item.binding, item.key), "all"]
    if found := [closings[name] for name in names if name in closings]:
        return min(found)[1]
    return "its worker no longer asks" if asker else _ENDED
