"""Typed workers: between JSON and the pydantic models or dataclasses that a function names."""

import dataclasses
import inspect
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, get_args, get_type_hints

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
        given, _ = self._types
        return copy(value) if given is None else given.load(value)

    def result(self, value: Any) -> Any:
        _, returned = self._types
        if returned is None and type(value) is not dict and _is_model(type(value)):
            returned = _adapter_for_class(type(value))
        return value if returned is None else returned.dump(value)

    @cached_property
    def _types(self) -> "tuple[Adapter | None, Adapter | None]":
        """Made on first use, when the names in postponed annotations have been defined."""
        signature = inspect.signature(self._function)
        first = next(iter(signature.parameters.values()))
        return self._typed(first.annotation), self._typed(signature.return_annotation)

    def _typed(self, annotation: Any) -> "Adapter | None":
        # One at a time, since that of `work` may name what only a type checker imports.
        def holder() -> None: ...

        holder.__annotations__ = {"it": annotation}
        names = getattr(inspect.unwrap(self._function), "__globals__", {})
        try:
            resolved = get_type_hints(holder, names, include_extras=True)["it"]
        except NameError as error:
            raise InvalidInput(
                f"The annotation {annotation!r} cannot be read: {error}. "
                "Define or import that type at the top level of the worker's module."
            ) from None
        return _adapter_for(resolved) if _names_a_model(resolved) else None


def _adapter_for(annotation: Any) -> "Adapter":
    # Pydantic is slow to import, so a hub with no typed worker does without.
    from casehub.jobs.adapter import Adapter

    return Adapter(annotation)


_adapter_for_class: Callable[[Any], "Adapter"] = lru_cache(maxsize=256)(_adapter_for)


def _names_a_model(annotation: Any) -> bool:
    return _is_model(annotation) or any(map(_names_a_model, get_args(annotation)))


def _is_model(kind: Any) -> bool:
    return inspect.isclass(kind) and (
        dataclasses.is_dataclass(kind) or hasattr(kind, "__pydantic_validator__")
    )
