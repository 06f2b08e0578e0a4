"""Doing at once what is asked for at once."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Batches(Generic[T, R]):
    """What is added under one key in one pass of the event loop shares one call of `run`."""

    def __init__(self, run: Callable[[str, Sequence[T]], Awaitable[Sequence[R]]]) -> None:
        self._run = run
        self._gathering: dict[str, tuple[list[T], asyncio.Task[Sequence[R]]]] = {}

    async def add(self, key: str, value: T) -> R:
        """Its own part of the batch's result. Cancelling one caller cancels the batch."""
        if key not in self._gathering:
            self._gathering[key] = [], asyncio.create_task(self._run_gathered(key))
        values, batch = self._gathering[key]
        position = len(values)
        values.append(value)
        return (await batch)[position]

    async def _run_gathered(self, key: str) -> Sequence[R]:
        await asyncio.sleep(0)  # An eager task starts before its first value has been added.
        values, _ = self._gathering.pop(key)
        return await self._run(key, values)
