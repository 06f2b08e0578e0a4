"""The fields of a Pydantic model or a dataclass, and what it does to them by its own wish."""

import dataclasses
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple, get_args, get_type_hints

import pydantic
from pydantic import AliasChoices, AliasPath

SERIALIZERS = pydantic.PlainSerializer, pydantic.WrapSerializer
VALIDATORS = (
    pydantic.AfterValidator,
    pydantic.BeforeValidator,
    pydantic.PlainValidator,
    pydantic.WrapValidator,
)


class Shape(NamedTuple):
    fields: dict[str, str]
    """By name, the key under which each is written."""
    read_keys: frozenset[object]
    validated: frozenset[str]
    """Fields that have validators of their own."""
    serialized: frozenset[str]
    """Fields that have serializers of their own."""
    writes_itself: bool = False
    chooses_keys: bool = False
    """It has a setting for unknown keys, or a validator that sees them."""


def shape_of(kind: Any) -> Shape | None:
    """None for any other class."""
    return _shape_of(kind)


def mentions(annotation: Any, kinds: tuple[type, ...]) -> bool:
    """Whether it is annotated with one of `kinds`, however deep."""
    parts = annotation if isinstance(annotation, list) else get_args(annotation)
    return isinstance(annotation, kinds) or any(mentions(part, kinds) for part in parts)


@lru_cache(maxsize=1024)
def _shape_of(kind: Any) -> Shape | None:
    if hasattr(kind, "__pydantic_fields__"):
        return None if issubclass(kind, pydantic.RootModel) else _of_model(kind)
    return _of_dataclass(kind) if dataclasses.is_dataclass(kind) else None


def _of_dataclass(kind: Any) -> Shape:
    types = {field.name: field.type for field in dataclasses.fields(kind)}
    with suppress(NameError):
        hints = get_type_hints(kind, include_extras=True)
        types = {name: hints[name] for name in types}
    return Shape(
        {name: name for name in types},
        frozenset(kind.__dataclass_fields__),
        _customised(types, VALIDATORS),
        _customised(types, SERIALIZERS),
    )


def _of_model(kind: Any) -> Shape:
    fields, own = kind.__pydantic_fields__, kind.__pydantic_decorators__
    config = getattr(kind, "model_config", None) or getattr(kind, "__pydantic_config__", {})
    types = {name: [each.annotation, *each.metadata] for name, each in fields.items()}
    written = {name: each.serialization_alias for name, each in fields.items() if not each.exclude}
    written |= {name: each.info.alias for name, each in own.computed_fields.items()}
    aliases = (key for each in fields.values() for key in _keys_of(each.validation_alias))
    modes = {each.info.mode for each in own.model_validators.values()}
    return Shape(
        {name: alias or name for name, alias in written.items()},
        frozenset({*fields, *aliases}),
        frozenset(types)
        if modes
        else _customised(types, VALIDATORS, own.field_validators.values()),
        _customised(types, SERIALIZERS, own.field_serializers.values()),
        writes_itself=bool(own.model_serializers),
        chooses_keys="extra" in config or bool(modes - {"after"}),
    )


def _customised(
    types: Mapping[str, Any], kinds: tuple[type, ...], decorators: Iterable[Any] = ()
) -> frozenset[str]:
    named = {name for each in decorators for name in each.info.fields}
    annotated = (name for name, annotation in types.items() if mentions(annotation, kinds))
    return frozenset(types if "*" in named else {*named, *annotated})


def _keys_of(alias: str | AliasPath | AliasChoices | None) -> list[object]:
    if isinstance(alias, AliasChoices):
        return [key for choice in alias.choices for key in _keys_of(choice)]
    return [alias.path[0] if isinstance(alias, AliasPath) else alias]
