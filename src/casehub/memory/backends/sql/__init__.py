"""Each database's SQL: numbered migrations, and statements by name."""

import re
from functools import cache
from importlib.resources import files

from casehub.errors import StorageError


@cache
def statements(database: str) -> dict[str, str]:
    """The statements that follow each `-- name:` line. One may include another as `{{name}}`."""
    text = (files(__name__) / database / "statements.sql").read_text("utf-8")
    _, *parts = re.split(r"^-- name: (\w+)\n", text, flags=re.MULTILINE)
    named: dict[str, str] = {}
    for name, statement in zip(parts[::2], parts[1::2], strict=True):
        named[name] = re.sub(r"\{\{(\w+)\}\}", lambda match: named[match[1]], statement).strip()
    return named


def pending_migrations(database: str, version: int, where: str) -> list[tuple[int, str]]:
    """The numbers and scripts of the migrations after `version`."""
    known = _migrations(database)
    newest = known[-1][0]
    if version > newest:
        raise StorageError(
            f"The memory in {where} has schema version {version}, and this release of casehub "
            f"knows only up to {newest}. Upgrade casehub."
        )
    return [(number, script) for number, script in known if number > version]


@cache
def _migrations(database: str) -> list[tuple[int, str]]:
    return sorted(
        (int(match[1]), file.read_text("utf-8"))
        for file in (files(__name__) / database).iterdir()
        if (match := re.fullmatch(r"(\d+)_\w+\.sql", file.name))
    )
