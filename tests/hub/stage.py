"""A hub that a test can restart, and workers that a test can watch or answer for."""

import asyncio
import inspect
import os
from contextlib import AsyncExitStack, aclosing
from datetime import timedelta

import pytest

from casehub import Principal, observer, open_hub, worker

PATIENCE = int(os.environ.get("CASEHUB_TEST_PATIENCE", "60"))
"""Seconds after which a test that would hang fails instead."""


in_memory = pytest.mark.parametrize("db", [":memory:"])
"""For a test to which the database makes no difference."""


class Stage:
    def __init__(self, db, clock, *, restarts=False):
        self.db, self.clock, self.restarts = db, clock, restarts
        self._stack, self._options = AsyncExitStack(), {}

    async def open(self, *definitions, **options):
        self._options = {"clock": self.clock, "drain": 0, "definitions": definitions}
        return await self.restart(**options)

    async def restart(self, **options):
        await self.close()
        self._options.update(options)
        self.hub = await self._stack.enter_async_context(open_hub(self.db, **self._options))
        return self.hub

    async def close(self):
        await self._stack.aclose()

    async def interlude(self):
        """Nothing, or a restart: a test that calls this runs both ways."""
        if self.restarts:
            await self.restart()

    async def start(self, definition, input=None, *workers, children=(), **options):
        await self.open(definition, *children, workers=workers, **options)
        return await self.another(input)

    async def another(self, input=None, **options):
        name = self._options["definitions"][0].name
        return self.case((await self.hub.start(name, input, **options)).id)

    def case(self, id):
        return Followed(self, id)

    def person(self, name, *groups, roles=()):
        return self.hub.acting_as(Principal(name, groups=groups, roles=roles))

    async def advance(self, **duration):
        await self.clock.advance(timedelta(**duration))


class Followed:
    """A `Case` of whichever hub is open, with the questions that tests ask of it."""

    def __init__(self, stage, id):
        self._stage, self.id = stage, id

    def __getattr__(self, name):
        return getattr(self._stage.hub.case(self.id), name)

    async def settled(self):
        return await self.settle(timeout=PATIENCE)

    async def after(self, path, value):
        """The view once a signal has had all its effects."""
        await self.signal(path, value)
        return await self.settled()

    async def logged(self, type, binding=None):
        events = await self.events()
        return [each for each in events if each.type == type and binding in (None, each.binding)]

    async def fired(self, binding=None):
        return [event.binding for event in await self.logged("PlanItemOpened", binding)]

    async def until(self, *types, after=0):
        """The next event of one of these types."""
        events = self._stage.hub.subscribe(case_id=self.id, after=after)
        async with asyncio.timeout(PATIENCE), aclosing(events):
            async for event in events:
                if event.type in types:
                    return event
        raise AssertionError(f"The case ended with no {' or '.join(types)}.")

    async def tasks(self):
        return await self._stage.hub.tasks(case_id=self.id)

    async def task(self):
        [only] = await self.tasks()
        return only

    async def answer(self, outcome=None, **data):
        await self._stage.hub.complete_task((await self.task()).id, outcome, data=data)

    async def children(self):
        started = await self.logged("ChildStarted")
        return [self._stage.case(event.data["child"]) for event in started]


def giving(capability, result=True, **options):
    """A worker that returns `result`, or what it makes of the input, or raises it.

    `inputs` and `keys` are what it has been called with.
    """
    options.setdefault("name", capability)

    @worker(capability, **options)
    async def give(input, work):
        give.inputs.append(input)
        give.keys.append(work.idempotency_key)
        if isinstance(give.result, Exception):
            raise give.result
        value = give.result(input) if callable(give.result) else give.result
        return await value if inspect.isawaitable(value) else value

    give.inputs, give.keys, give.result = [], [], result
    return give


def hearing(*kinds, name="audit", **options):
    """An observer that keeps its `events`, and raises its `error` while it has one."""

    @observer(*kinds, name=name, **options)
    async def hear(event):
        hear.events.append(event)
        if hear.error:
            raise hear.error

    hear.events, hear.error = [], None
    return hear


def held(capability, **options):
    """A worker whose every call, from `await it.call()`, waits for the test to answer it."""
    calls = asyncio.Queue()
    options.setdefault("name", capability)

    @worker(capability, **options)
    async def hold(input, work):
        call = Call(input, work)
        calls.put_nowait(call)
        hold.count += 1
        try:
            return await call.result
        except asyncio.CancelledError:
            call.cancellation.set()
            raise

    hold.count = 0
    hold.call = lambda: soon(calls.get())
    return hold


class Call:
    def __init__(self, input, work):
        self.input, self.work = input, work
        self.result = asyncio.get_running_loop().create_future()
        self.cancellation = asyncio.Event()

    async def answer(self, result=True):
        """Returns when the case has taken the result, kept it or refused it."""
        case = Followed(self.work, self.work.case_id)
        seq = (await case.view()).seq
        self.result.set_result(result)
        await case.until("PlanItemCompleted", "ResultKept", "ResultRefused", after=seq)

    async def cancelled(self):
        await soon(self.cancellation.wait())


async def soon(awaitable):
    return await asyncio.wait_for(awaitable, PATIENCE)


async def set_by_thread(event):
    assert await asyncio.to_thread(event.wait, PATIENCE)
