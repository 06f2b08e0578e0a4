"""What a JSON Schema says about the places in a value, without a value to check."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from casehub.definition.forms import form_for, referent
from casehub.values import Json

_BRANCHES = ("allOf", "anyOf", "oneOf")
_FORKS = ("$ref", *_BRANCHES)


class SchemaView:
    """One place. It merges all branches of a schema, so a field of any of them is a field."""

    def __init__(self, root: Json, schemas: Iterable[Json] | None = None) -> None:
        """`root` is what references point into, and `schemas` describe this place."""
        self._root = root
        self._parts = _parts(root, [root] if schemas is None else list(schemas))

    @cached_property
    def fields(self) -> tuple[str, ...]:
        keys = ("properties", "required")
        return tuple({name: None for part in self._parts for k in keys for name in _list(part, k)})

    def field(self, name: str) -> "SchemaView":
        properties = (part.get("properties", {}) for part in self._parts)
        return SchemaView(self._root, (each[name] for each in properties if name in each))

    def element(self) -> "SchemaView":
        """Any element of a list, or any value of a map whose keys are free."""
        keys = ("items",) if self.fields else ("items", "additionalProperties")
        return SchemaView(self._root, (part.get(key) for part in self._parts for key in keys))

    def names(self, path: Iterable[str]) -> bool:
        """Whether each key on the path is a field of the one before."""
        view = self
        for key in path:
            if key not in view.fields:
                return False
            view = view.field(key)
        return True

    def may_lack(self, name: str) -> bool:
        """Whether a field is known to be optional, or to allow null."""
        required = any(name in _list(part, "required") for part in self._parts)
        allows_null = any("null" in _list(part, "type") for part in self.field(name)._parts)
        return name in self.fields and (allows_null or not required)

    @property
    def is_closed(self) -> bool:
        """Whether it can have no keys but its fields."""
        return bool(self._alternatives) and all(
            part.get("additionalProperties") is False and "patternProperties" not in part
            for part in self._alternatives
        )

    @property
    def values(self) -> list[Json] | None:
        """All that it can be apart from null, or None if they are not listed."""
        listed = [
            [part["const"]] if "const" in part else part.get("enum") for part in self._alternatives
        ]
        if not listed or None in listed:
            return None
        return [value for values in listed for value in values or ()]

    @cached_property
    def _alternatives(self) -> list[dict[str, Json]]:
        """The parts that describe the value themselves, and do not only point to others."""
        return [
            part
            for part in self._parts
            if part.get("type") != "null"
            and ("properties" in part or not any(key in part for key in _FORKS))
        ]


def overwritten_fields(form: Json, outcomes: Collection[str]) -> list[str]:
    """Those of a task's form that have the name of something that is added to every answer."""
    schemas = [form_for(form, each) for each in outcomes] or [form_for(form, None)]
    fields = {name for schema in schemas for name in SchemaView(schema).fields}
    return sorted(fields & ({"outcome", "completedBy"} if outcomes else {"completedBy"}))


def _list(part: dict[str, Json], keyword: str) -> list[Json]:
    value = part.get(keyword)
    return (
        [value] if isinstance(value, str) else list(value) if isinstance(value, list | dict) else []
    )


def _parts(root: Json, pending: list[Json]) -> list[dict[str, Json]]:
    """Each is visited once, so references that double or go in circles cost nothing more."""
    found: dict[int, dict[str, Json]] = {}
    for part in pending:
        if isinstance(part, dict) and id(part) not in found:
            found[id(part)] = part
            pending.extend(_branches(root, part))
    return list(found.values())


def _branches(root: Json, part: dict[str, Json]) -> Iterator[Json]:
    yield from (branch for key in _BRANCHES for branch in _list(part, key))
    yield from (part[key] for key in ("then", "else") if key in part)
    if "$ref" in part:
        yield referent(root, part["$ref"])
