"""`WorkContext`: what a worker may know about its call, and how it makes its progress last."""

import functools
import inspect
from collections.abc import Awaitable, Callable, Iterable
from datetime import datetime
from functools import cached_property
from typing import Any, ParamSpec, TypeVar, overload

from casehub import bridge, threads
from casehub.case.model.panels import Panels
from casehub.errors import CasehubError
from casehub.hub.hub import Hub
from casehub.jobs.options import Seconds
from casehub.jobs.work.calls import WorkCall
from casehub.jobs.work.run import Run
from casehub.jobs.work.steps import Step, current_step
from casehub.jobs.work.waits import LEFT_OUT, Waits, last_call
from casehub.limits import Limits
from casehub.values import admit, copy

P = ParamSpec("P")
T = TypeVar("T")


class WorkContext:
    """A worker that takes a second argument is given one.

    After a wait, a crash or a failed attempt, the worker runs again from its top. Each call of
    `step`, `receive`, `ask` and `sleep` that has ended before then ends at once, in the same way.
    """

    def __init__(
        self, call: WorkCall, run: Run, hub_for: Callable[[WorkCall], Hub], limits: Limits
    ) -> None:
        self.case_id = call.case_id
        self.tenant = call.tenant
        self.binding = call.item.binding
        self.attempt = call.item.attempt
        """From 1, for this worker."""
        self._call = call
        self._run = run
        self._hub_for = hub_for
        self._limits = limits
        self._home = bridge.HomeLoop()

    @property
    def idempotency_key(self) -> str:
        """The same on every attempt of a plan item, across crashes, reroutes and `retry`.

        Inside a step, it is that step's own.
        """
        call = self._call
        return f"{call.key_prefix}{self.case_id}-{call.item.id}{current_step.get() or ''}"

    @cached_property
    def hub(self) -> Hub:
        """Acts as an operator of the case's tenant."""
        return self._hub_for(self._call)

    def panels(self) -> dict[str, dict[str, Any]]:
        """A copy of every panel, as it was when the binding fired."""
        panels: Panels = copy(self._call.panels)
        return panels

    def record_usage(self, usage: dict[str, Any]) -> None:
        """Log what the work cost, such as tokens, with its result."""
        self._call.usage, _ = admit(usage, "The usage", self._limits)

    def blocking(self) -> "BlockingWork":
        """`step`, `receive`, `ask` and `sleep` as plain calls, for a worker that is a `def`."""
        return BlockingWork(self)

    @overload
    async def step(
        self, name: str, function: Callable[P, Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs
    ) -> T: ...

    @overload
    async def step(
        self, name: str, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T: ...

    async def step(
        self, name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any
    ) -> Any:
        """Call a plain or async function, and return once its result is on disk.

        When the worker runs again, this gives that result without the call. An exception is not
        recorded. A return annotation converts the result, as it does for a worker.
        """
        step = Step(self._run, name, function, self._limits)
        call = functools.partial(function, *args, **kwargs)
        return await self._home.run(self._step(step, call))

    async def receive(self, reference: str, *, timeout: Seconds | None = None) -> Any:
        """The next message sent to `reference` in this tenant. Raises `TimeoutError`."""
        return await self._home.run(self._waits.receive(reference, timeout))

    async def ask(
        self,
        title: str,
        *,
        shows: object = None,
        outcomes: Iterable[str] = (),
        form: object = None,
        groups: Iterable[str] = LEFT_OUT,
        users: Iterable[str] = LEFT_OUT,
        exclude: Iterable[str] = (),
        due: Seconds | datetime | str | None = None,
        priority: float = 0,
    ) -> dict[str, Any]:
        """Open a task, and give the answer's data with `outcome` and `completedBy`.

        `form` is a JSON Schema or a Pydantic model. Past `due` it is overdue, and stays open.
        """
        asking = self._waits.ask(
            title,
            shows=shows,
            outcomes=outcomes,
            form=form,
            groups=groups,
            users=users,
            exclude=exclude,
            due=due,
            priority=priority,
        )
        return await self._home.run(asking)

    async def sleep(self, duration: Seconds) -> None:
        """Pause by the hub's clock, through any restart."""
        await self._home.run(self._waits.sleep(duration))

    async def _step(self, step: Step, call: Callable[[], Any]) -> Any:
        with self._run.calling():
            if not (recorded := await step.begin()):
                outer = current_step.set(step.key_suffix)
                try:
                    value = await threads.call(call, quota=self._call.threads)
                finally:
                    current_step.reset(outer)
                    last_call.set(step.key)  # One that raises now may succeed in the next run.
                recorded = await step.finish(value)
        last_call.set(step.key)
        return step.value_of(recorded)

    @cached_property
    def _waits(self) -> Waits:
        return Waits(self._run, self.tenant, self._limits)


class _Unwound(BaseException):
    """Takes a plain worker's thread out of a run that is over. `except Exception` lets it pass."""


class BlockingWork:
    """What `WorkContext.blocking` gives."""

    def __init__(self, work: WorkContext) -> None:
        self._work = work

    receive = bridge.blocking(WorkContext.receive)
    ask = bridge.blocking(WorkContext.ask)
    sleep = bridge.blocking(WorkContext.sleep)

    @overload
    def step(
        self, name: str, function: Callable[P, Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs
    ) -> T: ...

    @overload
    def step(
        self, name: str, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T: ...

    def step(self, name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """A plain function runs on the worker's own thread, with whatever that thread holds."""
        work = self._work
        if inspect.iscoroutinefunction(function):
            return self._on_loop(lambda: work.step(name, function, *args, **kwargs))
        step = Step(work._run, name, function, work._limits)
        if not (recorded := self._on_loop(step.begin)):
            outer = current_step.set(step.key_suffix)
            try:
                value = function(*args, **kwargs)
                if inspect.isawaitable(awaitable := value):
                    value = self._on_loop(lambda: awaitable)
            finally:
                current_step.reset(outer)
            recorded = self._on_loop(lambda: step.finish(value))
        return step.value_of(recorded)

    def _call(self, start: Callable[[WorkContext], Awaitable[T]]) -> T:
        return self._on_loop(lambda: start(self._work))

    def _on_loop(self, start: Callable[[], Awaitable[T]]) -> T:
        self._work._home.refuse_fork()
        return bridge.run_on(
            self._work._home.loop,
            start,
            stopped=_Unwound(),
            would_deadlock=CasehubError(
                "work.blocking() is for a worker that is a plain function. Here, await work itself."
            ),
        )
