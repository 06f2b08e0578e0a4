"""Telling a URL from a path."""

import re

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")


def scheme_of(address: str) -> str | None:
    match = _SCHEME.match(address.lstrip())
    return match[1].lower() if match else None
