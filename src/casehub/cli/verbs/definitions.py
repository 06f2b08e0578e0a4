"""Verbs about definitions, which need no database: check, graph, schema."""

import json
from typing import Annotated

from typer import Argument, Option

from casehub import DefinitionError, load_definition
from casehub.cli.exits import Exit
from casehub.cli.inputs.definitions import missing_sub_case
from casehub.cli.options import SharedOptions, verb
from casehub.cli.output import terminal
from casehub.definition import json_schema, mermaid
from casehub.values import storable


@verb("json")
async def check(
    shared: SharedOptions,
    files: Annotated[list[str], Argument(metavar="FILE...", help="Definitions.")],
    strict: Annotated[bool, Option("--strict", help="Fail on warnings too.")] = False,
) -> Exit:
    """Print the errors and warnings of definitions."""
    status = Exit.FINE
    for file in files:
        errors, warnings = _problems(file, files)
        passes = not errors and not (strict and warnings)
        status = status if passes else Exit.BAD_INPUT
        if shared.json:
            terminal.result_json(
                {"file": storable(file), "ok": passes, "errors": errors, "warnings": warnings}
            )
        else:
            terminal.result("\n".join([*errors, *warnings]) or f"{file}: ok")
    return status


def graph(file: Annotated[str, Argument(metavar="FILE", help="A definition.")]) -> None:
    """Draw who feeds whom, in Mermaid."""
    terminal.result(mermaid(load_definition(file)).rstrip("\n"))


def schema() -> None:
    """Print the JSON Schema of definitions, for editors."""
    terminal.result(json.dumps(json_schema(), indent=2))


def _problems(file: str, others: list[str]) -> tuple[list[str], list[str]]:
    try:
        definition = load_definition(file)
    except DefinitionError as error:
        return str(error).split("\n"), []
    warnings = [str(warning) for warning in definition.warnings]
    # Only a warning, since a program may hand its hub the sub-case from anywhere.
    if missing := missing_sub_case(definition, others):
        warnings.append(f"{missing} [missing-sub-case]")
    return [], warnings
