"""An index of tasks by their audience. What a task says is in its case."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from casehub.case.model import facts
from casehub.case.model.candidates import audiences_of_item
from casehub.case.model.facts import Entry
from casehub.case.model.ids import task_id
from casehub.case.model.state import Item, State
from casehub.storage.database import Database
from casehub.storage.statements import Statement, named_statements
from casehub.storage.tables.directory import past_prefix

SQL = named_statements("casehub.storage", "sql/inbox.sql")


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
    for item_id in sorted(after.touched):
        was, now = before.asking.get(item_id), after.asking.get(item_id)
        if was is now:
            continue
        task = task_id(after.case_id, item_id)
        if now is None:
            assert was
            yield SQL["close_task"], (task, _how_closed(was, entries).encode())
            yield SQL["unoffer"], (task,)
            continue
        if was is None:
            yield SQL["add_task"], (task, after.case_id, item_id)
        for audience in audiences_of_item(now):
            yield SQL["offer"], (task, after.tenant, audience)


def _how_closed(item: Item, entries: Sequence[Entry]) -> str:
    asker = item.offer.asker if item.offer else 0
    for entry in entries:
        fact = entry.fact
        match fact:
            case facts.PlanItemCompleted() | facts.GateAnswered() | facts.ResultKept():
                if fact.item == item.id:
                    return f'"{fact.actor}" has completed it'
            case facts.WaitEnded() if fact.wait == item.id:
                return f'"{fact.actor}" has completed it'
            case facts.PlanItemWithdrawn() if fact.item in (item.id, asker):
                return f"it was withdrawn, since {fact.reason}"
            case facts.BindingRetracted() if (
                entry.binding == item.binding and item.key in fact.keys
            ):
                return f"it was withdrawn, since {fact.reason}"
    ended = any(isinstance(entry.fact, facts.CaseEnded) for entry in entries)
    return "its worker no longer asks" if asker and not ended else "its case has ended"
