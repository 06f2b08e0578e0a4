"""The one reader of the addresses of databases."""

import os
import re
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote

IN_MEMORY = ":memory:"

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
_MISTYPED_URL = re.compile(r"(sqlite|postgres|postgresql|mem0|graphiti)(\+\w+)?:")


class Address(NamedTuple):
    kind: Literal["file", "process", "postgres", "none", "other"]
    """`process` lasts as long as the process does, and `none` keeps nothing."""
    location: str = ""
    """What opens it: a path, or a URL."""
    twin: str | None = None
    """A second file that the address has named, where both exist."""


def read_address(address: object, *, of: Literal["hub", "memory"]) -> Address:
    """A `sqlite:///` URL is percent-decoded, and a fourth slash makes its path absolute.

    Release 1 decoded it for a memory and not for a hub, so a file that exists under either reading
    is the one meant. Where both do, a hub and a memory each keep their own.
    """
    text = os.fspath(address) if isinstance(address, os.PathLike) else address
    if not isinstance(text, str) or "\0" in text:
        return Address("other")
    match scheme_of(text):
        case "postgresql" | "postgres":
            return Address("postgres", text)
        case "sqlite":
            host, _, path = text.partition("://")[2].partition("/")
            return Address("other") if host else _file_in_url(path, of)
        case None if of == "memory":
            return _path_of_memory(text)
        case None:
            return _path(text)
    return Address("other")


def scheme_of(address: str) -> str | None:
    match = _SCHEME.match(address.lstrip())
    return match[1].lower() if match else None


def holds_data(path: str) -> bool:
    """An empty file is no database yet."""
    try:
        return Path(path).stat().st_size > 0
    except (OSError, ValueError):
        return False


def _path(text: str) -> Address:
    if not text or "\0" in text:
        return Address("other")
    return Address("process" if text == IN_MEMORY else "file", text)


def _path_of_memory(text: str) -> Address:
    if text == "none:":
        return Address("none")
    if not text.strip() or _MISTYPED_URL.match(text):
        return Address("other")
    return _path(IN_MEMORY if text == "memory:" else text)


def _file_in_url(literal: str, of: str) -> Address:
    decoded = unquote(literal)
    if decoded == literal or not holds_data(literal):
        return _path(decoded)
    if not holds_data(decoded):
        return _path(literal)
    return Address("file", literal, decoded) if of == "hub" else Address("file", decoded, literal)
