"""Keys that a later release might add to the loader."""

from casehub.definition.syntax import keys
from casehub.definition.syntax.scalars import NAME
from casehub.definition.syntax.shapes import Key, ListOf


def add_key(monkeypatch, record, name, shape, **options):
    monkeypatch.setitem(record.keys, name, Key(shape, "New.", later=True, **options))


def add_keys(monkeypatch):
    add_key(monkeypatch, keys.DEFINITION, "attachments", ListOf(NAME), default=())
    add_key(monkeypatch, keys.BINDING, "audit", NAME)
