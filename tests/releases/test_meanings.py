"""A source of an earlier release means for ever what it meant then.

`format-1.meanings.json.gz` holds the model that the first release's loader made of each file in
`sources/`, as data, and `format-1.keys.txt` every key that it knew. The files of format 2 hold the
same for the second release, and each model has its source in it. None is ever written again.
"""

import gzip
import json

import pytest

from casehub.definition import Definition, parse_definition
from casehub.definition.codec import from_data, to_data
from casehub.definition.stored import restore_format_1
from casehub.definition.syntax.keys import DEFINITION
from tests.definition.later_keys import add_keys
from tests.releases.keys import keys_of
from tests.releases.story import HERE

MEANINGS = json.loads(gzip.decompress((HERE / "format-1.meanings.json.gz").read_bytes()))
KEYS = (HERE / "format-1.keys.txt").read_text(encoding="utf-8").splitlines()
MEANINGS_2 = json.loads(gzip.decompress((HERE / "format-2.meanings.json.gz").read_bytes()))
KEYS_2 = (HERE / "format-2.keys.txt").read_text(encoding="utf-8").splitlines()
FILES = sorted(path.name for path in (HERE / "sources").iterdir())


def source_of(file):
    return (HERE / "sources" / file).read_text(encoding="utf-8")


def as_text(definition):
    """Text, since order counts and `1` is not `true`."""
    return json.dumps(to_data(definition), indent=1)


def pinned(file):
    """Fields that were added since get their defaults."""
    return from_data(MEANINGS[file], Definition)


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
    assert sorted(keys_of(DEFINITION, later=False)) == KEYS


@pytest.mark.parametrize("file", MEANINGS_2)
def test_a_file_of_the_second_release_keeps_its_meaning_and_its_hash(file):
    then = from_data(MEANINGS_2[file], Definition)

    assert as_text(parse_definition(then.source, file=file, lint=False)) == as_text(then)


def test_no_key_of_the_second_release_has_gone_or_become_required():
    assert set(KEYS_2) - set(keys_of(DEFINITION, later=True)) == set()
