"""A plan's function as a worker, which is given its facts by name, each in its declared type."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from pydantic import PydanticUserError

from casehub.errors import InvalidInput
from casehub.jobs.adapter import Adapter
from casehub.jobs.conversion import Conversion, adapter_for, plain_model
from casehub.jobs.worker import Worker, is_async, worker
from casehub.plans.declarations import WorkerOptions
from casehub.plans.kinds import kind_of
from casehub.plans.mistakes import Mistake, suggestion
from casehub.values import Json, copy

Function = Callable[..., Any]


class Argument(NamedTuple):
    annotation: Any
    within: str | None = None
    """The key of the input that holds it, unless it lies at the top."""
    key: str | None = None
    """Its key, unless that is the parameter's name."""


class _Arguments(Conversion):
    def __init__(self, function: Function, arguments: Mapping[str, Argument], result: Any) -> None:
        super().__init__(function)
        self._result = _adapter(result)
        self._readers = [
            (name, each.within, each.key or name, _adapter(each.annotation))
            for name, each in arguments.items()
        ]

    def input(self, value: Json) -> dict[str, Any]:
        """One that is missing is left to the parameter's default."""
        found = {}
        for name, within, key, adapter in self._readers:
            members = value if within is None else value[within]
            if key in members:
                try:
                    found[name] = adapter.load(members[key]) if adapter else copy(members[key])
                except InvalidInput as error:
                    raise InvalidInput(f'For the parameter "{name}": {error}') from None
        return found

    def result(self, value: Any) -> Any:
        return plain_model(value) if self._result is None else self._result.dump(value)


def _adapter(annotation: Any) -> Adapter | None:
    try:
        return None if annotation is Any else adapter_for(annotation)
    except PydanticUserError:
        raise Mistake(f"a fact is stored as JSON, which {kind_of(annotation)} cannot be.") from None


def plan_worker(
    capability: str,
    function: Function,
    arguments: Mapping[str, Argument],
    result: Any,
    options: Mapping[str, Any],
    *,
    takes_work: bool,
) -> Worker[..., Any]:
    known = WorkerOptions.__annotations__
    for name in (name for name in options if name not in known):
        raise Mistake(f'there is no option "{name}". {suggestion(name, known)}')
    call = _CALLS[is_async(function), takes_work]
    try:
        made = worker(capability, name=capability, **options)(partial(call, function))
    except InvalidInput as error:
        raise Mistake(str(error)) from None
    made._conversion = _Arguments(function, arguments, result)
    return made


# These have names, so that a process pool can pickle them.


def _call(function: Function, arguments: dict[str, Any]) -> Any:
    return function(**arguments)


def _call_with_work(function: Function, arguments: dict[str, Any], work: object) -> Any:
    return function(**arguments, work=work)


async def _await(function: Function, arguments: dict[str, Any]) -> Any:
    return await function(**arguments)


async def _await_with_work(function: Function, arguments: dict[str, Any], work: object) -> Any:
    return await function(**arguments, work=work)


_CALLS: dict[tuple[bool, bool], Function] = {
    (False, False): _call,
    (False, True): _call_with_work,
    (True, False): _await,
    (True, True): _await_with_work,
}
