"""Server-sent events, for as long as the caller listens and their token stands."""

import asyncio
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from itertools import count
from typing import Any

from fastapi import HTTPException, Response
from starlette.types import Receive, Scope, Send

from casehub import CasehubError, Event, InvalidInput
from casehub.server.access import Caller
from casehub.server.problems import problem_of
from casehub.values import encode

_CURSOR = re.compile(r"[!-~]{1,200}")
_FIRST_LOOK_SECONDS = 0.05
_QUIET_SECONDS = 1.0
# Proxies drop a connection that stays silent.
_QUIET_SPELLS_PER_HEARTBEAT = 15
# Under WSGI a stream holds a thread, and is told neither that its listener has gone nor that the
# server is stopping. So it ends well within gunicorn's 30 s of grace, and the listener resumes.
_WSGI_SECONDS = 10.0


class EventStream(Response):
    media_type = "text/event-stream"

    def __init__(self, caller: Caller, events: AsyncGenerator[Event, None], cursor: str) -> None:
        if not _CURSOR.fullmatch(cursor):
            raise InvalidInput(f"{cursor!r:.80} is not the cursor of an event.")
        self.status_code, self.background = 200, None
        self.init_headers({"X-Accel-Buffering": "no"})
        self._caller = caller
        self._events = events
        self._cursor = cursor

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._coming = self._next()
        ends: list[asyncio.Future[Any]] = [
            asyncio.ensure_future(_hung_up(receive)),
            asyncio.ensure_future(self._caller.site.closing.wait()),
        ]
        if under_wsgi := "wsgi_environ" in scope:
            ends.append(asyncio.ensure_future(asyncio.sleep(_WSGI_SECONDS)))
        async with aclosing(self._events):
            try:
                # There, a write to a listener who has gone never returns.
                with suppress(TimeoutError):
                    async with asyncio.timeout(2 * _WSGI_SECONDS if under_wsgi else None):
                        await self._respond(send, ends)
            finally:
                for task in (self._coming, *ends):
                    task.cancel()
                await asyncio.gather(self._coming, *ends, return_exceptions=True)

    async def _respond(self, send: Send, ends: list[asyncio.Future[Any]]) -> None:
        async def write(frame: bytes, *, more: bool = True) -> None:
            await send({"type": "http.response.body", "body": frame, "more_body": more})

        # A cursor that is refused at once can still have a status of its own.
        await asyncio.wait([self._coming], timeout=_FIRST_LOOK_SECONDS)
        if self._coming.done():
            self._coming.result()
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        # Whoever is cut off before the first event resumes from here, and so misses nothing.
        await write(b"retry: 1000\nid: %s\n\n" % self._cursor.encode())
        try:
            async with aclosing(self._frames(ends)) as frames:
                async for frame in frames:
                    await write(frame)
        except (CasehubError, HTTPException) as error:
            await write(b"event: problem\ndata: %s\n\n" % encode(problem_of(error)))
        await write(b"", more=False)

    async def _frames(self, ends: list[asyncio.Future[Any]]) -> AsyncGenerator[bytes, None]:
        quiet_spells = count(1)
        while True:
            await asyncio.wait(
                [self._coming, *ends], timeout=_QUIET_SECONDS, return_when=asyncio.FIRST_COMPLETED
            )
            if any(end.done() for end in ends):
                return
            await self._caller.require_standing()
            if not self._coming.done():
                if next(quiet_spells) % _QUIET_SPELLS_PER_HEARTBEAT == 0:
                    yield b":\n\n"
            elif event := self._coming.result():
                yield b"id: %s\ndata: %s\n\n" % (event.cursor.encode(), _one_line(event))
                self._coming = self._next()
            else:
                yield b"event: end\ndata: {}\n\n"
                return

    def _next(self) -> asyncio.Future[Event | None]:
        return asyncio.ensure_future(anext(self._events, None))


def _one_line(event: Event) -> bytes:
    """Some clients split lines wherever Unicode does, and JSON leaves these three as they are."""
    data = encode(event)
    for separator in "\x85\u2028\u2029":
        data = data.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return data


async def _hung_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
