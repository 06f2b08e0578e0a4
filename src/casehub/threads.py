"""Running a user's blocking function without letting it hold anything else up."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any


def in_thread(function: Callable[..., Any], *arguments: Any) -> "asyncio.Future[Any]":
    """Each call has a daemon thread of its own.

    One that never returns then uses up no pool, and does not keep the process from ending.
    """
    loop = asyncio.get_running_loop()
    done = loop.create_future()
    context = contextvars.copy_context()

    def report(settle: Callable[[Any], None], outcome: Any) -> None:
        if not done.done():
            settle(outcome)

    def run() -> None:
        settle: Callable[[Any], None] = done.set_result
        try:
            outcome = context.run(function, *arguments)
        except BaseException as error:
            # A future cannot carry StopIteration, and SystemExit would end the event loop.
            plain = isinstance(error, Exception) and not isinstance(error, StopIteration)
            settle, outcome = done.set_exception, error if plain else RuntimeError(repr(error))
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(report, settle, outcome)

    threading.Thread(target=run, name="casehub-worker", daemon=True).start()
    return done
