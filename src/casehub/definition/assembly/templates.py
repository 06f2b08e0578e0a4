"""Reads text with insertions, such as `Payment #{payment.id}`: a task's title or a case's label."""

import re
from collections.abc import Iterator

from casehub.definition.assembly.scope import Scope
from casehub.definition.syntax.shapes import Code, Section
from casehub.expr import Expression
from casehub.values import show_path

_INSERTION = re.compile(r"#\{([^{}]*)\}")
_DOTTED = re.compile(r"[\w-]+(\.[\w-]+)*")


def read_template(section: Section, key: str, scope: Scope) -> tuple[str | Expression, ...]:
    return tuple(_parts(section, key, scope)) if section[key] else ()


def _parts(section: Section, key: str, scope: Scope) -> Iterator[str | Expression]:
    for position, piece in enumerate(_INSERTION.split(section[key])):
        if position % 2 and piece.strip():
            source = _as_jq(piece.strip())
            yield scope.compile(Code(source, section.lines[key], section.place.at(key)))
        elif position % 2 or "#{" in piece:
            section.refuse(key, "an insertion is a path in braces, as in #{payment.id}.")
        elif piece:
            yield piece


def _as_jq(insertion: str) -> str:
    if _DOTTED.fullmatch(insertion):
        return show_path(insertion.split("."))
    return f".{insertion}" if insertion[0].isalpha() or insertion[0] == "_" else insertion
