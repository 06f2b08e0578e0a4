"""Loads a definition: text, then nodes, then sections, then the model, then its warnings."""

import os
from dataclasses import replace

from casehub.definition.assembly import assemble
from casehub.definition.keys import DEFINITION
from casehub.definition.model import Definition
from casehub.definition.report import Report, one_line
from casehub.definition.shapes import Place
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
    report = Report(one_line(file))
    try:
        definition = _parse(normalise(text), report, limits or DEFAULT_LIMITS)
    except RecursionError:
        report.error(1, "the definition is nested deeper than Python can follow.")
        definition = None
    if definition is None or report.failed:
        raise DefinitionError(str(report))
    if not lint:
        return definition
    return replace(definition, warnings=report.problems)


def _parse(source: str, report: Report, limits: Limits) -> Definition | None:
    # ruamel is imported on use, since most commands read no definition.
    from casehub.definition.yamlfile import read_yaml

    root = read_yaml(source, report, limits, size_limit=_SIZE_LIMIT)
    top = None if root is None else DEFINITION.read(root, Place(report))
    return None if top is None else assemble(top, source)
