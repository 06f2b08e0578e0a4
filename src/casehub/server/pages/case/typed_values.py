"""A value in one box: JSON where it looks like JSON, and otherwise plain text."""

import re

from casehub import Limits
from casehub.definition.datafile import parse_json
from casehub.values import Json, encode

_LIKE_JSON = re.compile(r'(?as)[\[{"].*|true|false|null|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?')
_ADVICE = 'Text that begins with a bracket or a quote goes in double quotes: "[draft]".'


def value_of(typed: str, what: str, limits: Limits) -> Json:
    text = typed.strip()
    return parse_json(text, what, limits, _ADVICE) if _LIKE_JSON.fullmatch(text) else text


def as_typed(value: Json) -> str:
    """What `value_of` reads as this value."""
    is_text = isinstance(value, str) and value.strip() == value != "" and value.isprintable()
    return value if is_text and not _LIKE_JSON.fullmatch(value) else encode(value).decode()
