"""Loads a definition: text, then nodes, then sections, then the model, then its warnings."""

import os
from dataclasses import replace

from casehub.definition.analysis.lint import warn
from casehub.definition.assembly.definition import assemble
from casehub.definition.model import Definition
from casehub.definition.report import Report, one_line
from casehub.definition.syntax.keys import DEFINITION
from casehub.definition.syntax.shapes import Code, Place
from casehub.errors import DefinitionError, InvalidInput
from casehub.expr import Expression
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
    sites: dict[Expression, Code] = {}
    try:
        definition = _parse(normalise(text), report, limits or DEFAULT_LIMITS, sites)
        if definition is not None and not report.failed:
            if not lint:
                return definition
            warn(definition, sites, report)
            return replace(definition, warnings=report.problems)
    except RecursionError:
        report.error(1, "the definition is nested deeper than Python can follow.")
    raise DefinitionError(str(report))


def _parse(
    source: str, report: Report, limits: Limits, sites: dict[Expression, Code]
) -> Definition | None:
    # ruamel is imported on use, since most commands read no definition.
    from casehub.definition.syntax.yamlfile import read_yaml

    root = read_yaml(source, report, limits, size_limit=_SIZE_LIMIT)
    top = None if root is None else DEFINITION.read(root, Place(report))
    return None if top is None else assemble(top, source, sites)
