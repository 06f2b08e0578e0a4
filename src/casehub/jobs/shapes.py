"""The fields of a Pydantic model or a dataclass, and what it does to them by its own wish."""

import dataclasses
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import AliasChoices, AliasPath, PlainSerializer, WrapSerializer


class Shape(NamedTuple):
    fields: dict[str, str]
    """By name, the key under which each is written."""
    read_keys: frozenset[object]
    serialized: frozenset[str] = frozenset()
    """Fields that have serializers of their own."""
    writes_itself: bool = False
    chooses_keys: bool = False
    """It has a setting for unknown keys, or a validator that sees them."""


def shape_of(kind: Any) -> Shape | None:
    """None for any other class."""
    return _shape_of(kind)


@lru_cache(maxsize=1024)
def _shape_of(kind: Any) -> Shape | None:
    fields = getattr(kind, "__pydantic_fields__", None)
    if fields is None and dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
        return Shape({name: name for name in names}, frozenset(kind.__dataclass_fields__))
    if fields is None or getattr(kind, "__pydantic_root_model__", False):
        return None
    own = kind.__pydantic_decorators__
    config = getattr(kind, "model_config", None) or getattr(kind, "__pydantic_config__", {})
    written = {name: each.serialization_alias for name, each in fields.items() if not each.exclude}
    written |= {name: each.info.alias for name, each in own.computed_fields.items()}
    aliases = (key for each in fields.values() for key in _keys_of(each.validation_alias))
    serialized = {name for each in own.field_serializers.values() for name in each.info.fields}
    serialized |= {name for name, each in fields.items() if any(map(_is_serializer, each.metadata))}
    return Shape(
        {name: alias or name for name, alias in written.items()},
        frozenset({*fields, *aliases}),
        frozenset(fields if "*" in serialized else serialized),
        bool(own.model_serializers),
        "extra" in config
        or any(each.info.mode != "after" for each in own.model_validators.values()),
    )


def _keys_of(alias: str | AliasPath | AliasChoices | None) -> list[object]:
    if isinstance(alias, AliasChoices):
        return [key for choice in alias.choices for key in _keys_of(choice)]
    return [alias.path[0] if isinstance(alias, AliasPath) else alias]


def _is_serializer(metadata: object) -> bool:
    return isinstance(metadata, PlainSerializer | WrapSerializer)
