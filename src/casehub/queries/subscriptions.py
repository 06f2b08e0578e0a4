"""Following the log as it grows. It is always read from the database, so nothing is missed."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from dataclasses import replace

from casehub.case.model.codec import decode_outlines
from casehub.commit.cache import Cache
from casehub.commit.loader import Loader
from casehub.errors import InvalidInput, NotFound
from casehub.queries.events import Event
from casehub.queries.history import History
from casehub.storage.port import Change, Feed
from casehub.wakeup import Wakeup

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
            events = await self._events(tenant, changes, panel)
            for change in changes:
                for count, seq in enumerate(_seqs(change), 1):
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
        self, tenant: str, changes: Sequence[Change], panel: str | None
    ) -> dict[tuple[str, int], Event]:
        spans: dict[str, range] = {}
        for change in changes:
            if panel is None or any(panel in each[2] for each in decode_outlines(change.outline)):
                first = spans.get(change.case_id) or _seqs(change)
                spans[change.case_id] = range(first.start, change.seq + 1)
        events = {}
        for case_id, span in spans.items():
            with suppress(NotFound):  # It has been erased or pruned meanwhile.
                stored = await self._loader.read(tenant, case_id)
                for event in await self._history.events(stored, span.start - 1, len(span)):
                    events[case_id, event.seq] = event
        return events


def _number(text: str, cursor: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise InvalidInput(f"{cursor!r:.80} is not the cursor of an event.")
    return int(text)


def _seqs(change: Change) -> range:
    return range(change.seq - len(decode_outlines(change.outline)) + 1, change.seq + 1)
