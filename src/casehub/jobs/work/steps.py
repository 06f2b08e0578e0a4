"""A step: a function whose result is stored, and given back when its worker runs again."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from casehub.case.model.progress import CallKey, Recorded
from casehub.errors import InvalidInput
from casehub.jobs.conversion import Conversion
from casehub.jobs.work.run import Run
from casehub.jobs.worker import GiveUp
from casehub.limits import Limits
from casehub.values import admit, check_name, digest

current_step: ContextVar[str | None] = ContextVar("step", default=None)
"""Inside a step's function, what sets its idempotency key apart from the item's."""

_MOST_STEPS = 100_000


class Misuse(InvalidInput, GiveUp):
    """A worker's own mistake. Another attempt would only repeat it."""


@contextmanager
def as_misuse(place: str = "") -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise Misuse(f"{place}{error}") from None


class Step:
    """One call of `work.step`. Whoever has it calls the function, between `begin` and `finish`."""

    def __init__(self, run: Run, name: str, function: Callable[..., Any], limits: Limits) -> None:
        with as_misuse():
            self._name = check_name(name, "the name of a step")
        if name.isspace():
            raise Misuse("The name of a step is blank. It is how the step is found again.")
        if not callable(function):
            raise Misuse(
                f'Step "{name}" needs a function, not {type(function).__name__}. Pass the function '
                "and its arguments, as in work.step(name, function, argument)."
            )
        self._run, self._limits = run, limits
        self._conversion = Conversion(function)
        with as_misuse(f'Step "{name}": '):
            self._conversion.check_return_annotation()
        self._outer = current_step.get()
        self.key: CallKey = "step", name, 0

    @property
    def key_suffix(self) -> str:
        return f"{self._outer or ''}-{digest(self._name)[:12]}-{self.key[2]}"

    async def begin(self) -> Recorded | None:
        """A step inside a step is not recorded, since the outer one stands for it."""
        if self._outer:
            self.key = self._run.key("step", f"{self._outer}\t{self._name}")
            return None
        self.key = self._run.key("step", self._name)
        recorded = await self._run.recorded(self.key)
        if recorded is None and self._run.record_count >= _MOST_STEPS:
            raise Misuse(f'Step "{self._name}" is over the limit of {_MOST_STEPS:,} for one item.')
        return recorded

    async def finish(self, value: object) -> Recorded:
        with as_misuse(f'Step "{self._name}": '):
            result, size = admit(self._conversion.result(value), "The result", self._limits)
        if not self._outer:
            most = self._limits.context_bytes
            if self._run.recorded_bytes + size > most:
                limit = f"the limit context_bytes of {most:,}"
                raise Misuse(f'Step "{self._name}" takes what its item has recorded over {limit}.')
            await self._run.record(self.key, result, size)
        return Recorded(self.key, result)

    def value_of(self, recorded: Recorded) -> Any:
        """Made from what is stored, so that the first run sees just what a later one will."""
        with as_misuse(f'What step "{self._name}" has stored no longer fits its type. '):
            return self._conversion.stored_result(recorded.value)
