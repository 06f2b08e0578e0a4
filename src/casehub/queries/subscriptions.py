"""Following the log as it grows. It is always read from the database, so nothing is missed."""

import logging
from collections.abc import AsyncGenerator, Sequence
from functools import partial
from typing import NamedTuple

from casehub.case.model.codec import Outline
from casehub.case.rules.reversal import undo
from casehub.errors import Damaged, InvalidInput, NotFound
from casehub.queries.events import Event, copy_of
from casehub.queries.history import History
from casehub.queries.topics import Topics
from casehub.storage.database import Change, Feed
from casehub.storage.tables.log_rows import outlines_of
from casehub.wakeup import Wakeup

logger = logging.getLogger("casehub")

_EVENTS_AT_ONCE = 200
_COMMITS_AT_ONCE = 100


class _Page(NamedTuple):
    """One read, which subscribers share. Each is given copies of its events."""

    events: list[tuple[Event, str, int]]
    """Each with its cursor, and its number in the page's first commit or else 0."""
    next: str
    is_last: bool


class Subscriptions:
    def __init__(self, feed: Feed, history: History, committed: Wakeup) -> None:
        """`committed` is set off after the commits of this process, and of others."""
        self._feed = feed
        self._history = history
        self._topics = Topics(feed, committed)

    def cursor(self) -> str:
        """The present place in the feed."""
        return self._feed.cursor()

    async def of_case(
        self, tenant: str, case_id: str, panel: str | None, after: str
    ) -> AsyncGenerator[Event, None]:
        """Ends when the case has, and its undoing is over or parked. A cursor here is a `seq`."""
        seq, fresh = _number(after, after), True
        with self._topics.subscribed(tenant, case_id) as topic:
            while True:
                mark = self._topics.mark(topic)
                read = partial(self._history.read, tenant, case_id, seq, _EVENTS_AT_ONCE)
                (events, state), fresh = await topic.shared(seq, read, fresh=fresh), False
                for event in events:
                    seq = event.seq
                    if panel is None or panel in event.changed_panels:
                        yield copy_of(event, str(seq))
                if seq >= state.seq:
                    # What has ended can still be revised, held or erased while it is being read.
                    over = state.ended and (not state.is_undoing or undo.parked(state))
                    if over and not events:
                        return
                    if not over:
                        await self._topics.wait(topic, mark)

    async def of_tenant(
        self, tenant: str, panel: str | None, after: str
    ) -> AsyncGenerator[Event, None]:
        """A cursor here is a place in the feed, and how many events of the next commit are past."""
        place, _, taken = after.partition("+")
        skip, fresh = _number(taken or "0", after), True
        with self._topics.subscribed(tenant) as topic:
            while True:
                mark = self._topics.mark(topic)
                read = partial(self._read_tenant, tenant, panel, place)
                page, fresh = await topic.shared((place, panel), read, fresh=fresh), False
                for event, cursor, number in page.events:
                    if not 0 < number <= skip:
                        yield copy_of(event, cursor)
                if page.next != place:
                    place, skip = page.next, 0
                if page.is_last:
                    await self._topics.wait(topic, mark)

    async def _read_tenant(self, tenant: str, panel: str | None, after: str) -> _Page:
        end = self._feed.cursor()
        changes = await self._feed.changes(tenant, after, _COMMITS_AT_ONCE)
        if not changes:
            # Other tenants' commits need not be passed over a second time.
            return _Page([], end if int(end) >= int(after.partition("-")[0]) else after, True)
        outlined = [(change, _outlines(tenant, change)) for change in changes]
        events = await self._events(tenant, outlined, panel)
        found, place = [], after
        for change, outlines in outlined:
            for count, seq in enumerate(_seqs(change, outlines), 1):
                event = events.get((change.case_id, seq))
                if event and (panel is None or panel in event.changed_panels):
                    cursor = change.cursor if seq == change.seq else f"{place}+{count}"
                    found.append((event, cursor, count if place == after else 0))
            place = change.cursor
        return _Page(found, place, len(changes) < _COMMITS_AT_ONCE)

    async def _events(
        self, tenant: str, changes: Sequence[tuple[Change, list[Outline]]], panel: str | None
    ) -> dict[tuple[str, int], Event]:
        spans: dict[str, range] = {}
        for change, outlines in changes:
            if any(panel is None or panel in each[2] for each in outlines):
                first = spans.get(change.case_id) or _seqs(change, outlines)
                spans[change.case_id] = range(first.start, change.seq + 1)
        events = {}
        for case_id, span in spans.items():
            try:
                found, _ = await self._history.read(tenant, case_id, span.start - 1, len(span))
                events.update({(case_id, event.seq): event for event in found})
            except NotFound:
                continue  # It has been pruned meanwhile.
            except Damaged as damage:
                logger.warning("Events are left out of the feed. %s", damage)
        return events


def _number(text: str, cursor: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise InvalidInput(f"{cursor!r:.80} is not the cursor of an event.")
    return int(text)


def _outlines(tenant: str, change: Change) -> list[Outline]:
    outlines = outlines_of(tenant, change)
    if outlines is None:
        logger.warning("A damaged commit of case %s is left out of the feed.", change.case_id)
    return outlines or []


def _seqs(change: Change, outlines: list[Outline]) -> range:
    return range(change.seq - len(outlines) + 1, change.seq + 1) if outlines else range(0)
