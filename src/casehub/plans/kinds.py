"""What a Python type says about the JSON that stands for its values."""

import dataclasses
from collections import abc, deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from functools import cache, partial, reduce
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAlias, Union, get_args, get_origin, get_type_hints
from uuid import UUID

import pydantic
from pydantic.fields import FieldInfo
from pydantic_core import PydanticSerializationError, to_jsonable_python

from casehub.plans.mistakes import Mistake
from casehub.values import Json, encode

Sort: TypeAlias = Literal[
    "any", "none", "bool", "int", "float", "decimal", "text", "member", "uuid", "moment", "day",
    "duration", "list", "tuple", "set", "dict", "record", "opaque",
]  # fmt: skip

NUMBERS = ("bool", "int", "float")
SEQUENCES = ("list", "tuple", "set")
WRITTEN_AS_TEXT = ("decimal", "uuid", "moment", "day", "duration")

NO_DEFAULT: Json = object()

_EMPTY_FACTORIES = (list, dict, set, frozenset, tuple, str, int, float, bool, Decimal)
# A class has the sort of the first of these that it derives from.
_SORTS: dict[Any, Sort] = {
    NoneType: "none",
    bool: "bool",
    int: "int",
    float: "float",
    Decimal: "decimal",
    str: "text",
    pydantic.EmailStr: "text",
    UUID: "uuid",
    datetime: "moment",
    **dict.fromkeys((pydantic.AwareDatetime, pydantic.NaiveDatetime), "moment"),
    **dict.fromkeys((pydantic.PastDatetime, pydantic.FutureDatetime), "moment"),
    **dict.fromkeys((date, pydantic.PastDate, pydantic.FutureDate), "day"),
    timedelta: "duration",
    bytes: "opaque",
    tuple: "tuple",
    abc.Mapping: "dict",
    abc.Set: "set",
    **dict.fromkeys((abc.Sequence, deque), "list"),
}


@dataclass(frozen=True)
class Kind:
    sort: Sort
    name: str
    """For messages."""
    nullable: bool = False
    annotation: Any = field(default=Any, compare=False)
    as_text: bool = False
    """A date, say, as JSON holds it, and not yet as the number by which it is compared."""
    choices: tuple[Json, ...] | None = None
    enum: type[Enum] | None = None
    element: "Kind | None" = None
    key: "Kind | None" = None
    parts: "tuple[Kind, ...] | None" = None
    """Of a tuple with a fixed length."""
    read_fields: "Callable[[], Mapping[str, Field]] | None" = field(default=None, compare=False)
    """Called on use, since a record may hold its own kind."""

    @property
    def fields(self) -> "Mapping[str, Field]":
        return self.read_fields() if self.read_fields else {}

    @property
    def may_be_null(self) -> bool:
        return self.nullable or self.sort == "any"

    @property
    def solid(self) -> "Kind":
        return replace(self, nullable=False)

    def __str__(self) -> str:
        return f"{self.name} | None" if self.nullable and self.sort != "none" else self.name


@dataclass(frozen=True)
class Field:
    key: str
    """In JSON."""
    kind: Kind
    default: Json = NO_DEFAULT


ANY = Kind("any", "Any")
NONE = Kind("none", "None", nullable=True)
BOOL = Kind("bool", "bool")
INT = Kind("int", "int")
FLOAT = Kind("float", "float")
TEXT = Kind("text", "str")


def container(sort: Sort, element: Kind, key: Kind = TEXT) -> Kind:
    """One that is no type of the author's."""
    if sort == "dict":
        annotation = dict[str, element.annotation]  # type: ignore[name-defined]
        return Kind(sort, f"dict[{key}, {element}]", False, annotation, element=element, key=key)
    return Kind(sort, f"{sort}[{element}]", element=element)


def kind_of(annotation: Any, aliases: tuple[Any, ...] = ()) -> Kind:
    """`aliases` are those being read, since one may name itself."""
    return replace(_kind_of(annotation, aliases), annotation=annotation)


