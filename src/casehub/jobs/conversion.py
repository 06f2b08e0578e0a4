"""Typed workers: between JSON and the pydantic models or dataclasses that a function names."""

import dataclasses
import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Any, get_args, get_type_hints

from casehub.errors import InvalidInput
from casehub.values import Json, encode, show_path


class Conversion:
    """Any other annotation is taken as a description of plain JSON, and converts nothing."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function

    def input(self, value: Json) -> Any:
        given, _ = self._types
        return value if given is None else given.load(value)

    def result(self, value: Any) -> Any:
        _, returned = self._types
        if returned is None and type(value) is not dict and _is_model(type(value)):
            returned = _Typed(type(value))
        return value if returned is None else returned.dump(value)

    @cached_property
    def _types(self) -> "tuple[_Typed | None, _Typed | None]":
        """Made on first use, when the names in postponed annotations have been defined."""
        signature = inspect.signature(self._function)
        first = next(iter(signature.parameters.values()))
        return self._typed(first.annotation), self._typed(signature.return_annotation)

    def _typed(self, annotation: Any) -> "_Typed | None":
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
        return _Typed(resolved) if _names_a_model(resolved) else None


class _Typed:
    """Pydantic is slow to import, so a hub with no typed worker does without."""

    def __init__(self, annotation: Any) -> None:
        from pydantic import TypeAdapter

        self._adapter: TypeAdapter[Any] = TypeAdapter(annotation)

    def load(self, value: Json) -> Any:
        return _fitted(self._adapter.validate_json, encode(value), "input")

    def dump(self, value: Any) -> Json:
        value = _fitted(self._adapter.validate_python, value, "result")
        return self._adapter.dump_python(value, mode="json", by_alias=True)


def _fitted(validate: Callable[[Any], Any], value: Any, what: str) -> Any:
    from pydantic import ValidationError

    try:
        return validate(value)
    except ValidationError as error:
        faults = (f"{show_path(each['loc'])}: {each['msg']}" for each in error.errors()[:5])
        raise InvalidInput(f"The {what} does not fit {error.title}. {'; '.join(faults)}.") from None


def _names_a_model(annotation: Any) -> bool:
    return _is_model(annotation) or any(map(_names_a_model, get_args(annotation)))


def _is_model(kind: Any) -> bool:
    return inspect.isclass(kind) and (
        dataclasses.is_dataclass(kind) or hasattr(kind, "__pydantic_validator__")
    )
