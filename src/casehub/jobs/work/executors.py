"""Calling workers' functions on the executors that they name."""

import sys
from collections.abc import Callable
from concurrent import futures  # Naming its ProcessPoolExecutor imports multiprocessing.
from concurrent.futures import BrokenExecutor, Executor, Future
from contextvars import copy_context
from functools import partial, reduce
from threading import Lock
from typing import Any


class Executors:
    """A process pool is of no more use once one of its processes has died, so it is replaced."""

    def __init__(self) -> None:
        self._replacements: dict[Executor, Executor] = {}
        self._lock = Lock()

    def submit(
        self, executor: Executor, function: Callable[..., Any], given: object
    ) -> "Future[Any]":
        """It may block, as when a pool starts a process."""
        if isinstance(executor, futures.ThreadPoolExecutor):
            function = _InContext(function)
        with self._lock:
            try:
                return self._replacements.get(executor, executor).submit(function, given)
            except BrokenExecutor:
                if not isinstance(executor, futures.ProcessPoolExecutor):
                    raise
                self._replacements[executor] = _pool_like(executor)
                return self._replacements[executor].submit(function, given)

    def close(self) -> None:
        """The executors that were given remain their owners' to shut down."""
        for pool in list(self._replacements.values()):
            pool.shutdown(wait=False, cancel_futures=True)


class _InContext:
    """A pool's thread would otherwise pass on one job's context variables to the next."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._context = function, copy_context()

    def __call__(self, given: object) -> Any:
        return self._context.run(self._function, given)

    def __reduce__(self) -> tuple[object, ...]:
        """A pool of interpreters is one of threads too, and a context cannot go there."""
        return partial, (self._function,)


def keep_picklable(function: Callable[..., object]) -> None:
    """Pickle finds a function by its name, which a decorator has given to the worker."""
    name = getattr(function, "__qualname__", "")
    module = sys.modules.get(getattr(function, "__module__", ""))
    named = reduce(lambda holder, part: getattr(holder, part, None), name.split("."), module)
    if getattr(named, "__wrapped__", None) is function:
        function.__qualname__ = f"{name}.__wrapped__"


def _pool_like(pool: Any) -> Executor:
    # A pool has no public way to tell how it was made.
    return futures.ProcessPoolExecutor(
        pool._max_workers,
        pool._mp_context,
        pool._initializer,
        pool._initargs,
        max_tasks_per_child=pool._max_tasks_per_child,
    )