def _kind_of(annotation: Any, aliases: tuple[Any, ...]) -> Kind:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return kind_of(arguments[0], aliases)
    if origin in (Union, UnionType):
        return joined(kind_of(each, aliases) for each in arguments)
    if origin is Literal:
        return joined(replace(_of_class(type(v)), choices=(as_json(v),)) for v in arguments)
    if inner := getattr(annotation, "__supertype__", None):
        return kind_of(inner, aliases)
    if type(annotation).__name__ == "TypeAliasType" and annotation not in aliases:
        return kind_of(annotation.__value__, (*aliases, annotation))
    kind = NoneType if annotation is None else origin or annotation
    if kind in (Any, object) or not isinstance(kind, type):
        return ANY
    return _with_elements(_of_class(kind), [kind_of(a, aliases) for a in arguments], arguments)


def _of_class(kind: type) -> Kind:
    name = kind.__name__
    if _is_record(kind):
        return Kind("record", name, read_fields=partial(fields_of, kind))
    if issubclass(kind, dict) and hasattr(kind, "__total__"):
        return Kind("dict", name, element=ANY, key=TEXT, read_fields=partial(_keys_of, kind))
    sort: Sort = next((_SORTS[each] for each in _SORTS if issubclass(kind, each)), "opaque")
    if issubclass(kind, Enum):
        choices = tuple(map(as_json, kind))
        return Kind(
            sort if sort in (*NUMBERS, "text") else "member",
            name,
            False,
            kind,
            choices=choices,
            enum=kind,
        )
    return NONE if sort == "none" else Kind(sort, name, as_text=sort in WRITTEN_AS_TEXT)


def _with_elements(kind: Kind, inner: list[Kind], arguments: tuple[Any, ...]) -> Kind:
    if kind.sort == "dict" and not kind.read_fields:
        key, element = inner if len(inner) == 2 else (TEXT, ANY)
        return container("dict", element, TEXT if key.sort == "any" else key)
    if kind.sort == "tuple" and inner and ... not in arguments:
        return replace(container("tuple", joined(inner)), parts=tuple(inner))
    return container(kind.sort, inner[0] if inner else ANY) if kind.sort in SEQUENCES else kind


def _is_record(kind: type) -> bool:
    is_model = issubclass(kind, pydantic.BaseModel) and not issubclass(kind, pydantic.RootModel)
    return is_model or dataclasses.is_dataclass(kind)


@cache
def fields_of(record: Any) -> dict[str, Field]:
    if issubclass(record, pydantic.BaseModel) and not record.__pydantic_complete__:
        record.model_rebuild(raise_errors=False)
    infos: dict[str, FieldInfo] = getattr(record, "__pydantic_fields__", None) or {
        each.name: FieldInfo.from_annotated_attribute(_hints(record)[each.name], each)
        for each in dataclasses.fields(record)
    }
    return {
        name: Field(info.serialization_alias or name, kind_of(info.annotation), _default(info))
        for name, info in infos.items()
    }


@cache
def _keys_of(typed_dict: Any) -> dict[str, Field]:
    return {name: Field(name, kind_of(hint)) for name, hint in _hints(typed_dict, False).items()}


@cache
def _hints(record: Any, include_extras: bool = True) -> dict[str, Any]:
    try:
        return get_type_hints(record, include_extras=include_extras)
    except NameError as error:
        raise Mistake(
            f"the fields of {record.__name__} cannot be read: {error}. "
            "Define or import that type at the top level of its module."
        ) from None


def _default(info: FieldInfo) -> Json:
    """One that is computed, such as a new id, cannot be fixed into a definition."""
    factory = info.default_factory
    if factory is None:
        return NO_DEFAULT if info.is_required() else as_json(info.default)
    if isinstance(factory, type) and _is_record(factory):
        fixed = {each.key: each.default for each in fields_of(factory).values()}
        return NO_DEFAULT if NO_DEFAULT in fixed.values() else fixed
    return (
        as_json(info.get_default(call_default_factory=True))
        if factory in _EMPTY_FACTORIES
        else NO_DEFAULT
    )


def as_json(value: object) -> Json:
    """A set's members are sorted, so that every process writes the same definition."""
    if isinstance(value, abc.Set):
        return sorted(map(as_json, value), key=encode)
    if isinstance(value, list | tuple):
        return [as_json(each) for each in value]
    if type(value) is dict:
        return {next(iter(to_jsonable_python({k: 0}))): as_json(v) for k, v in value.items()}
    record: Any = type(value)
    if _is_record(record):
        return {f.key: as_json(getattr(value, name)) for name, f in fields_of(record).items()}
    try:
        return to_jsonable_python(value)
    except PydanticSerializationError:
        raise Mistake(
            f"a value of type {type(value).__name__} cannot be written as JSON."
        ) from None


