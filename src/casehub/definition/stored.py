"""A definition as a database holds it, so that no later loader can change or refuse it.

Format 2 is the model as data. Format 1 is the source alone, which is read without the keys that
were added since.
"""

import sys
from zoneinfo import ZoneInfoNotFoundError

from casehub.definition.codec import UnknownData, from_data, to_data
from casehub.definition.loader import parse_as_first_release
from casehub.definition.model import Definition
from casehub.errors import DefinitionError, StorageError
from casehub.expr import ExpressionSyntaxError
from casehub.limits import Limits
from casehub.values import decode, encode

VERSION = 2
"""It rises only when old data would be misread. A new field with a default leaves it alone."""

# A stored definition has passed the limits of the process that stored it.
_ADMITTED = Limits(definition_bytes=sys.maxsize, nesting=1000)
# The first three have columns of their own, and warnings are for authors.
_LEFT_OUT = ("hash", "file", "source", "warnings")


def dump(definition: Definition) -> bytes:
    model = {name: data for name, data in to_data(definition).items() if name not in _LEFT_OUT}
    return encode({"version": VERSION, "model": model})


def restore(data: bytes, *, hash: str, file: str, source: str) -> Definition:
    """From what `dump` gave."""
    stored, which = decode(data), f"The stored definition {hash} ({file})"
    newer = "A newer release wrote it: upgrade casehub."
    if stored["version"] > VERSION:
        known = f"this casehub knows versions up to {VERSION}"
        raise StorageError(f"{which} has version {stored['version']}, and {known}. {newer}")
    model = {**stored["model"], "hash": hash, "file": file, "source": source, "warnings": []}
    try:
        definition: Definition = from_data(model, Definition)
    except UnknownData as error:
        raise StorageError(f"{which} has {error}, which is not known here. {newer}") from None
    except ExpressionSyntaxError as error:
        raise StorageError(f"{which} has jq that is not known here ({error}). {newer}") from None
    except ZoneInfoNotFoundError as error:
        raise StorageError(f"{which} cannot be used: {error.args[0]}. Update tzdata.") from None
    return definition


def restore_format_1(*, hash: str, file: str, source: str) -> Definition:
    try:
        return parse_as_first_release(source, file=file, limits=_ADMITTED)
    except DefinitionError as error:
        raise StorageError(f"The stored definition {hash} cannot be used: {error}") from None
