"""Typed workers: between JSON and the pydantic models or dataclasses that a function names."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, get_args, get_type_hints
from uuid import UUID

from casehub.errors import InvalidInput
from casehub.values import Json, copy

if TYPE_CHECKING:
    from casehub.jobs.adapter import Adapter


class Conversion:
    """Any other annotation is taken as a description of plain JSON, and converts nothing."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function

    def input(self, value: Json) -> Any:
        """The worker's own, which it may change."""
        return copy(value) if self._given is None else self._given.load(value)

    def result(self, value: Any) -> Any:
        return plain_model(value) if self._returned is None else self._returned.dump(value)

    def stored_result(self, value: Json) -> Any:
        """The way back from `result`."""
        return copy(value) if self._returned is None else self._returned.load(value)

    def check_return_annotation(self) -> None:
        """Raises now what `result` would raise only once the function has acted."""
        _ = self._returned

    # These are made on first use, when the names in postponed annotations have been defined.

    @cached_property
    def _given(self) -> "Adapter | None":
        first = next(iter(inspect.signature(self._function).parameters.values()))
        return self._typed(first.annotation)

    @cached_property
    def _returned(self) -> "Adapter | None":
        function = inspect.unwrap(self._function)
        if inspect.isfunction(function) or inspect.ismethod(function):
            annotation = function.__annotations__.get("return")  # Quicker, and each step asks.
        elif _is_model(function):
            annotation = function
        else:
            try:
                annotation = inspect.signature(function).return_annotation
            except ValueError:  # Some built-in functions have no signature.
                return None
        return None if annotation is None else self._typed(annotation)

    def _typed(self, annotation: Any) -> "Adapter | None":
        resolved = resolved_annotation(annotation, self._function)
        return adapter_for(resolved) if _names_a_model(resolved) else None


def resolved_annotation(
    annotation: Any, function: Callable[..., object], local_names: Mapping[str, Any] | None = None
) -> Any:
    """One at a time, since that of `work` may name what only a type checker imports."""
    if annotation is inspect.Parameter.empty:
        return Any

    def holder() -> None: ...

    holder.__annotations__ = {"it": annotation}
    names = _globals_of(function)
    try:
        return get_type_hints(holder, names, local_names, include_extras=True)["it"]
    except NameError as error:
        raise InvalidInput(
            f"The annotation {annotation!r} cannot be read: {error}. "
            "Define or import that type at the top level of the function's module."
        ) from None


def adapter_for(annotation: Any) -> "Adapter":
    # Pydantic is slow to import, so a hub with no typed worker does without.
    from casehub.jobs.adapter import Adapter

    return Adapter.of(annotation)


def plain_model(value: Any) -> Any:
    """A Pydantic model or a dataclass as JSON. Anything else stays as it is."""
    if type(value) is not dict and _is_model(type(value)):
        return adapter_for(type(value)).dump(value)
    return value


def plain_typed(value: Any) -> Any:
    """As `plain_model`, and also a date, a decimal or the like, as a model's field is written."""
    if isinstance(value, date | time | timedelta | Decimal | UUID | Enum):
        return adapter_for(Any).dump(value)
    return plain_model(value)


def _globals_of(function: Callable[..., object]) -> dict[str, Any]:
    """Where the names in its postponed annotations are defined."""
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        return _globals_of(function.func)
    written = function if hasattr(function, "__globals__") else type(function).__call__
    return getattr(inspect.unwrap(written), "__globals__", {})


def _names_a_model(annotation: Any) -> bool:
    return _is_model(annotation) or any(map(_names_a_model, get_args(annotation)))


def _is_model(kind: Any) -> bool:
    return inspect.isclass(kind) and (
        dataclasses.is_dataclass(kind) or hasattr(kind, "__pydantic_validator__")
    )
