"""Workers: functions that offer a capability."""

import inspect
from collections.abc import Callable
from concurrent.futures import Executor
from functools import update_wrapper
from typing import Generic, ParamSpec, TypeVar

from casehub.errors import InvalidInput
from casehub.jobs import options
from casehub.jobs.conversion import Conversion
from casehub.jobs.options import Seconds, at_least_one, name_of, seconds, takes_second
from casehub.values import check_name

P = ParamSpec("P")
R = TypeVar("R")

_ASYNC_CONCURRENCY = 1000
_THREAD_CONCURRENCY = 32


class Decline(Exception):
    """Raise it, with the reason, to pass an item on. It is not retried and is not a failure."""


class GiveUp(Exception):
    """Raise it, with the reason, for a failure that no further attempt by this worker can mend."""


class RetryAfter(Exception):
    """Raise it to be called again no sooner than this. It uses no attempt, and is no failure."""

    def __init__(self, seconds: Seconds, reason: str = "") -> None:
        super().__init__(seconds, reason)
        self.seconds = options.seconds(seconds, "The pause of RetryAfter")
        self.reason = str(reason)

    def __str__(self) -> str:
        return self.reason or f"It asked to wait for {self.seconds:g} s."


class Worker(Generic[P, R]):
    """What `@worker` makes of a function. Calling it calls the function."""

    def __init__(
        self,
        function: Callable[P, R],
        capability: str,
        *,
        name: str | None,
        timeout: Seconds | None,
        attempts: int,
        backoff: Seconds,
        concurrency: int | None,
        rate: str | None = None,
        executor: Executor | None = None,
    ) -> None:
        update_wrapper(self, function, updated=())
        self.capability = capability
        self.name = name_of(function, name, "a worker")
        what = f'worker "{self.name}"'
        self.timeout = None if timeout is None else seconds(timeout, f"The timeout of {what}")
        self.attempts = at_least_one(attempts, f"The attempts of {what}")
        self.backoff = seconds(backoff, f"The backoff of {what}")
        self._function: Callable[..., R] = function
        self._threaded = not is_async(function)
        self._rate = None if rate is None else options.rate(rate, f"The rate of {what}")
        self._executor = executor
        usual = _THREAD_CONCURRENCY if self._threaded else _ASYNC_CONCURRENCY
        # The standard library's executors say how many calls they run at once.
        usual = getattr(executor, "_max_workers", None) or usual
        self.concurrency = at_least_one(
            usual if concurrency is None else concurrency, f"The concurrency of {what}"
        )
        self._takes_work = takes_second(
            function, "WorkContext", f"The {what} must take (input) or (input, work)."
        )
        self._conversion = Conversion(function)
        if executor is not None:
            self._check_executor(what)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<worker {self.name} for {self.capability}>"

    def _check_executor(self, what: str) -> None:
        if not isinstance(self._executor, Executor):
            raise InvalidInput(
                f"The executor of {what} must be a concurrent.futures.Executor, "
                f"such as ProcessPoolExecutor(), not {self._executor!r:.80}."
            )
        if self._takes_work or not self._threaded:
            raise InvalidInput(
                f"The {what} runs on an executor, where it cannot reach the hub. "
                "Make it a plain def that takes only its input."
            )


def worker(
    capability: str,
    *,
    name: str | None = None,
    timeout: Seconds | None = 300,
    attempts: int = 3,
    backoff: Seconds = 0.5,
    concurrency: int | None = None,
    rate: str | None = None,
    executor: Executor | None = None,
) -> Callable[[Callable[P, R]], Worker[P, R]]:
    """Offer a function of `(input)` or `(input, work)` for a capability.

    A plain `def` runs in a thread. Pydantic or dataclass annotations convert input and result.
    `backoff` is the first pause between attempts, and doubles. `concurrency` counts calls in one
    process: by default 1,000, or 32 in threads. `rate`, such as "5/s", bounds the calls that begin
    in all processes together. With an `executor`, a plain `def` runs there.
    """
    if callable(capability):
        raise InvalidInput('@worker needs a capability, as in @worker("score").')
    check_name(capability, "a worker's capability")
    return lambda function: Worker(
        function,
        capability,
        name=name,
        timeout=timeout,
        attempts=attempts,
        backoff=backoff,
        concurrency=concurrency,
        rate=rate,
        executor=executor,
    )


def is_async(function: Callable[..., object]) -> bool:
    if isinstance(function, Worker):
        return not function._threaded
    return any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
