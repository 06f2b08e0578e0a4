"""Verbs about definitions, which need no database: check, graph, schema."""

import json
from typing import Annotated

from typer import Argument, Option

from casehub import Definition, DefinitionError
from casehub.cli.exits import Exit
from casehub.cli.inputs.definitions import missing_sub_case
from casehub.cli.inputs.plans import definitions_in, main_definition_in
from casehub.cli.options import SharedOptions, verb
from casehub.cli.output import terminal
from casehub.definition import json_schema, mermaid
from casehub.values import storable


@verb("json")
async def check(
    shared: SharedOptions,
    files: Annotated[list[str], Argument(metavar="FILE...", help="Definitions.")],
    strict: Annotated[bool, Option("--strict", help="Fail on warnings too.")] = False,
    prints: Annotated[bool, Option("--print", help="Show the YAML that plans compile to.")] = False,
) -> Exit:
    """Print the errors and warnings of definitions."""
    status = Exit.FINE
    for file in files:
        definitions, errors, warnings = _checked(file, files)
        sources = [each.source for each in definitions] * prints
        passes = not errors and not (strict and warnings)
        status = status if passes else Exit.BAD_INPUT
        if shared.json:
            found = {"file": storable(file), "ok": passes, "errors": errors, "warnings": warnings}
            terminal.result_json(found | ({"sources": sources} if prints else {}))
        elif sources:
            terminal.result("\n".join(f"---\n{source.rstrip()}" for source in sources))
            for warning in warnings:
                terminal.note(warning)
        else:
            terminal.result("\n".join([*errors, *warnings]) or f"{file}: ok")
    return status


def graph(file: Annotated[str, Argument(metavar="FILE", help="A definition.")]) -> None:
    """Draw who feeds whom, in Mermaid."""
    terminal.result(mermaid(main_definition_in(file)).rstrip("\n"))


def schema() -> None:
    """Print the JSON Schema of definitions, for editors."""
    terminal.result(json.dumps(json_schema(), indent=2))


def _checked(file: str, others: list[str]) -> tuple[list[Definition], list[str], list[str]]:
    """Its definitions, its errors and its warnings."""
    try:
        with terminal.prints_to_stderr():
            definitions = definitions_in([file])
    except DefinitionError as error:
        return [], str(error).split("\n"), []
    warnings = [str(warning) for each in definitions for warning in each.warnings]
    # Only a warning, since a program may hand its hub the sub-case from anywhere.
    missing = filter(None, (missing_sub_case(each, [file, *others]) for each in definitions))
    return (
        definitions,
        [],
        warnings + [f"{each} [missing-sub-case]" for each in dict.fromkeys(missing)],
    )
