"""Many requests to one service, a few at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_AT_A_TIME = 4


async def fan_out(call: Callable[[T], Awaitable[R]], items: Iterable[T]) -> list[R]:
    """The results in order. The first failure is raised as it is, once the rest have stopped."""
    waiting = enumerate(items)
    results: dict[int, R] = {}

    async def work() -> None:
        for index, item in waiting:
            results[index] = await call(item)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(_AT_A_TIME):
                group.create_task(work())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [results[index] for index in range(len(results))]
