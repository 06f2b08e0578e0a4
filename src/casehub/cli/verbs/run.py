"""Verbs that run cases: run, work."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from casehub.cli import terminal
from casehub.cli.exits import Exit, Stopped
from casehub.cli.options import ACTING, MEMORY, Shared, verb

Others = Annotated[
    list[Path] | None,
    Option("--definition", metavar="FILE", help="One that workers may start. Repeatable."),
]


def register(app: typer.Typer) -> None:
    app.command()(run)
    app.command()(work)


@verb(*ACTING)
async def run(
    shared: Shared,
    file: Annotated[str, Argument(metavar="FILE", help="The definition.")],
    input: Annotated[
        str | None,
        Option("--input", metavar="DATA", help="A JSON, YAML or JSON Lines file, or - for stdin."),
    ] = None,
    key: Annotated[
        str | None,
        Option("--key", metavar="JQ", help="Names each input, so that a rerun starts none twice."),
    ] = None,
    semantic: Annotated[
        str, Option("--semantic", metavar="JSON", help="Overlays the definition's semanticData.")
    ] = "{}",
    parallel: Annotated[
        int, Option("--parallel", metavar="N", min=1, help="How many cases run at once.")
    ] = 100,
    wait: Annotated[
        bool, Option("--wait", help="Stay until each case ends, through timers and tasks.")
    ] = False,
    no_ask: Annotated[
        bool, Option("--no-ask", help="Leave tasks open, even at a terminal.")
    ] = False,
    others: Others = None,
) -> Exit:
    """Run a case, or one for each line of JSON Lines."""
    from casehub.cli.asking import Asker, someone_is_there
    from casehub.cli.definitions import with_sub_cases
    from casehub.cli.given import parse_object
    from casehub.cli.opening import principal_of, working_hub
    from casehub.cli.running import Run
    from casehub.cli.starts import read_starts
    from casehub.definition import load_definition
    from casehub.identity import OPERATOR

    definition = load_definition(file)
    definitions = with_sub_cases([definition, *map(load_definition, others or ())])
    overlay = parse_object(semantic, "--semantic")
    starts = read_starts(definition, input, key, overlay)
    principal_of(shared).require_role(OPERATOR, "start a case")
    for warning in definition.warnings:
        terminal.note(f"warning: {warning}")
    with terminal.results_apart():
        async with working_hub(shared, definitions, create=True) as hub:
            asker = Asker(hub) if someone_is_there() and not no_ask else None
            runs = Run(shared, hub, definition, overlay, asker, wait)
            return await (runs.one(starts[0]) if len(starts) == 1 else runs.many(starts, parallel))


@verb("db", "workers", *MEMORY)
async def work(shared: Shared, others: Others = None) -> None:
    """Run workers, observers and timers until stopped."""
    import asyncio

    from casehub.cli.definitions import with_sub_cases
    from casehub.cli.opening import working_hub
    from casehub.definition import load_definition

    definitions = with_sub_cases(map(load_definition, others or ()))
    try:
        async with working_hub(shared, definitions, create=True) as hub:
            present = [each.name for each in await hub.roster() if each.present]
            staff = f" Present: {', '.join(present)}." if present else ""
            terminal.note(f"Working until Ctrl-C.{staff}")
            await asyncio.Event().wait()
    except Stopped:
        terminal.note("Stopped. What is left resumes at the next start.")
