"""Following the log as it grows. It is always read from the database, so nothing is missed."""

import logging
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace

from casehub.case.model.codec import Outline
from casehub.commit.cache import Cache
from casehub.commit.loader import Loader
from casehub.errors import Damaged, InvalidInput, NotFound
from casehub.queries.events import Event
from casehub.queries.history import History
from casehub.storage.database import Change, Feed
from casehub.storage.tables.log_rows import outlines_of
from casehub.wakeup import Wakeup

logger = logging.getLogger("casehub")

_PAGE = 500
_SAFETY_SECONDS = 0.5


class Subscriptions:
    def __init__(
        self, feed: Feed, cache: Cache, loader: Loader, history: History, committed: Wakeup
    ) -> None:
        """`committed` is set off after the commits of this process, and of others."""
        self._feed = feed
        self._cache = cache
        self._loader = loader
        self._history = history
        self._committed = committed

    def cursor(self) -> str:
        """The present place in the feed."""
        return self._feed.cursor()

    async def of_case(
        self, tenant: str, case_id: str, panel: str | None, after: str
    ) -> AsyncGenerator[Event, None]:
        """Ends when the case has. A cursor here is a `seq`."""
        changed, seq = Wakeup(), _number(after, after)
        with self._cache.watching(tenant, case_id, lambda _: changed.set_off()):
            while True:
                count = changed.count
                stored = await self._loader.read(tenant, case_id)
                if seq < stored.state.seq:
                    for event in await self._history.events(stored, seq, _PAGE):
                        seq = event.seq
                        if panel is None or panel in event.changed_panels:
                            yield replace(event, cursor=str(seq))
                elif stored.state.ended:
                    return
                else:
                    await changed.wait(count, _SAFETY_SECONDS)

    async def of_tenant(
        self, tenant: str, panel: str | None, after: str
    ) -> AsyncGenerator[Event, None]:
        """A cursor here is a place in the feed, and how many events of the next commit are past."""
        place, _, taken = after.partition("+")
        skip = _number(taken or "0", after)
        while True:
            commits, end = self._committed.count, self._feed.cursor()
            changes = await self._feed.changes(tenant, place, _PAGE)
            outlined = [(change, _outlines(tenant, change)) for change in changes]
            events = await self._events(tenant, outlined, panel)
            for change, outlines in outlined:
                for count, seq in enumerate(_seqs(change, outlines), 1):
                    event = events.get((change.case_id, seq))
                    if event and count > skip and (panel is None or panel in event.changed_panels):
                        cursor = change.cursor if seq == change.seq else f"{place}+{count}"
                        yield replace(event, cursor=cursor)
                place, skip = change.cursor, 0
            if not changes:
                # Other tenants' commits need not be passed over a second time.
                if int(end) >= int(place.partition("-")[0]):
                    place, skip = end, 0
                await self._committed.wait(commits, _SAFETY_SECONDS)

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
                stored = await self._loader.read(tenant, case_id)
                for event in await self._history.events(stored, span.start - 1, len(span)):
                    events[case_id, event.seq] = event
            except NotFound:
                continue  # It has been erased or pruned meanwhile.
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
