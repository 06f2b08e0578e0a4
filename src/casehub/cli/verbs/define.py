"""Verbs about definitions, which need no database: init, check, graph, schema."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from casehub.cli import terminal
from casehub.cli.exits import Exit
from casehub.cli.options import Shared, verb
from casehub.errors import DefinitionError, InvalidInput


def register(app: typer.Typer) -> None:
    for command in (init, check, graph, schema):
        app.command()(command)


def init(folder: Annotated[str, Argument(metavar="DIR", help="It may exist already.")]) -> None:
    """Write a small project that runs."""
    import shlex
    from importlib.resources import files

    starter = [each for each in (files("casehub.cli") / "starter").iterdir() if each.is_file()]
    root = Path(folder)
    try:
        if taken := sorted(each.name for each in starter if (root / each.name).exists()):
            raise InvalidInput(f"{folder} already has {', '.join(taken)}. Name another folder.")
        root.mkdir(parents=True, exist_ok=True)
        for each in starter:
            (root / each.name).write_bytes(each.read_bytes())
    except OSError as error:
        raise InvalidInput(f"{folder}: cannot write a project here: {error.strerror}.") from None
    terminal.note(f"Wrote {', '.join(sorted(each.name for each in starter))}. Now run:")
    # A folder whose name begins with a dash would be read as an option.
    inside = "./" * str(root).startswith("-")
    case, workers, data = (
        shlex.quote(f"{inside}{root / name}") for name in ("case.yaml", "workers.py", "order.json")
    )
    terminal.result(f"casehub run {case} --workers {workers} --input {data}")


@verb("json")
async def check(
    shared: Shared,
    files: Annotated[list[str], Argument(metavar="FILE...", help="Definitions.")],
    strict: Annotated[bool, Option("--strict", help="Fail on warnings too.")] = False,
) -> Exit:
    """Print the errors and warnings of definitions."""
    from casehub.values import storable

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
    from casehub.definition import load_definition, mermaid

    terminal.result(mermaid(load_definition(file)).rstrip("\n"))


def schema() -> None:
    """Print the JSON Schema of definitions, for editors."""
    import json

    from casehub.definition import json_schema

    terminal.result(json.dumps(json_schema(), indent=2))


def _problems(file: str, others: list[str]) -> tuple[list[str], list[str]]:
    from casehub.cli.definitions import missing_sub_case
    from casehub.definition import load_definition

    try:
        definition = load_definition(file)
    except DefinitionError as error:
        return str(error).split("\n"), []
    warnings = [str(warning) for warning in definition.warnings]
    # Only a warning, since a program may hand its hub the sub-case from anywhere.
    if missing := missing_sub_case(definition, others):
        warnings.append(f"{missing} [missing-sub-case]")
    return [], warnings
