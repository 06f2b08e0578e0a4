"""Verbs that run cases: run, work."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from casehub.cli.connections import hub_with_jobs, principal_of
from casehub.cli.exits import Exit, Stopped
from casehub.cli.inputs.arguments import parse_object
from casehub.cli.inputs.definitions import with_sub_cases
from casehub.cli.inputs.plans import definitions_in, main_and_all_in, with_their_workers
from casehub.cli.inputs.spreadsheet.columns import Habits
from casehub.cli.inputs.starts import read_starts
from casehub.cli.options import ACTION_OPTIONS, MEMORY, SharedOptions, Texts, verb
from casehub.cli.output import terminal
from casehub.cli.prompts import TaskPrompter, is_interactive
from casehub.cli.runner import CaseRunner
from casehub.identity import OPERATOR

Others = Annotated[
    list[Path] | None,
    Option("--definition", metavar="FILE", help="One that workers may start. Repeatable."),
]


@verb(*ACTION_OPTIONS)
async def run(
    shared: SharedOptions,
    file: Annotated[
        str, Argument(metavar="FILE", help="The definition: YAML, or a plan in a .py file.")
    ],
    input: Annotated[
        str | None,
        Option("--input", metavar="DATA", help="JSON, YAML, JSON Lines or CSV; - for stdin."),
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
    encoding: Annotated[
        str | None, Option("--encoding", metavar="NAME", help="Of CSV, such as cp1252.")
    ] = None,
    decimal: Annotated[
        Literal["point", "comma"] | None, Option("--decimal", help="The decimal mark in CSV.")
    ] = None,
    date_first: Annotated[
        Literal["day", "month"] | None, Option("--date-first", help="How to read 3/4/2026 in CSV.")
    ] = None,
    text: Annotated[
        Texts, Option("--text", metavar="COLUMN", help="Keep this column as text. Repeatable.")
    ] = None,
) -> Exit:
    """Run a case, or one for each line, item or row of a file."""
    files = [file, *(others or ())]
    with terminal.prints_to_stderr():
        definition, family = main_and_all_in(file)
        family += definitions_in(others or ())
    rest = [each for each in family if each.hash != definition.hash]
    definitions, shared = with_sub_cases([definition, *rest]), with_their_workers(shared, files)
    overlay = parse_object(semantic, "--semantic")
    habits = Habits(encoding, decimal, date_first, text or ())
    starts = read_starts(definition, input, key, overlay, habits)
    principal_of(shared).require_role(OPERATOR, "start a case")
    for warning in definition.warnings:
        terminal.note(f"warning: {warning}")
    # The hub would log these again.
    definitions = [
        replace(each, warnings=()) if each is definition else each for each in definitions
    ]
    with terminal.prints_to_stderr():
        async with hub_with_jobs(shared, definitions, create=True) as hub:
            prompter = TaskPrompter(hub) if is_interactive() and not no_ask else None
            runs = CaseRunner(shared, hub, definition, overlay, prompter, wait)
            return await (runs.one(starts[0]) if len(starts) == 1 else runs.many(starts, parallel))


@verb("db", "workers", *MEMORY)
async def work(shared: SharedOptions, others: Others = None) -> None:
    """Run workers, observers and timers until stopped."""
    definitions = with_sub_cases(definitions_in(others or ()))
    shared = with_their_workers(shared, others or ())
    try:
        async with hub_with_jobs(shared, definitions, create=True) as hub:
            present = [each.name for each in await hub.roster() if each.present]
            staff = f" Present: {', '.join(present)}." if present else ""
            terminal.note(f"Working until Ctrl-C.{staff}")
            await asyncio.Event().wait()
    except Stopped:
        terminal.note("Stopped. What is left resumes at the next start.")
