"""Keeps the model of one shelf up to date."""

import asyncio
import contextvars
import logging
import pickle
from collections.abc import Sequence
from contextlib import suppress
from time import monotonic

from casehub.errors import CasehubError
from casehub.learning.learned.model import Model
from casehub.learning.learned.process import fit_in_child
from casehub.storage.tables.precedents import Precedents, ShelfHead

logger = logging.getLogger("casehub")

_MOST_LESSONS = 50_000
_PAGE = 500
_GROWTH = 1.02
"""A shelf that has changed by this factor is fitted again at once."""
_REST = 10
"""After a lesser change, it is when this many times the length of the last fit have passed."""
_SECONDS_AFTER_FAILURE = 10.0


class Learner:
    def __init__(
        self, table: Precedents, shelf: str, names: Sequence[str], turns: asyncio.Semaphore
    ) -> None:
        self.waiting = 0
        """How many starts are waiting for a fit."""
        self._table = table
        self._shelf = shelf
        self._names = names
        self._turns = turns
        self._model: Model | None = None
        self._fitted_at = ShelfHead(0, -1)
        self._rest_until = 0.0
        self._failed = False
        self._follower: asyncio.Task[None] | None = None
        self._changed = asyncio.Event()
        self._fit_ended = asyncio.Event()

    async def model(self, head: ShelfHead) -> Model | None:
        """Waits for a fit if there is no model, or one that misses half of the shelf or more."""
        if head != self._fitted_at:
            self.look_again()
        while self._is_unusable(head) and self._follower and not self._follower.done():
            if self._failed and monotonic() < self._rest_until:
                break
            self.waiting += 1
            try:
                await self._fit_ended.wait()
            finally:
                self.waiting -= 1
        return None if self._fitted_at.generation < head.generation else self._model

    def look_again(self) -> None:
        """The shelf may have changed."""
        self._changed.set()
        if self._follower is None or self._follower.done():
            # It outlives the call that sets it off, and so takes none of that call's context.
            self._follower = asyncio.create_task(self._follow(), context=contextvars.Context())

    async def close(self) -> None:
        if self._follower:
            self._follower.cancel()
            await asyncio.wait([self._follower])

    def _is_unusable(self, head: ShelfHead) -> bool:
        filled, generation = self._fitted_at
        return generation < head.generation or 2 * filled <= head.filled

    async def _follow(self) -> None:
        try:
            while self._changed.is_set():
                self._changed.clear()
                head = await self._table.head(self._shelf)
                if head and head != self._fitted_at:
                    await self._catch_up(head)
        except CasehubError as error:
            logger.warning("Precedents cannot be read, so no model is fitted. %s", error)
        finally:
            self._wake_waiters()

    async def _catch_up(self, head: ShelfHead) -> None:
        erased = head.generation > self._fitted_at.generation
        if erased:
            self._model = None
        urgent = erased or head.filled >= _GROWTH * self._fitted_at.filled
        rest = self._rest_until - monotonic()
        if rest <= 0 or (urgent and not self._failed):
            await self._fit(head)
            return
        with suppress(TimeoutError):
            await asyncio.wait_for(self._changed.wait(), rest)
        self._changed.set()

    async def _fit(self, head: ShelfHead) -> None:
        async with self._turns:
            began = monotonic()
            try:
                self._model = await fit_in_child(self._names, await self._pages(head))
                self._fitted_at, self._failed = head, False
            except CasehubError as error:
                self._failed = True
                logger.warning("No new model of the precedents could be fitted. %s", error)
        rest = _REST * (monotonic() - began)
        self._rest_until = monotonic() + max(rest, _SECONDS_AFTER_FAILURE if self._failed else 0)
        self._wake_waiters()

    async def _pages(self, head: ShelfHead) -> list[bytes]:
        """Each is packed at once, which keeps the garbage collector's rounds short."""
        pages, lessons = [], 0
        for up_to in range(head.filled, 0, -_PAGE):
            page = await self._table.rows(self._shelf, up_to - _PAGE, up_to)
            pages.append(pickle.dumps(page))
            lessons += sum(each.data is not None for each in page)
            if lessons >= _MOST_LESSONS:
                break
            await asyncio.sleep(0)
        return pages

    def _wake_waiters(self) -> None:
        self._fit_ended.set()
        self._fit_ended = asyncio.Event()
