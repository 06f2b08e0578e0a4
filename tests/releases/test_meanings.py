"""A source of the first release means for ever what it meant then.

`format-1.meanings.json.gz` holds the model that the first release's loader made of each file in
`sources/`, as data, and `format-1.keys.txt` every key that it knew. Neither is ever written again.
"""

import gzip
import json

import pytest

from casehub.definition import Definition, parse_definition
from casehub.definition.codec import from_data, to_data
from casehub.definition.stored import restore_format_1
from casehub.definition.syntax.keys import DEFINITION
from casehub.definition.syntax.shapes import Record
from tests.definition.later_keys import add_keys
from tests.releases.story import HERE

MEANINGS = json.loads(gzip.decompress((HERE / "format-1.meanings.json.gz").read_bytes()))
KEYS = (HERE / "format-1.keys.txt").read_text(encoding="utf-8").splitlines()
FILES = sorted(path.name for path in (HERE / "sources").iterdir())


def source_of(file):
    return (HERE / "sources" / file).read_text(encoding="utf-8")


def as_text(definition):
    """Text, since order counts and `1` is not `true`."""
    return json.dumps(to_data(definition), indent=1)


def pinned(file):
    """Fields that were added since get their defaults."""
    return from_data(MEANINGS[file], Definition)


def unmarked_keys(record, above=""):
    for name, key in record.keys.items():
        if not key.later:
            required = " required" * key.required
            yield from (f"{above}{each}{required}" for each in (name, key.alias) if each)
            inner = getattr(key.shape, "element", key.shape)
            if isinstance(inner, Record):
                yield from unmarked_keys(inner, f"{above}{name}.")


@pytest.mark.parametrize("more_keys", [False, True])
@pytest.mark.parametrize("file", FILES)
def test_a_stored_source_means_what_it_did(file, more_keys, monkeypatch):
    if more_keys:
        add_keys(monkeypatch)
    then = pinned(file)

    now = restore_format_1(hash=then.hash, file=file, source=source_of(file))

    assert as_text(now) == as_text(then)


@pytest.mark.parametrize("file", sorted(set(FILES) - {"unknown_keys.yaml"}))
def test_a_file_without_newer_keys_keeps_its_meaning_and_its_hash(file):
    assert as_text(parse_definition(source_of(file), file=file, lint=False)) == as_text(
        pinned(file)
    )


def test_every_key_that_the_first_release_lacked_is_marked_as_later():
    assert sorted(unmarked_keys(DEFINITION)) == KEYS
