"""Ruff's findings on the lines that a change adds."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from casehub import CasehubError
from casehub.review.change import ChangedFile, Line, holds_python
from casehub.review.patch import all_lines
from casehub.review.reviewers.secrets.scanner import without_tokens

_LINE_END = re.compile(r"\r\n|\r|\n")
_SECONDS = 240


@dataclass(frozen=True, slots=True)
class Diagnostic:
    path: str
    line: Line
    rule: str
    message: str


def check(
    files: Sequence[ChangedFile], *options: str, everywhere: bool = False
) -> Iterator[Diagnostic]:
    """Ruff sees only copies, under names of ours, in a folder that has no configuration.

    With `everywhere`, lines that were not added count too.
    """
    from ruff import find_ruff_bin  # type: ignore[import-untyped]

    python = [
        file for file in files if holds_python(file) and file.text and (everywhere or file.added)
    ]
    if not python:
        return
    with tempfile.TemporaryDirectory() as folder:
        for position, file in enumerate(python):
            copy = Path(folder, str(position), _name_of_copy(file.path))
            copy.parent.mkdir()
            copy.write_bytes((file.text or "").encode(errors="replace"))
        isolation = ["--isolated", "--no-cache", "--no-respect-gitignore", "--no-fix"]
        form = ["--target-version=py315", "--output-format=json", "--exit-zero"]
        done = subprocess.run(
            [find_ruff_bin(), "check", *isolation, *form, *options, "."],
            cwd=folder,
            env={name: value for name, value in os.environ.items() if not name.startswith("RUFF_")},
            capture_output=True,
            timeout=_SECONDS,
        )
    if done.returncode:
        raise CasehubError(f"Ruff failed: {done.stderr.decode(errors='replace').strip()}")
    rows: dict[int, dict[int, Line]] = {}
    for found in json.loads(done.stdout):
        position = int(Path(found["filename"]).parent.name)
        if position not in rows:
            rows[position] = _lines_by_row(python[position], everywhere)
        span = range(found["location"]["row"], found["end_location"]["row"] + 1)
        if line := next(filter(None, map(rows[position].get, span)), None):
            rule = found["code"] or "invalid-syntax"
            yield Diagnostic(python[position].path, line, rule, without_tokens(found["message"]))


def _name_of_copy(path: str) -> str:
    """Some rules treat a package's `__init__` and a stub differently."""
    original = PurePosixPath(path)
    suffix = ".pyi" if original.suffix == ".pyi" else ".py"
    return ("__init__" if original.stem == "__init__" else "changed") + suffix


def _lines_by_row(file: ChangedFile, everywhere: bool) -> dict[int, Line]:
    """For Python a lone carriage return ends a line, and for git it does not."""
    # What is never closed is reported past the last line.
    lines = all_lines(f"{file.text}\n") if everywhere else file.added
    wanted = {line.number: line for line in lines}
    numbers = [1]
    for end in _LINE_END.findall(file.text or ""):
        numbers.append(numbers[-1] + (end != "\r"))
    return {row: wanted[number] for row, number in enumerate(numbers, 1) if number in wanted}
