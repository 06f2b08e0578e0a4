"""The one place that reads users' files, however their editor saved them.

Text is UTF-8, UTF-16 or UTF-32, with or without a byte-order mark, and lines end in any of the
three usual ways. A legacy code page has to be named, since its bytes do not say which one it is.
"""

import codecs
import os
from pathlib import Path

from casehub.errors import InvalidInput
from casehub.values import storable

# The mark of UTF-32 LE begins with that of UTF-16 LE, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_AS_UTF_8 = "save it as UTF-8"
_SAMPLE_BYTES = 4096
# A CRLF in UTF-32 is eight bytes on disk and one byte of text.
_MOST_BYTES_FOR_ONE = 8


def read_text(
    path: str | os.PathLike[str],
    *,
    max_bytes: int | None = None,
    limit: str = "max_bytes",
    encoding: str | None = None,
    advice: str = _AS_UTF_8,
) -> str:
    """Return a file's text. `max_bytes` bounds it as UTF-8, and `limit` names that bound."""
    name = storable(os.fspath(path))
    most = None if max_bytes is None else (max_bytes + 1) * _MOST_BYTES_FOR_ONE
    try:
        with Path(path).open("rb") as file:
            data = file.read(most)
    except FileNotFoundError:
        raise InvalidInput(f"{name}: there is no such file.") from None
    except (OSError, ValueError) as error:
        raise InvalidInput(f"{name}: {_why_unreadable(path, error)}.") from None
    if len(data) != most:
        text = decode_text(data, name, encoding, advice)
        if max_bytes is None or len(text.encode()) <= max_bytes:
            return text
    raise InvalidInput(f"{name}: the file is over the limit {limit} of {max_bytes:,} bytes.")


def decode_text(
    data: bytes, name: str, encoding: str | None = None, advice: str = _AS_UTF_8
) -> str:
    """Return `data` as text whose lines end in LF. Messages call it `name`.

    A byte-order mark counts before `encoding`.
    """
    encoding = _encoding(data, encoding)
    try:
        text = normalise(data.decode(encoding))
    except UnicodeDecodeError as error:
        line = normalise(data[: error.start].decode(encoding)).count("\n") + 1
        cause = (
            "It may be in a legacy encoding, such as Windows-1252"
            if encoding == "utf-8" and error.reason != "unexpected end of data"
            else "It may be cut short or damaged, or in another encoding"
        )
        raise InvalidInput(
            f"{name}:{line}: this is not {encoding.upper()} text (byte 0x{data[error.start]:02X}). "
            f"{cause}; {advice}."
        ) from None
    except (LookupError, UnicodeError):
        raise InvalidInput(f"{name}: there is no encoding {encoding!r:.40} for files.") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InvalidInput(f"{name}:{line}: this is not text, since it holds a NUL byte.")
    return text


def normalise(text: str) -> str:
    """Drop the byte-order mark, and end every line in LF."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _encoding(data: bytes, named: str | None) -> str:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    if named:
        return named
    sample = data[:_SAMPLE_BYTES]
    if b"\0" not in sample:
        return "utf-8"
    # JSON and YAML are full of ASCII punctuation, which only the right width and order reveal.
    wide = max(_MARKS.values(), key=lambda encoding: _ascii_share(sample, encoding))
    stray_nul = _ascii_share(sample, wide) < 0.05 or (sample.count(0) == 1 and len(sample) > 2)
    return "utf-8" if stray_nul else wide


def _ascii_share(sample: bytes, encoding: str) -> float:
    text = sample.decode(encoding, errors="replace")
    if "\0" in text:
        return 0
    return sum(character.isascii() for character in text) / len(text)


def _why_unreadable(path: str | os.PathLike[str], error: OSError | ValueError) -> str:
    if isinstance(error, ValueError):
        return "this cannot be the name of a file"
    # Windows reports a folder as a matter of permission.
    if os.path.isdir(path):  # noqa: PTH112 - unlike Path.is_dir, it never raises
        return "this is a folder, not a file"
    if isinstance(error, PermissionError):
        return "you have no permission to read this file"
    return f"the file cannot be read ({error.strerror})"
