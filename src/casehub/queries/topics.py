"""Who is waiting for which commits.

One task follows the feed for all subscribers, and wakes only those whom a commit concerns.
"""

import asyncio
from collections.abc import Callable, Coroutine, Hashable, Iterator
from contextlib import contextmanager
from contextvars import Context
from typing import Any, TypeVar

from casehub.storage.database import Feed
from casehub.wakeup import Wakeup

T = TypeVar("T")

_POLL_SECONDS = 0.5
"""Word of another process's commit can be lost."""
_REFRESH_SECONDS = 30.0
"""How often everyone looks, so that an idle subscriber's place does not fall far behind."""
_READS_KEPT = 4


class Topic:
    """The commits of one tenant, or of one case."""

    def __init__(self) -> None:
        self.news = Wakeup()
        self.subscribers = 0
        self._reads: dict[Hashable, asyncio.Task[Any]] = {}
        """Those begun since the latest news."""

    def announce(self) -> None:
        self._reads = {}
        self.news.set_off()

    async def shared(
        self, key: Hashable, read: Callable[[], Coroutine[Any, Any, T]], *, fresh: bool
    ) -> T:
        """What `read` gives, which runs once for all who ask with one key.

        Whoever wants it `fresh` joins only a read that is still under way.
        """
        task = self._reads.get(key)
        if task is None or (task.done() and (fresh or _has_failed(task))):
            task = self._reads[key] = asyncio.create_task(read())
            task.add_done_callback(_has_failed)
            if len(self._reads) > _READS_KEPT:
                del self._reads[next(iter(self._reads))]
        found: T = await asyncio.shield(task)
        return found


class Topics:
    def __init__(self, feed: Feed, committed: Wakeup) -> None:
        """`committed` is set off after the commits of this process, and of others."""
        self._feed = feed
        self._committed = committed
        self._topics: dict[tuple[str, str | None], Topic] = {}
        self._following: asyncio.Task[None] | None = None

    @contextmanager
    def subscribed(self, tenant: str, case_id: str | None = None) -> Iterator[Topic]:
        topic = self._topics.setdefault((tenant, case_id), Topic())
        topic.subscribers += 1
        try:
            yield topic
        finally:
            topic.subscribers -= 1
            if not topic.subscribers:
                del self._topics[tenant, case_id]

    def mark(self, topic: Topic) -> int:
        """Call it before a read. `wait` then misses nothing that the read has missed."""
        if self._following is None or self._following.done():
            following = self._follow(self._feed.cursor())
            self._following = asyncio.create_task(following, context=Context())
        return topic.news.count

    async def wait(self, topic: Topic, mark: int) -> None:
        await topic.news.wait(mark, 2 * _REFRESH_SECONDS)

    async def _follow(self, place: str) -> None:
        now = asyncio.get_running_loop().time
        refreshed = now()
        try:
            while self._topics:
                commits = self._committed.count
                place, cases = await self._feed.changed_cases(place)
                for key in {*cases, *((tenant, None) for tenant, _ in cases)}:
                    if topic := self._topics.get(key):
                        topic.announce()
                if now() - refreshed > _REFRESH_SECONDS:
                    refreshed = now()
                    self._announce_to_all()
                await self._committed.wait(commits, _POLL_SECONDS)
        except Exception:
            # Each subscriber meets the failure in a read of its own, or else starts this again.
            await asyncio.sleep(_POLL_SECONDS / 10)
        finally:
            self._announce_to_all()

    def _announce_to_all(self) -> None:
        for topic in self._topics.values():
            topic.announce()


def _has_failed(task: "asyncio.Task[Any]") -> bool:
    """Asking also keeps asyncio from logging a failure that nobody was left to hear of."""
    return task.cancelled() or task.exception() is not None
