"""Messages, and the waits that receive them.

Whatever adds a message or a receiver, or frees a message, pairs the oldest of each in the same
transaction, and adds a job for that receiver's case. The message then belongs to that wait until a
commit of its case ends the wait: by taking the message, or else by freeing it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from casehub.case.model import facts
from casehub.case.model.facts import Entry
from casehub.case.model.instants import Instant
from casehub.case.model.jobs import at_once
from casehub.case.model.state import State, waits_of
from casehub.storage.database import Database
from casehub.storage.statements import Statement, named_statements
from casehub.values import Json, decode, digest, encode

SQL = named_statements("casehub.storage", "sql/messages.sql")

_TAKE = [
    SQL[name].format(message=SQL["message_of_wait"]) for name in ("drop_received", "empty_received")
]


class Message(NamedTuple):
    sender: str
    value: Json


def reference_digest(tenant: str, reference: str) -> str:
    return digest(["message", tenant, reference])


class Messages:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def send(
        self, reference: str, message: Message, key: str | None, now: Instant, expires: Instant
    ) -> None:
        """`reference` and `key` are digests. With a key that was used before, nothing is added."""
        row = reference, key, expires, message.sender, encode(message.value)
        await self._database.write((SQL["add_message"], row), _pairing(reference, now))

    async def first_in_line(self, reference: str) -> str | None:
        """The id of the case whose receiver is next."""
        rows = await self._database.fetch(SQL["first_in_line"], reference)
        return rows[0][0] if rows else None

    async def on_its_way(self, case_id: str, wait: int) -> Message | None:
        rows = await self._database.fetch(SQL["on_its_way"], case_id, wait)
        return Message(rows[0][0], decode(rows[0][1])) if rows else None

    async def drop_expired(self, now: Instant) -> None:
        while await self._database.fetch(SQL["expired"], now):
            await self._database.write((SQL["drop_expired"].format(expired=SQL["expired"]), (now,)))


def receiver_statements(
    before: State, after: State, entries: Sequence[Entry], now: Instant
) -> Iterator[Statement]:
    """Keep the receivers in step with one commit."""
    case_id = after.case_id
    for item_id in sorted(after.touched):
        were, are = waits_of(before.live.get(item_id)), waits_of(after.live.get(item_id))
        if were is are:
            continue
        old, new = (
            {wait.id: wait.key[1] for wait in waits if wait.kind == "receive"}
            for waits in (were, are)
        )
        for wait in sorted(old.keys() - new.keys()):
            if any(_delivers(entry.fact, wait) for entry in entries):
                yield from ((sql, (case_id, wait)) for sql in _TAKE)
            yield SQL["drop_receiver"], (case_id, wait)
            yield _pairing(old[wait], now)
        for wait in sorted(new.keys() - old.keys()):
            yield SQL["add_receiver"], (new[wait], case_id, item_id, wait)
            yield _pairing(new[wait], now)


def _delivers(fact: facts.Fact, wait: int) -> bool:
    return type(fact) is facts.WaitEnded and fact.wait == wait and not fact.timed_out


def _pairing(reference: str, now: Instant) -> Statement:
    return SQL["pair"], (reference, now, at_once(now))
