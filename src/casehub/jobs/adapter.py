"""Between JSON and one Python type, through Pydantic.

Pydantic fits a value to its declared type, and says nothing of what that costs: keys that the type
lacks, a subclass's fields, digits, a secret's text, NaN. So what it writes is compared with what it
was given, and each such loss is put back or refused. What a type does by its own validators,
serializers or settings is its author's wish, and stands.
"""

import math
import re
from collections import deque
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from casehub.errors import InvalidInput
from casehub.jobs.shapes import SERIALIZERS, VALIDATORS, Shape, mentions, shape_of
from casehub.limits import DEFAULT_LIMITS
from casehub.values import Json, admit, encode, is_numpy, show_path

_Path = tuple[object, ...]
_EXACT = frozenset({str, int, bool, type(None)})
_SEQUENCES = list, tuple, deque, set, frozenset
_LONG_INTEGER = re.compile(rb"[:,\[]-?\d{16}")


class Adapter:
    def __init__(self, annotation: Any) -> None:
        self._adapter: TypeAdapter[Any] = TypeAdapter(annotation)
        self._validates_itself = mentions(annotation, VALIDATORS)
        self._writes_itself = mentions(annotation, SERIALIZERS)

    @staticmethod
    def of(annotation: Any) -> "Adapter":
        """Shared where it can be, since making one is slow."""
        try:
            hash(annotation)
        except TypeError:
            return Adapter(annotation)
        return _cached(annotation)

    def load(self, value: Json) -> Any:
        data = encode(value)
        loaded = _fitted(self._adapter.validate_json, data, "input")
        if _LONG_INTEGER.search(data):
            _refuse_rounded_input(value, loaded, ())
        return loaded

    def dump(self, value: Any) -> Json:
        try:
            given = _without_numpy(value)
            valid = self._adapter.validate_python(given)
        except (ValidationError, RecursionError):
            # The type may ask for an array as such.
            given, valid = value, _fitted(self._adapter.validate_python, value, "result")
        return self._whole(valid if self._validates_itself else given, valid)

    def dump_valid(self, valid: Any) -> Json:
        """For a value that has been validated, since a validator may change it each time."""
        return self._whole(valid, valid)

    def _whole(self, given: Any, valid: Any) -> Json:
        written = self._write(valid)
        return written if self._writes_itself else _whole(given, valid, written, ())

    def _write(self, valid: Any) -> Json:
        return self._adapter.dump_python(
            valid, mode="json", by_alias=True, warnings=False, fallback=_plain
        )


_cached: Callable[[Any], Adapter] = lru_cache(maxsize=256)(Adapter)


def _fitted(validate: Callable[[Any], Any], value: Any, what: str) -> Any:
    try:
        return validate(value)
    except ValidationError as error:
        faults = (
            f"{show_path(each['loc'])}: {each['msg']}" if each["loc"] else each["msg"]
            for each in error.errors()[:5]
        )
        raise InvalidInput(f"The {what} does not fit {error.title}. {'; '.join(faults)}.") from None


def _without_numpy(value: Any) -> Any:
    """Pydantic reads NumPy's integers by way of a float, which rounds the large ones."""
    if type(value) is dict:
        return {key: _without_numpy(member) for key, member in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_without_numpy, value))
    if is_numpy(value) and value.dtype.kind in "biu" and not hasattr(value, "mask"):
        return value.tolist()
    return value


def _plain(unknown: object) -> Json:
    return admit(unknown, "A part of the result", DEFAULT_LIMITS)[0]


def _whole(given: Any, valid: Any, written: Json, path: _Path) -> Json:
    """`written` with what it has lost. `valid` is what validation has made of `given`."""
    if given is written or (type(given) in _EXACT and type(given) is type(valid) is type(written)):
        return written
    if type(written) is dict:
        if shape := shape_of(type(valid)):
            return _whole_record(shape, given, valid, written, path)
        if isinstance(valid, Mapping):
            return _whole_mapping(given, valid, written, path)
    if getattr(valid, "__pydantic_root_model__", False):
        return _whole(getattr(given, "root", given), valid.root, written, path)
    if type(written) is list and isinstance(valid, _SEQUENCES) and len(valid) == len(written):
        in_step = isinstance(given, list | tuple) and isinstance(valid, list | tuple | deque)
        sources = given if in_step and len(given) == len(valid) else valid
        parts = enumerate(zip(sources, valid, written, strict=True))
        return [_whole(*each, (*path, index)) for index, each in parts]
    return _whole_scalar(given, valid, written, path)


