"""A store with an event loop of its own, for a program that has none. It survives a fork."""

import asyncio
import ctypes
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from weakref import WeakSet

from casehub.memory.blocking import run_on
from casehub.memory.store import MemoryStore, close


class OwnLoop:
    """Runs a store on a thread. A forked child makes its own store and thread on first use."""

    def __init__(self, first: MemoryStore, after_fork: Callable[[], MemoryStore]) -> None:
        self._store = first
        self._after_fork = after_fork
        self._lock = threading.Lock()
        self._inherited = False
        self._closed = False
        self._start()
        _open.add(self)

    def locate(self) -> tuple[MemoryStore, asyncio.AbstractEventLoop | None]:
        with self._lock:
            if self._closed:
                return self._store, None
            if self._inherited:
                self._store = self._after_fork()
                self._start()
                self._inherited = False
            return self._store, self._loop

    def close(self) -> None:
        with self._lock:
            running = not (self._closed or self._inherited)
            self._closed = True
        _open.discard(self)
        if running:
            try:
                run_on(self._loop, lambda: close(self._store))
            finally:
                self._loop.call_soon_threadsafe(self._stop.set)
                self._thread.join()

    def _start(self) -> None:
        self._stop = asyncio.Event()
        started: Future[asyncio.AbstractEventLoop] = Future()

        async def serve() -> None:
            started.set_result(asyncio.get_running_loop())
            await self._stop.wait()

        self._thread = threading.Thread(
            target=lambda: asyncio.run(serve()), name="casehub-memory", daemon=True
        )
        self._thread.start()
        self._loop = started.result()

    def _leave_to_parent(self) -> None:
        # The finalizers of these would shut sockets that the parent still uses, so they must not
        # run even when the interpreter exits.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object((self._store, self._loop, self._stop)))
        self._lock = threading.Lock()
        self._inherited = True


_open: WeakSet[OwnLoop] = WeakSet()


def _after_fork() -> None:
    for own in _open:
        own._leave_to_parent()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
