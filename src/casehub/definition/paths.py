"""The paths that signals are sent to."""

import re
from collections.abc import Collection, Sequence

from casehub.definition.model import BUILT_IN_PANELS
from casehub.errors import InvalidInput
from casehub.expr import Path
from casehub.values import storable

# Brackets and quotes are jq's way to write a path. Taken as part of a key, they would send the
# value somewhere that nothing reads.
_DOTTED_KEY = re.compile(r'(?!\s)[^\[\]"]+(?<!\s)')


def split_path(path: str | Sequence[str], panels: Collection[str]) -> Path:
    """A dotted path or a list of keys, panel first. A first key that is no panel means working."""
    keys = _dotted(path) if isinstance(path, str) else _listed(path)
    if any(storable(key) != key for key in keys):
        raise InvalidInput(f"The path {path!r:.80} holds a lone surrogate, which is not text.")
    if keys[0] not in panels and keys[0] not in BUILT_IN_PANELS:
        return ("working", *keys)
    if len(keys) == 1:
        raise InvalidInput(
            f'The path "{keys[0]}" is a whole panel. Name a key in it, as in "{keys[0]}.status".'
        )
    return keys


def _dotted(path: str) -> Path:
    keys = tuple(path.removeprefix(".").split("."))
    if not all(_DOTTED_KEY.fullmatch(key) for key in keys):
        raise InvalidInput(
            f'{path!r:.80} is not a path. Write keys with dots between them, as in "review.status";'
            " a key that holds a dot, a bracket or a quote needs the path as a list of keys."
        )
    return keys


def _listed(path: object) -> Path:
    if not isinstance(path, Sequence) or not path or not all(isinstance(k, str) for k in path):
        raise InvalidInput(
            f"A path is dotted text, or a list of one or more keys that are text, not {path!r:.80}."
        )
    return tuple(path)
