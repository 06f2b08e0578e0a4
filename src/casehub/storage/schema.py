"""The numbered migrations that make and upgrade the schema.

`migrations/NNN_name.sql` serves both databases, with `${...}` for the few words in which they
differ. `NNN_name.postgres.sql` or `NNN_name.sqlite.sql` adds what only one of them needs.
"""

from collections.abc import Collection, Mapping
from importlib.resources import files
from string import Template

from casehub.errors import StorageError

UNFINISHED = "unfinished_copy"
"""A table that the target of a copy has until the copy is whole."""


def migrations(dialect: str, words: Mapping[str, str]) -> list[str]:
    """The scripts in order. The schema's version is the number of them that have run."""
    scripts: dict[int, str] = {}
    folder = files("casehub.storage").joinpath("migrations")
    for file in sorted(folder.iterdir(), key=lambda file: (file.name[:3], file.name.count("."))):
        if file.name.split(".")[1:] in (["sql"], [dialect, "sql"]):
            script = Template(file.read_text(encoding="utf-8")).safe_substitute(words)
            number = int(file.name[:3])
            scripts[number] = f"{scripts.get(number, '')}{script}\n"
    return list(scripts.values())


def refuse_unfinished(where: str, tables: Collection[str]) -> None:
    if UNFINISHED in tables:
        raise StorageError(
            f"{where} is the target of a copy that is still running, or was cut off. "
            "Let it finish, or run it again."
        )


def refuse_newer(where: str, found: int, known: int) -> None:
    if found > known:
        raise StorageError(
            f"{where} has schema version {found}, and this casehub knows versions up to {known}. "
            "A newer release wrote it: upgrade casehub."
        )