def joined(kinds: Iterable[Kind]) -> Kind:
    """The kind of a value that is of one of these."""
    listed = list(kinds)
    present = [each.solid for each in listed if each.sort != "none"]
    if not present:
        return NONE if listed else ANY
    return replace(reduce(_either, present), nullable=any(each.nullable for each in listed))


def _either(one: Kind, other: Kind) -> Kind:
    name = one.name if other.name in one.name.split(" | ") else f"{one.name} | {other.name}"
    if {one.sort, other.sort} == {"int", "float"}:
        return replace(FLOAT, name=name)
    if (one.sort, one.as_text) != (other.sort, other.as_text):
        return Kind("any" if is_plain(one) and is_plain(other) else "opaque", name)
    if one.sort == "member" and one.enum is not other.enum:
        return Kind("opaque", name)
    return Kind(
        one.sort,
        name,
        as_text=one.as_text,
        choices=one.choices and other.choices and (*one.choices, *other.choices),
        enum=one.enum if one.enum is other.enum else None,
        element=one.element and other.element and joined([one.element, other.element]),
        key=one.key and other.key and joined([one.key, other.key]),
        parts=one.parts if one.parts == other.parts else None,
        read_fields=one.read_fields and other.read_fields and partial(_all_fields, one, other),
    )


def _all_fields(one: Kind, other: Kind) -> dict[str, Field]:
    """A field that only one of two records has reads as None in the other."""
    fields = {}
    for name, first in {**other.fields, **one.fields}.items():
        both = [each.fields.get(name) or Field(name, NONE, first.default) for each in (one, other)]
        default = first.default if both[0].default == both[1].default else NO_DEFAULT
        kind = joined(each.kind for each in both)
        if other.fields.get(name, first).key != first.key:
            kind = Kind("opaque", f"{kind} under two aliases")
        fields[name] = Field(first.key, kind, default)
    return fields


def is_plain(kind: Kind) -> bool:
    """Whether its values are in Python what they are in JSON."""
    if kind.sort in ("list", "dict"):
        return is_plain(kind.element or ANY) and (kind.key or TEXT).sort == "text"
    return kind.sort in ("any", "none", "text", *NUMBERS)


def is_untyped(kind: Kind) -> bool:
    """Whether it says no more of its values than that they are JSON, or lists or dicts of that."""
    return kind.sort == "any" or bool(kind.element and not kind.fields and is_untyped(kind.element))


def misfit(wanted: Kind, given: Kind, seen: frozenset[tuple[str, str]] = frozenset()) -> str | None:
    """Why a parameter of one kind cannot take a value of another, if the types show that."""
    if {wanted.sort, given.sort} & {"any", "opaque"} or (wanted.name, given.name) in seen:
        return None
    if given.nullable and not wanted.nullable:
        return "it can be None"
    if given.sort == "none":
        return None
    if not _converts(wanted, given):
        return f"{given.name} is not {wanted.name}"
    if wanted.choices and (extra := [c for c in given.choices or () if c not in wanted.choices]):
        return f"it can be {extra[0]!r}"
    if wanted.read_fields and given.read_fields:
        return _misfit_of_fields(wanted, given, seen | {(wanted.name, given.name)})
    if wanted.element and given.element:
        return misfit(wanted.element, given.element, seen)
    return None


def _converts(wanted: Kind, given: Kind) -> bool:
    families = (SEQUENCES, ("dict", "record"))
    if any(wanted.sort in family and given.sort in family for family in families):
        return True
    if wanted.choices and given.choices:
        return True
    return wanted.sort == given.sort or (
        given.sort == "int" and wanted.sort in ("float", "decimal")
    )


def _misfit_of_fields(wanted: Kind, given: Kind, seen: frozenset[tuple[str, str]]) -> str | None:
    """A union takes what any of its records takes, which only a run can tell."""
    if " | " in wanted.name or " | " in given.name:
        return None
    if wanted.annotation == given.annotation:
        return None  # Models that hold each other have very many paths.
    by_key = {each.key: each for each in given.fields.values()}
    for name, each in wanted.fields.items():
        if each.key in by_key:
            if cause := misfit(each.kind, by_key[each.key].kind, seen):
                return f'in its field "{name}", {cause}'
        elif each.default is NO_DEFAULT and wanted.sort == "record":
            return f'{given.name} has no field "{name}"'
    return None
