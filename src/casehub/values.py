"""JSON values: what may come in, and how they are copied, compared and shown."""

import binascii
import gc
import hashlib
import itertools
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

import msgspec

from casehub.errors import InvalidInput
from casehub.limits import MB, Limits
from casehub.value_survey import CONTAINERS, TOO_LARGE, Misfit, Survey

Json: TypeAlias = Any
Convert: TypeAlias = Callable[[object], object]
"""Gives the JSON for a value that is none, or that very value if it knows of none."""

encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder().decode
_encode_sorted = msgspec.json.Encoder(order="sorted").encode

_SMALL = 2**63
_LARGE = 100_000
_LONGEST_NAME = 512

# How the JSON of a float such as 900.0 or 1e16 ends.
_MAY_HOLD_WHOLE_FLOAT = re.compile(rb"[.e](?:(?<=\.)0|(?<=\de)\+?\d+)(?:[,\]}]|\Z)")
_TEXT_OR_NUMBER = re.compile(rb'("[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*)')
_FINGERPRINT_MARK = "="
_MOST_RESPELLED_BYTES = 250_000


class _Refused(Exception):
    def __init__(self, cause: str, path: Sequence[object] = ()) -> None:
        self.cause = cause
        self.path = list(reversed(path))
        """From the inside out. The walk adds to it as it unwinds."""


class _Surveyed(Exception):
    """Ends the walk of a large value. The survey has its JSON, or a part to refuse."""

    def __init__(self, outcome: bytes | Misfit) -> None:
        self.outcome = outcome


class _Allowance:
    """Bytes still free, counted low. It cuts the walk of a large value short where it can."""

    __slots__ = ("_room", "_survey_below", "_whole", "convert", "left", "limits")

    def __init__(self, limits: Limits, whole: object, room: int, convert: Convert | None) -> None:
        self.convert, self._room = convert, room
        self.left, self.limits, self._whole = limits.value_bytes, limits, whole
        self._survey_below = self.left - _LARGE if self.left > _LARGE else 0

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left >= self._survey_below:
            return
        self._survey_below, most = 0, self.limits.value_bytes
        if self.left < 0 or (survey := Survey(self._whole, most, self._room)).size > most:
            raise _Refused(f"goes over the limit value_bytes of {most:,}")
        if survey.misfit:
            raise _Surveyed(survey.misfit)
        if survey.is_plain:
            with suppress(UnicodeEncodeError):  # The walk says where the lone surrogate is.
                raise _Surveyed(encode(self._whole))


def admit(
    value: object, what: str, limits: Limits, *, depth: int = 0, convert: Convert | None = None
) -> tuple[Json, int]:
    """Return a private copy of `value` and its size, or say where it is not storable JSON.

    `depth` is how deep in a panel the value is going to lie.
    """
    room = limits.nesting - depth
    try:
        try:
            plain = _plain(value, room, _Allowance(limits, value, room, convert))
            data = encode(plain)
        except _Surveyed as surveyed:
            if isinstance(found := surveyed.outcome, Misfit):
                raise _Refused(_cause(found.part, limits), found.path) from None
            plain = decode_at_once(data := found)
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


def _cause(misfit: object, limits: Limits) -> str:
    if isinstance(misfit, int):
        return "is an integer of more than 4,000 digits"
    if isinstance(misfit, float):
        return f"is {'NaN' if math.isnan(misfit) else 'infinite'}, which is not JSON"
    return f"is nested deeper than the limit nesting of {limits.nesting}"


def _plain(value: object, room: int, allowance: _Allowance) -> Json:
    if not isinstance(value, CONTAINERS):
        return _plain_scalar(value, room, allowance)
    if room < 1:
        raise _Refused(_cause(value, allowance.limits))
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


def _plain_scalar(value: object, room: int, allowance: _Allowance) -> Json:
    if isinstance(value, str):
        allowance.spend(len(value))
        return value if type(value) is str and value.isascii() else _text(value)
    if value is None or value is True or value is False:
        return value
    if isinstance(value, int):
        if abs(value) >= TOO_LARGE:
            raise _Refused(_cause(value, allowance.limits))
        return int(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise _Refused(_cause(value, allowance.limits))
        return float(value)
    if is_numpy(value):
        return _plain(_from_numpy(value, allowance), room, allowance)
    if allowance.convert and (converted := allowance.convert(value)) is not value:
        return _plain(converted, room, allowance)
    raise _Refused(f"is of type {type(value).__name__}, which is not JSON")


def is_numpy(value: object) -> bool:
    """NumPy is slow to import, and whoever has one of its values has done so."""
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, numpy.generic | numpy.ndarray)


