"""Loads a definition: text, then nodes, then sections, then the model, then its warnings."""

import os
from collections.abc import Callable
from dataclasses import replace

from casehub.definition.analysis.lint import warn
from casehub.definition.model import Definition
from casehub.definition.reader import TOO_DEEP, Reader, Reading
from casehub.definition.report import Report, one_line
from casehub.definition.syntax.later_keys import KeyPath
from casehub.definition.syntax.nodes import Node
from casehub.errors import DefinitionError, InvalidInput
from casehub.limits import DEFAULT_LIMITS, Limits
from casehub.textfile import normalise, read_text

_SIZE_LIMIT = "definition_bytes"


def load_definition(path: str | os.PathLike[str], *, limits: Limits | None = None) -> Definition:
    """Read and check a YAML or JSON file. DefinitionError lists all its problems, one a line."""
    limits = limits or DEFAULT_LIMITS
    try:
        text = read_text(path, max_bytes=limits.definition_bytes, limit=_SIZE_LIMIT)
    except InvalidInput as error:
        raise DefinitionError(one_line(str(error))) from None
    return parse_definition(text, file=os.fspath(path), limits=limits)


def parse_definition(
    text: str, *, file: str = "<definition>", limits: Limits | None = None, lint: bool = True
) -> Definition:
    """Check a definition's text. Messages call it `file`. Without `lint` it has no warnings."""
    reading = _reader(text, file, limits or DEFAULT_LIMITS).as_today()
    definition = _checked(reading)
    if not lint:
        return definition
    try:
        warn(definition, reading.sites, reading.report)
    except RecursionError:
        reading.report.error(1, TOO_DEEP)
        raise DefinitionError(str(reading.report)) from None
    return replace(definition, warnings=reading.report.problems)


def build_definition(
    root: Node,
    *,
    source: str,
    file: str,
    name_of: Callable[[KeyPath], str],
    file_of: Callable[[KeyPath], str],
) -> Definition:
    """From the nodes that `source` would give, but with lines of `file`. It has no warnings.

    `name_of` gives what messages call a place, and `file_of` the file that its faults name.
    """
    reader = Reader(root, source, one_line(file), (), name_of=name_of, file_of=file_of)
    return _checked(reader.as_today())


def parse_as_first_release(text: str, *, file: str, limits: Limits) -> Definition:
    """What the text meant before any key was added. It has no warnings."""
    return _checked(replace(_reader(text, file, limits), is_stored=True).as_first_release())


def _reader(text: str, file: str, limits: Limits) -> Reader:
    # ruamel is imported on use, since most commands read no definition.
    from casehub.definition.syntax.yamlfile import read_yaml

    source, report = normalise(text), Report(one_line(file))
    try:
        root = read_yaml(source, report, limits, size_limit=_SIZE_LIMIT)
        if root is not None:
            return Reader(root, source, report.file, report.problems)
    except RecursionError:
        report.error(1, TOO_DEEP)
    raise DefinitionError(str(report))


def _checked(reading: Reading) -> Definition:
    if reading.definition is None:
        raise DefinitionError(str(reading.report))
    return reading.definition
