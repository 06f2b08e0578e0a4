"""Statements: named SQL, with what a driver has to know of it. Drivers run nothing else.

They live in `.sql` files:

    -- name: fill
    -- traits: shares_rows
    INSERT INTO shelves ... VALUES ($1, ...)

Parameters are either numbered (`$1`) or named (`$case_id`). A `{slot}` is filled with another
statement by `format`, so composed SQL is still made only of what the files say.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.resources import files
from typing import Any, TypeAlias

_NAME = re.compile(r"^-- name: (\w+)\n(?:-- traits: (.*)\n)?", re.MULTILINE)
_COMMENT = re.compile(r"^\s*--.*\n?", re.MULTILINE)
_SLOT = re.compile(r"\{(\w+)\}")
_NAMED_PARAMETER = re.compile(r"\$([a-z]\w*)")


@dataclass(frozen=True, slots=True, eq=False)
class Sql:
    """Compared by identity, which costs a driver no call. Drivers never read the text."""

    name: str
    text: str
    shares_rows: bool = False
    """It writes rows that other cases' commits write too, so such transactions take turns."""
    raises_epoch: bool = False
    """It waits for the commits under way, and makes later ones stale."""
    adds_jobs: bool = False
    """It may add rows to `jobs`, of which the queue has to be told."""
    ends_job: bool = False
    """It only deletes the job that its two values name: a case's id, and the job's name."""

    def format(self, **parts: "Sql") -> "Sql":
        """With these slots filled. Others stay open, and the traits are this statement's."""
        return _filled(self, tuple(parts.items()))

    def numbered(self) -> tuple["Sql", list[str]]:
        """With numbers for its named parameters, and their names in that order."""
        names = list(dict.fromkeys(_NAMED_PARAMETER.findall(self.text)))
        text = _NAMED_PARAMETER.sub(lambda match: f"${names.index(match[1]) + 1}", self.text)
        return replace(self, text=text), names


Statement: TypeAlias = tuple[Sql, Sequence[Any]]
"""SQL, and the values of its parameters."""


def named_statements(package: str, file: str) -> dict[str, Sql]:
    _, *parts = _NAME.split(files(package).joinpath(file).read_text(encoding="utf-8"))
    statements = {}
    for name, traits, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        declared = dict.fromkeys((traits or "").split(), True)
        statements[name] = Sql(name, _COMMENT.sub("", text).strip(), **declared)
    return statements


@lru_cache(maxsize=256)
def placeholders(count: int, first: int) -> Sql:
    """For an `IN` list of `count` parameters."""
    return Sql("placeholders", ", ".join(f"${each}" for each in range(first, first + count)))


@lru_cache(maxsize=1024)
def _filled(sql: Sql, parts: tuple[tuple[str, Sql], ...]) -> Sql:
    texts = {slot: part.text for slot, part in parts}
    return replace(sql, text=_SLOT.sub(lambda slot: texts.get(slot[1], slot[0]), sql.text))
