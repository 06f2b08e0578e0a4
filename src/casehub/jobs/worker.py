"""Workers: functions that offer a capability."""

import inspect
from collections.abc import Callable
from datetime import timedelta
from functools import cached_property, update_wrapper
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeAlias, TypeVar

from casehub.case.model.panels import Panels
from casehub.errors import InvalidInput
from casehub.jobs.conversion import Conversion
from casehub.limits import Limits
from casehub.values import Json, admit, check_name, copy

if TYPE_CHECKING:
    from casehub.hub.hub import Hub

P = ParamSpec("P")
R = TypeVar("R")
Seconds: TypeAlias = float | timedelta

_LONGEST = timedelta(days=365_000).total_seconds()
_LONGEST_BACKOFF = 300.0
_ASYNC_CONCURRENCY = 1000
_THREAD_CONCURRENCY = 32


class Decline(Exception):
    """Raise it, with the reason, to pass an item on. It is not retried and is not a failure."""


class WorkContext:
    """What a worker may know about the call."""

    def __init__(
        self,
        *,
        case_id: str,
        tenant: str,
        binding: str,
        attempt: int,
        idempotency_key: str,
        hub: Callable[[], "Hub"],
        panels: Panels,
        limits: Limits,
    ) -> None:
        self.case_id = case_id
        self.tenant = tenant
        self.binding = binding
        self.attempt = attempt
        """From 1, for this worker."""
        self.idempotency_key = idempotency_key
        """The same on every attempt of a plan item, across crashes, reroutes and `retry`."""
        self._hub = hub
        self._panels = panels
        self._limits = limits
        self._usage: Json = None

    @cached_property
    def hub(self) -> "Hub":
        """Acts as an operator of the case's tenant."""
        return self._hub()

    def panels(self) -> dict[str, dict[str, Any]]:
        """A copy of every panel, as it was when the binding fired."""
        panels: Panels = copy(self._panels)
        return panels

    def record_usage(self, usage: dict[str, Any]) -> None:
        """Log what the work cost, such as tokens, with its result."""
        self._usage, _ = admit(usage, "The usage", self._limits)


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
        usual = _THREAD_CONCURRENCY if self._threaded else _ASYNC_CONCURRENCY
        self.concurrency = at_least_one(
            usual if concurrency is None else concurrency, f"The concurrency of {what}"
        )
        self._takes_work = takes_second(function, f"The {what} must take (input) or (input, work).")
        self._conversion = Conversion(function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<worker {self.name} for {self.capability}>"


def worker(
    capability: str,
    *,
    name: str | None = None,
    timeout: Seconds | None = 300,
    attempts: int = 3,
    backoff: Seconds = 0.5,
    concurrency: int | None = None,
) -> Callable[[Callable[P, R]], Worker[P, R]]:
    """Offer a function of `(input)` or `(input, work)` for a capability.

    A plain `def` runs in a thread. Pydantic or dataclass annotations convert input and result.
    `backoff` is the first pause between attempts, and doubles. `concurrency` counts calls in one
    process: by default 1,000, or 32 in threads.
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
    )


def pause_after(failures: int, backoff: float) -> timedelta:
    """Doubles with each failure, up to five minutes unless `backoff` itself is longer."""
    doubled = backoff * 2 ** min(failures - 1, 32)
    return timedelta(seconds=min(doubled, max(backoff, _LONGEST_BACKOFF)))


def name_of(function: object, name: str | None, what: str) -> str:
    if not callable(function):
        raise InvalidInput(f"Only a function can be {what}, not {function!r:.80}.")
    usual = getattr(function, "__name__", type(function).__name__)
    return check_name(usual if name is None else name, f"the name of {what}")


def is_async(function: Callable[..., object]) -> bool:
    if isinstance(function, Worker):
        return not function._threaded
    return any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))


def takes_second(function: Callable[..., object], complaint: str) -> bool:
    """Whether it takes two arguments rather than one."""
    signature = inspect.signature(function)
    for arguments in ((None, None), (None,)):
        try:
            signature.bind(*arguments)
        except TypeError:
            continue
        return len(arguments) == 2
    raise InvalidInput(complaint)


def seconds(value: Seconds, what: str) -> float:
    number = value.total_seconds() if isinstance(value, timedelta) else value
    if not isinstance(number, int | float) or not 0 <= number <= _LONGEST:
        raise InvalidInput(f"{what} must be a number of seconds or a timedelta, not {value!r:.80}.")
    return number


def at_least_one(value: int, what: str) -> int:
    if type(value) is not int or value < 1:
        raise InvalidInput(f"{what} must be a whole number, 1 or more, not {value!r:.80}.")
    return value
