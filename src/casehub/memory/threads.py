"""Calling a caller's function, blocking or async, without blocking the event loop."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


async def call(function: Callable[..., T | Awaitable[T]], *arguments: object) -> T:
    if inspect.iscoroutinefunction(function):
        answer: T | Awaitable[T] = function(*arguments)
    else:
        answer = await asyncio.wrap_future(_start(lambda: function(*arguments)))
    return await answer if inspect.isawaitable(answer) else answer


def _start(function: Callable[[], T]) -> Future[T]:
    """A call that hangs past its deadline must hold up neither a pool nor the process's exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()
    context = contextvars.copy_context()

    def run() -> None:
        try:
            future.set_result(context.run(function))
        except StopIteration:
            # An asyncio future refuses this one exception, and would wait for ever.
            future.set_exception(RuntimeError("The function raised StopIteration."))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="casehub-memory-call", daemon=True).start()
    return future
