"""Observers: functions that hear of events after they are on disk."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Generic, ParamSpec, TypeVar

from casehub.case.model.facts import FACTS
from casehub.errors import InvalidInput
from casehub.jobs.options import Seconds, at_least_one, name_of, seconds, takes_second
from casehub.jobs.worker import is_async
from casehub.queries.events import Event, PlanItemEvent

P = ParamSpec("P")
R = TypeVar("R")


class Observer(Generic[P, R]):
    """What `@observer` makes of a function. Calling it calls the function."""

    def __init__(
        self,
        function: Callable[P, R],
        types: tuple[str, ...],
        *,
        name: str | None,
        timeout: Seconds | None,
        attempts: int,
        backoff: Seconds,
    ) -> None:
        update_wrapper(self, function, updated=())
        self.name = name_of(function, name, "an observer")
        what = f'observer "{self.name}"'
        self.timeout = None if timeout is None else seconds(timeout, f"The timeout of {what}")
        self.attempts = at_least_one(attempts, f"The attempts of {what}")
        self.backoff = seconds(backoff, f"The backoff of {what}")
        self._types = types
        self._function: Callable[..., R] = function
        self._threaded = not is_async(function)
        self._takes_hub = takes_second(
            function, "Hub", f"The {what} must take (event) or (event, hub)."
        )

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<observer {self.name}>"


def observer(
    *events: type[Event],
    name: str | None = None,
    timeout: Seconds | None = 300,
    attempts: int = 5,
    backoff: Seconds = 0.25,
) -> Callable[[Callable[P, R]], Observer[P, R]]:
    """Call a function of `(event)` or `(event, hub)` for each event of these classes.

    Calls come at least once and in no order. One that has used up its attempts is parked until
    the case's `retry`. The name is how stored calls find the function again after a restart.
    """
    if not events or not all(isinstance(kind, type) and issubclass(kind, Event) for kind in events):
        raise InvalidInput("@observer needs event classes, as in @observer(PlanItemCompleted).")
    types = tuple(sorted({name for kind in events for name in _type_names(kind)}))
    return lambda function: Observer(
        function, types, name=name, timeout=timeout, attempts=attempts, backoff=backoff
    )


def _type_names(kind: type[Event]) -> list[str]:
    if kind is Event:
        # An observer that remembers something would otherwise hear of that, and go on for ever.
        return [name for name in FACTS if name not in ("MemoryQueued", "SubjectsNoted")]
    if kind is PlanItemEvent:
        return [each.__name__ for each in kind.__subclasses__()]
    return [kind.__name__]