def _from_numpy(value: Any, allowance: _Allowance) -> object:
    """Only where Python has the very same value: NumPy makes a bare integer of a time."""
    if hasattr(value, "mask"):
        raise _Refused("is a masked array; call filled() to say what its gaps hold")
    if value.dtype.kind not in "biufUTO":
        raise _Refused(f"is of NumPy's type {value.dtype.name}, which is not JSON")
    if value.size > allowance.left:
        allowance.spend(value.size)
    plain = value.tolist()
    if type(plain) is not type(value):
        return plain
    if value.dtype.kind != "f" or (math.isfinite(plain) and float(plain) != plain):
        raise _Refused(f"is a {value.dtype.name} that a JSON number cannot hold exactly")
    return float(plain)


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


def check_text(text: object, what: str) -> str:
    if not isinstance(text, str) or not text or storable(text) != text:
        raise InvalidInput(f"{what} must be text, and not empty: {text!r:.80}")
    return text


def storable(text: str) -> str:
    """Text from an exception or a file name, with any lone surrogate spelled out."""
    return text.encode(errors="backslashreplace").decode()


@contextmanager
def collector_paused_for(text: bytes | str) -> Iterator[None]:
    """For while megabytes of JSON are read. It has no cycles, so a collection would free nothing.

    Yet each would go through the lists that have been made so far, which for millions of them takes
    several times as long as making them. The collector is the whole program's, so for less than a
    megabyte it is left alone.
    """
    # If it is off, the program has turned it off, or another thread is in here.
    if len(text) < MB or not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def decode_at_once(data: bytes | str) -> Json:
    """`decode`, for what may be megabytes."""
    with collector_paused_for(data):
        return decode(data)


def copy(value: Json) -> Json:
    return decode(encode(value))


def same(one: Json, other: Json) -> bool:
    """jq's equality: `900.0` is `900`, as in Python, but `true` is not `1`."""
    return one is other or (one == other and _canonical(one) == _canonical(other))


def identical(one: Json, other: Json) -> bool:
    """The same, and with each number spelled alike."""
    return one is other or (one == other and _encode_sorted(one) == _encode_sorted(other))


def whole(value: Json) -> Json:
    """The integer that a float such as `7.0` equals. Any other value is left as it is."""
    return int(value) if type(value) is float and value.is_integer() else value


def digest(value: Json) -> str:
    """128 bits that stand for names or bytes, and are stored. Case data has a `fingerprint`."""
    return _hashed(_encode_sorted(value))


def fingerprint(value: Json, known: str | None = None) -> str:
    """A digest that is equal for values that are the `same`. It is stored.

    If `known`, a stored one, stands for this value, it is the answer, so the two can be compared.
    That matters for format 1, which stored a `digest` of the numbers as they were spelled.
    """
    if known and not known.startswith(_FINGERPRINT_MARK):
        spellings = _spellings(_encode_sorted(value))
        if known in map(_hashed, spellings):
            return known
    return _FINGERPRINT_MARK + _hashed(_canonical(value))


def _hashed(data: bytes) -> str:
    return binascii.b2a_base64(hashlib.sha256(data).digest()[:16])[:22].decode()


_decode_whole = msgspec.json.Decoder(float_hook=lambda text: whole(float(text))).decode


def _canonical(value: Json) -> bytes:
    data = _encode_sorted(value)
    return encode(_decode_whole(data)) if _MAY_HOLD_WHOLE_FLOAT.search(data) else data


def _spellings(data: bytes) -> Iterator[bytes]:
    """JSON as it is, with whole numbers all in one style, and then in as many mixes as is cheap."""
    yield data
    choices = [_styles(piece) for piece in _TEXT_OR_NUMBER.split(data)]
    yield from (b"".join(styles[which] for styles in choices) for which in (0, -1))
    mixes = map(b"".join, itertools.product(*choices))
    yield from itertools.islice(mixes, _MOST_RESPELLED_BYTES // len(data))


def _styles(piece: bytes) -> tuple[bytes, ...]:
    """A whole number as an integer and as a float. Any other piece of JSON has one style."""
    if piece.removeprefix(b"-")[:1].isdigit():
        number = whole(decode(piece))
        if type(number) is int and abs(number) <= sys.float_info.max and float(number) == number:
            return encode(number), encode(float(number))
    return (piece,)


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


def hundredths(share: float) -> str:
    """Rounded down, so that 0.949 does not seem to have reached a threshold of 0.95."""
    return f"{int(share * 100 + 1e-9) / 100:.2f}"
