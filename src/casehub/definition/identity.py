"""The hash that cases are pinned by. It stands for a source together with what that means."""

import hashlib
from collections.abc import Collection

from casehub.definition.syntax.later_keys import KeyPath
from casehub.values import encode


def definition_hash(source: str, later_keys: Collection[KeyPath] = ()) -> str:
    """`later_keys` are those in effect that the first release did not know.

    They are all that can make one source mean two things. Without any, this is the hash that the
    first release gave.
    """
    of_source = hashlib.sha256(source.encode()).hexdigest()
    if not later_keys:
        return of_source
    return hashlib.sha256(encode([of_source, *sorted(later_keys, key=encode)])).hexdigest()
