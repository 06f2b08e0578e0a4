"""The keys of definitions, as the lines of a `format-N.keys.txt`."""

from casehub.definition.syntax.shapes import Record


def keys_of(record, *, later, above=""):
    """`later` says whether to list those too that are marked as added after the first release."""
    for name, key in record.keys.items():
        if later or not key.later:
            required = " required" * key.required
            yield from (f"{above}{each}{required}" for each in (name, key.alias) if each)
            inner = getattr(key.shape, "element", key.shape)
            if isinstance(inner, Record):
                yield from keys_of(inner, later=later, above=f"{above}{name}.")