def _whole_scalar(given: Any, valid: Any, written: Json, path: _Path) -> Json:
    if hasattr(valid, "get_secret_value") and written == str(valid):
        raise _loss(path, "is a secret, which would be stored masked. Return its text, or omit it")
    if getattr(given, "nanosecond", 0):
        raise _loss(path, "has nanoseconds, which would be dropped. Round it, or return text")
    if written is None and isinstance(valid, float) and not math.isfinite(valid):
        return valid  # It is refused as in any other result.
    if type(written) is float and _is_rounded(given, written):
        if isinstance(given, int) or is_numpy(given):
            return given
        raise _loss(path, "has more digits than a float holds. Round it, or declare it Decimal")
    return written


def _whole_mapping(given: Any, valid: Mapping[Any, Any], written: Json, path: _Path) -> Json:
    given = given if isinstance(given, Mapping) else valid
    if len(written) < len(valid) and not all(type(key) is str for key in valid):
        raise _loss(path, "has keys that are equal once they are text")
    if len(written) != len(valid):
        return written
    for (key, member), name in zip(valid.items(), list(written), strict=True):
        written[name] = _whole(given.get(key, member), member, written[name], (*path, name))
    if len(given) > len(valid):
        lost = [key for key in given if key not in valid]
        if len(lost) > len(given) - len(valid) or not written.keys().isdisjoint(lost):
            raise _loss(path, "has keys that its type would merge or drop")
        written |= {key: _untyped(given[key], (*path, key)) for key in lost}
    return written


def _whole_record(shape: Shape, given: Any, valid: Any, written: Json, path: _Path) -> Json:
    if shape.writes_itself:
        return written
    if len(written) < len(shape.fields) and _is_written_as_a_parent(valid, written):
        written = Adapter.of(type(valid))._write(valid) | written
    sources = given if given is not valid and isinstance(given, Mapping) else {}
    fields = shape.fields
    if len(fields) == len(written) and not all(map(written.__contains__, fields.values())):
        # A dataclass takes its aliases from the model that holds it.
        fields = dict(zip(fields, written, strict=True))
    for name, key in fields.items():
        if key in written and name not in shape.serialized:
            source = member = getattr(valid, name, None)
            if sources and name not in shape.validated:
                source = sources.get(key, sources.get(name, member))
            if source is not written[key]:
                written[key] = _whole(source, member, written[key], (*path, key))
    for key, member in (getattr(valid, "__pydantic_extra__", None) or {}).items():
        written[key] = _whole(member, member, written.get(key), (*path, key))
    if sources and not shape.chooses_keys:
        for key in sources:
            if key not in shape.read_keys and key not in written:
                written[key] = _untyped(sources[key], (*path, key))
    return written


def _untyped(value: Any, path: _Path) -> Json:
    return _whole(value, value, Adapter.of(Any)._write(value), path)


def _is_written_as_a_parent(valid: Any, written: Json) -> bool:
    parents = filter(None, map(shape_of, type(valid).__mro__[1:]))
    return any(written.keys() == set(parent.fields.values()) for parent in parents)


def _is_rounded(given: Any, number: float) -> bool:
    """A decimal counts as kept if the float prints as it does."""
    if isinstance(given, float) or not math.isfinite(number):
        return False
    try:
        if isinstance(given, str | Decimal) and float(given) == 0:
            # As a fraction, 1e-3000000 would take seconds.
            return number == 0 and Decimal(given) != 0
        exact = Fraction(Decimal(given)) if isinstance(given, str) else _fraction(given)
        return float(exact) == number and exact not in (Fraction(number), Fraction(repr(number)))
    except (ArithmeticError, AttributeError, TypeError, ValueError):
        return False


def _fraction(number: Any) -> Fraction:
    if hasattr(number, "__index__"):
        return Fraction(int(number))
    return Fraction(*number.as_integer_ratio())


def _refuse_rounded_input(given: Json, loaded: Any, path: _Path) -> None:
    if type(given) is int and type(loaded) is float and _is_rounded(given, loaded):
        raise InvalidInput(
            f"The input at {show_path(path)} has more digits than a float holds. Declare it int."
        )
    if shape := shape_of(type(loaded)):
        loaded = {key: getattr(loaded, name, None) for name, key in shape.fields.items()}
    if type(given) is dict and isinstance(loaded, Mapping):
        for key in given.keys() & loaded.keys():
            _refuse_rounded_input(given[key], loaded[key], (*path, key))
    elif type(given) is list and isinstance(loaded, list | tuple):
        for index, pair in enumerate(zip(given, loaded, strict=False)):
            _refuse_rounded_input(*pair, (*path, index))


def _loss(path: _Path, cause: str) -> InvalidInput:
    return InvalidInput(f"The result at {show_path(path)} {cause}.")
