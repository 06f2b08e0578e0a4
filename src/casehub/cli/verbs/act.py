"""Verbs that act on cases, and then go on as far as the workers given allow."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from casehub.cli import terminal
from casehub.cli.exits import Exit
from casehub.cli.options import ACTING, CaseId, DryRun, Shared, verb
from casehub.errors import InvalidInput

if TYPE_CHECKING:
    from casehub.hub.case import Case

Key = Annotated[
    str | None, Option("--key", metavar="KEY", help="A repeat with this key changes nothing.")
]


def register(app: typer.Typer) -> None:
    # So that a negative number is taken for the value, and not for an option.
    app.command(context_settings={"ignore_unknown_options": True})(signal)
    for command in (complete, retry, cancel, suspend, resume, migrate, revise):
        app.command()(command)


@verb(*ACTING)
async def signal(
    shared: Shared,
    id: CaseId,
    path: Annotated[
        str, Argument(metavar="PATH", help="Dotted, as in review.status, or a JSON list of keys.")
    ],
    value: Annotated[str, Argument(metavar="JSON", help="The value.")],
    key: Key = None,
) -> Exit:
    """Write a value into a case."""
    from casehub.cli.given import parse_value

    keys = parse_value(path, "The path") if path.startswith("[") else path
    parsed = parse_value(value, "The value")
    return await _act(shared, id, lambda case: case.signal(keys, parsed, key=key))


@verb(*ACTING)
async def complete(
    shared: Shared,
    task: Annotated[str, Argument(metavar="TASK", help="A task's id, or a unique prefix of it.")],
    outcome: Annotated[
        str | None, Argument(metavar="[OUTCOME]", help="One of the task's, if it has any.")
    ] = None,
    data: Annotated[str, Option("--data", metavar="JSON", help="The fields of its form.")] = "{}",
    key: Key = None,
) -> Exit:
    """Answer a task or a gate."""
    from contextlib import suppress

    from casehub.cli.following import go_on
    from casehub.cli.given import parse_object
    from casehub.cli.opening import working_hub
    from casehub.errors import Conflict

    answer = parse_object(data, "--data")
    with terminal.results_apart():
        async with working_hub(shared) as hub:
            before = None
            with suppress(Conflict):  # It is closed, which is fine if the key is a repeat.
                before = await hub.case((await hub.task(task)).case_id).view()
            case = await hub.complete_task(task, outcome, data=answer, key=key)
            return await go_on(shared, case, before or await case.view())


@verb(*ACTING)
async def retry(shared: Shared, id: CaseId) -> Exit:
    """Go on from a fault, and try parked observers again."""
    return await _act(shared, id, lambda case: case.retry())


@verb(*ACTING)
async def cancel(shared: Shared, id: CaseId) -> None:
    """End a case, with its work, tasks, timers and sub-cases."""
    await _act(shared, id, lambda case: case.cancel())


@verb(*ACTING)
async def suspend(shared: Shared, id: CaseId) -> None:
    """Start nothing more in a case until it is resumed."""
    await _act(shared, id, lambda case: case.suspend())


@verb(*ACTING)
async def resume(shared: Shared, id: CaseId) -> Exit:
    """Let a suspended case go on."""
    return await _act(shared, id, lambda case: case.resume())


@verb(*ACTING)
async def migrate(
    shared: Shared,
    file: Annotated[str, Argument(metavar="FILE", help="The mended definition.")],
    ids: Annotated[
        list[str] | None,
        Argument(metavar="[ID...]", help="By default, every open case of that definition's name."),
    ] = None,
    dry_run: DryRun = False,
) -> Exit:
    """Move open cases to another definition."""
    from casehub.cli.migrating import migrate_cases

    with terminal.results_apart():
        return await migrate_cases(shared, file, ids or [], dry_run=dry_run)


@verb(*ACTING)
async def revise(
    shared: Shared,
    id: CaseId,
    success: Annotated[
        bool | None,
        Option("--success/--failure", help="Whether what it decided turned out right."),
    ] = None,
    solution: Annotated[
        str | None, Option("--solution", metavar="JSON", help="What it should have decided.")
    ] = None,
    note: Annotated[str, Option("--note", metavar="TEXT", help="For later readers.")] = "",
) -> None:
    """Record how a closed case really turned out."""
    from casehub.cli.following import go_on
    from casehub.cli.given import parse_value
    from casehub.cli.opening import working_hub

    if success is None:
        raise InvalidInput("Say how the case turned out, with --success or --failure.")
    better = None if solution is None else parse_value(solution, "--solution")
    with terminal.results_apart():
        async with working_hub(shared) as hub:
            view = await hub.case(id).view()
            await hub.revise(view.id, success=success, solution=better, note=note)
            terminal.note(f"Revised: it was decided {'rightly' if success else 'wrongly'}.")
            await go_on(shared, hub.case(view.id), view)


async def _act(shared: Shared, id: str, act: Callable[["Case"], Awaitable[None]]) -> Exit:
    from casehub.cli.following import go_on
    from casehub.cli.opening import working_hub

    with terminal.results_apart():
        async with working_hub(shared) as hub:
            case = hub.case(id)
            before = await case.view()
            await act(case)
            return await go_on(shared, case, before)
