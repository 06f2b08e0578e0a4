"""Following the log as it grows. It is always read from the database, so nothing is missed."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from casehub.case.model.codec import decode_outlines
from casehub.errors import InvalidInput, NotFound
from casehub.queries.events import Event
from casehub.storage.port import Change
from casehub.wakeup import Wakeup

if TYPE_CHECKING:
    from casehub.hub.engine import Engine

_PAGE = 500
_SAFETY_SECONDS = 0.5


def _number(text: str, cursor: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise InvalidInput(f"{cursor!r:.80} is not the cursor of an event.")
    return int(text)


async def of_case(
    engine: "Engine", tenant: str, case_id: str, panel: str | None, after: str
) -> AsyncGenerator[Event, None]:
    """Ends when the case has. A cursor here is a `seq`."""
    executor, bell, seq = engine.executor, Wakeup(), _number(after, after)

    def watch(_: object) -> None:
        bell.ring()

    case = executor.cache.hold(tenant, case_id)
    case.watchers.append(watch)
    try:
        while True:
            heard = bell.rings
            stored = await executor.read(tenant, case_id)
            if seq < stored.state.seq:
                for event in await engine.history.events(stored, seq, _PAGE):
                    seq = event.seq
                    if panel is None or panel in event.changed_panels:
                        yield replace(event, cursor=str(seq))
            elif stored.state.ended:
                return
            else:
                await bell.wait(heard, _SAFETY_SECONDS)
    finally:
        case.watchers.remove(watch)
        executor.cache.release(case)


async def of_tenant(
    engine: "Engine", tenant: str, panel: str | None, after: str
) -> AsyncGenerator[Event, None]:
    """A cursor here is a place in the feed, and how many events of the next commit lie behind."""
    place, _, taken = after.partition("+")
    skip, bell = _number(taken or "0", after), engine.executor.committed
    while True:
        heard, end = bell.rings, engine.storage.feed.cursor()
        changes = await engine.storage.feed.changes(tenant, place, _PAGE)
        events = await _events(engine, tenant, changes, panel)
        for change in changes:
            seqs = _seqs(change)
            for count, seq in enumerate(seqs, 1):
                event = events.get((change.case_id, seq))
                if event and count > skip and (panel is None or panel in event.changed_panels):
                    cursor = change.cursor if seq == change.seq else f"{place}+{count}"
                    yield replace(event, cursor=cursor)
            place, skip = change.cursor, 0
        if not changes:
            # Other tenants' commits need not be passed over a second time.
            if int(end) >= int(place.partition("-")[0]):
                place, skip = end, 0
            await bell.wait(heard, _SAFETY_SECONDS)


def _seqs(change: Change) -> range:
    return range(change.seq - len(decode_outlines(change.outline)) + 1, change.seq + 1)


async def _events(
    engine: "Engine", tenant: str, changes: Sequence[Change], panel: str | None
) -> dict[tuple[str, int], Event]:
    spans: dict[str, range] = {}
    for change in changes:
        if panel is None or any(panel in each[2] for each in decode_outlines(change.outline)):
            first = spans.get(change.case_id) or _seqs(change)
            spans[change.case_id] = range(first.start, change.seq + 1)
    events = {}
    for case_id, span in spans.items():
        with suppress(NotFound):  # It has been erased or pruned meanwhile.
            stored = await engine.executor.read(tenant, case_id)
            for event in await engine.history.events(stored, span.start - 1, len(span)):
                events[case_id, event.seq] = event
    return events
