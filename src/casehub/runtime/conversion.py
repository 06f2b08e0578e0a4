"""Typed workers: between JSON and the pydantic models or dataclasses that a function names."""

import dataclasses
import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Any, get_args, get_type_hints

from pydantic import BaseModel, TypeAdapter, ValidationError

from casehub.errors import InvalidInput
from casehub.values import Json, encode, show_path


class Conversion:
    """Any other annotation is taken as a description of plain JSON, and converts nothing."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function

    def input(self, value: Json) -> Any:
        adapter = self._adapters[0]
        try:
            return value if adapter is None else adapter.validate_json(encode(value))
        except ValidationError as error:
            raise _misfit("input", error) from None

    def result(self, value: Any) -> Any:
        adapter = self._adapters[1]
        if adapter is not None:
            try:
                value = adapter.validate_python(value)
            except ValidationError as error:
                raise _misfit("result", error) from None
        elif type(value) is dict or not _is_model(type(value)):
            return value
        else:
            adapter = TypeAdapter(type(value))
        return adapter.dump_python(value, mode="json", by_alias=True)

    @cached_property
    def _adapters(self) -> tuple[TypeAdapter[Any] | None, TypeAdapter[Any] | None]:
        """Made on first use, when the names in postponed annotations have been defined."""
        signature = inspect.signature(self._function)
        first = next(iter(signature.parameters.values()))
        given, returned = (
            self._resolved(annotation)
            for annotation in (first.annotation, signature.return_annotation)
        )
        return _adapter(given), _adapter(returned)

    def _resolved(self, annotation: Any) -> Any:
        # One at a time, since that of `work` may name what only a type checker imports.
        def holder() -> None: ...

        holder.__annotations__ = {"it": annotation}
        names = getattr(inspect.unwrap(self._function), "__globals__", {})
        try:
            return get_type_hints(holder, names, include_extras=True)["it"]
        except NameError as error:
            raise InvalidInput(
                f"The annotation {annotation!r} cannot be read: {error}. "
                "Define or import that type at the top level of the worker's module."
            ) from None


def _adapter(annotation: Any) -> TypeAdapter[Any] | None:
    return TypeAdapter(annotation) if _names_a_model(annotation) else None


def _names_a_model(annotation: Any) -> bool:
    return _is_model(annotation) or any(map(_names_a_model, get_args(annotation)))


def _is_model(kind: Any) -> bool:
    return inspect.isclass(kind) and (
        dataclasses.is_dataclass(kind) or BaseModel in getattr(kind, "__mro__", ())
    )


def _misfit(what: str, error: ValidationError) -> InvalidInput:
    faults = "; ".join(f"{show_path(each['loc'])}: {each['msg']}" for each in error.errors()[:5])
    return InvalidInput(f"The {what} does not fit {error.title}. {faults}.")
