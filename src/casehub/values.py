"""JSON values: what may come in, and how they are copied, compared and shown."""

import binascii
import hashlib
import math
from collections.abc import Iterable
from typing import Any, TypeAlias

import msgspec

from casehub.errors import InvalidInput
from casehub.limits import Limits

Json: TypeAlias = Any

encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder().decode
_encode_sorted = msgspec.json.Encoder(order="sorted").encode

# Python refuses to read longer integers from text, so they could be stored but never loaded.
_TOO_LARGE = 10**4000
_SMALL = 2**63
_LONGEST_NAME = 512
_CONTAINERS = dict, list, tuple


class _Refused(Exception):
    def __init__(self, cause: str) -> None:
        self.cause = cause
        self.path: list[str | int] = []


class _Allowance:
    """Bytes still free, counted low. It stops the walk of a value that is far too large."""

    __slots__ = ("left", "limits")

    def __init__(self, limits: Limits) -> None:
        self.left, self.limits = limits.value_bytes, limits

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise _Refused(f"goes over the limit value_bytes of {self.limits.value_bytes:,}")


def admit(value: object, what: str, limits: Limits, *, depth: int = 0) -> tuple[Json, int]:
    """Return a private copy of `value` and its size, or say where it is not storable JSON.

    `depth` is how deep in a panel the value is going to lie.
    """
    try:
        plain = _plain(value, limits.nesting - depth, _Allowance(limits))
        data = encode(plain)
    except _Refused as refused:
        place = f" at {show_path(refused.path[::-1][:12])}" if refused.path else ""
        raise InvalidInput(f"{what}{place} {refused.cause}.") from None
    except RecursionError:
        raise InvalidInput(f"{what} is nested deeper than Python can follow.") from None
    if len(data) > limits.value_bytes:
        raise InvalidInput(
            f"{what} is {len(data):,} bytes, over the limit value_bytes of {limits.value_bytes:,}."
        )
    return plain, len(data)


def _plain(value: object, room: int, allowance: _Allowance) -> Json:
    if not isinstance(value, _CONTAINERS):
        return _plain_scalar(value, allowance)
    if room < 1:
        raise _Refused(f"is nested deeper than the limit nesting of {allowance.limits.nesting}")
    allowance.spend(2 * len(value))
    step: Any = None
    try:
        if isinstance(value, dict):
            members = {}
            for step, member in value.items():
                key = step if type(step) is str and step.isascii() else _key(step)
                kind = type(member)
                # Most members are plain text or small numbers, and are spared a call.
                if kind is int and -_SMALL < member < _SMALL:
                    members[key] = member
                elif kind is str and member.isascii() and len(member) <= allowance.left:
                    members[key] = member
                    allowance.left -= len(member)
                else:
                    members[key] = _plain(member, room - 1, allowance)
            return members
        elements = []
        for step, element in enumerate(value):  # noqa: B007 - the handler reads it
            elements.append(_plain(element, room - 1, allowance))
        return elements
    except _Refused as refused:
        refused.path.append(step)
        raise


def _plain_scalar(value: object, allowance: _Allowance) -> Json:
    if isinstance(value, str):
        allowance.spend(len(value))
        return value if type(value) is str and value.isascii() else _text(value)
    if value is None or value is True or value is False:
        return value
    if isinstance(value, int):
        if abs(value) >= _TOO_LARGE:
            raise _Refused("is an integer of more than 4,000 digits")
        return int(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise _Refused(f"is {'NaN' if math.isnan(value) else 'infinite'}, which is not JSON")
        return float(value)
    raise _Refused(f"is of type {type(value).__name__}, which is not JSON")


def _key(key: object) -> str:
    if not isinstance(key, str):
        raise _Refused(f"has a key of type {type(key).__name__}; keys must be text")
    return _text(key)


def _text(text: str) -> str:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise _Refused("holds a lone surrogate, which is not Unicode text") from None
    return text if type(text) is str else str.__str__(text)


def check_name(name: object, what: str) -> str:
    """Names go into indexes, logs and messages, so they are short and hold no control codes."""
    if not isinstance(name, str) or not 0 < len(name) <= _LONGEST_NAME or not name.isprintable():
        raise InvalidInput(
            f"Expected 1 to {_LONGEST_NAME} printable characters for {what}, not {name!r:.80}."
        )
    return name


def storable(text: str) -> str:
    """Text from an exception or a file name, with any lone surrogate spelled out."""
    return text.encode(errors="backslashreplace").decode()


def copy(value: Json) -> Json:
    return decode(encode(value))


def same(one: Json, other: Json) -> bool:
    """Equality that, unlike Python's, tells `true` from `1`."""
    return one is other or (one == other and _encode_sorted(one) == _encode_sorted(other))


def digest(value: Json) -> str:
    """128 bits that stand for a value, whatever the order of its keys. They are stored."""
    hashed = hashlib.sha256(_encode_sorted(value)).digest()[:16]
    return binascii.b2a_base64(hashed)[:22].decode()


def show(value: Json, width: int = 80) -> str:
    """A value as one short line of JSON."""
    text = msgspec.json.format(encode(value), indent=0).decode()
    return text if len(text) <= width else text[: width - 1] + "…"


def show_path(path: Iterable[object]) -> str:
    """A path as jq writes it."""
    text = "".join(
        f".{step}"
        if isinstance(step, str) and step.isascii() and step.isidentifier()
        else f"[{encode(storable(step)).decode() if isinstance(step, str) else repr(step)}]"
        for step in path
    )
    return text if text.startswith(".") else f".{text}"
