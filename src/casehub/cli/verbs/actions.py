"""Verbs that act on cases, and then go on as far as the workers given allow."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from operator import methodcaller
from typing import Annotated

from typer import Argument, Option

from casehub import Case, CaseFilter, Conflict, InvalidInput
from casehub.cli.bulk import GO_ON, act_on_cases
from casehub.cli.connections import hub_with_jobs
from casehub.cli.exits import Exit
from casehub.cli.filters import filtered
from casehub.cli.inputs.arguments import parse_object, parse_value
from casehub.cli.options import ACTION_OPTIONS, CaseId, DryRun, Key, SharedOptions, TaskId, verb
from casehub.cli.output import terminal
from casehub.cli.output.progress import settle_and_report

OneCase = Annotated[
    str | None,
    Argument(metavar="ID", help="A case's id, or a unique prefix. Or else give filters."),
]


@verb(*ACTION_OPTIONS)
async def signal(
    shared: SharedOptions,
    id: CaseId,
    path: Annotated[
        str,
        Argument(
            metavar="PATH", help="As in review.status or lines[0].sku, or a JSON list of keys."
        ),
    ],
    value: Annotated[str, Argument(metavar="JSON", help="The value.")],
    key: Key = None,
) -> Exit:
    """Write a value into a case."""
    keys = parse_value(path, "The path") if path.startswith("[") else path
    parsed = parse_value(value, "The value")
    return await _act(shared, id, lambda case: case.signal(keys, parsed, key=key))


@verb(*ACTION_OPTIONS)
async def send(
    shared: SharedOptions,
    reference: Annotated[str, Argument(metavar="REFERENCE", help="As given to work.receive.")],
    value: Annotated[str, Argument(metavar="JSON", help="The message.")],
    key: Key = None,
) -> None:
    """Send a message to the worker that waits for its reference."""
    message = parse_value(value, "The message")
    with terminal.prints_to_stderr():
        async with hub_with_jobs(shared) as hub:
            receiver = await hub.send(reference, message, key=key)
            if receiver is None:
                terminal.note("The message is stored. No worker waits for it now.")
                return
            await settle_and_report(shared, receiver, await receiver.view())


@verb(*ACTION_OPTIONS)
async def complete(
    shared: SharedOptions,
    task: TaskId,
    outcome: Annotated[
        str | None, Argument(metavar="[OUTCOME]", help="One of the task's, if it has any.")
    ] = None,
    data: Annotated[str, Option("--data", metavar="JSON", help="The fields of its form.")] = "{}",
    key: Key = None,
) -> Exit:
    """Answer a task or a gate."""
    answer = parse_object(data, "--data")
    with terminal.prints_to_stderr():
        async with hub_with_jobs(shared) as hub:
            before = None
            with suppress(Conflict):  # It is closed, which is fine if the key is a repeat.
                before = await hub.case((await hub.task(task)).case_id).view()
            case = await hub.complete_task(task, outcome, data=answer, key=key)
            return await settle_and_report(shared, case, before or await case.view())


@verb(*ACTION_OPTIONS)
@filtered
async def retry(
    shared: SharedOptions, wanted: CaseFilter, id: OneCase = None, dry_run: DryRun = False
) -> Exit:
    """Go on from a fault, and try parked undos and observers again."""
    return await _steer(shared, "retry", id, wanted, dry_run=dry_run)


@verb(*ACTION_OPTIONS)
@filtered
async def cancel(
    shared: SharedOptions, wanted: CaseFilter, id: OneCase = None, dry_run: DryRun = False
) -> Exit:
    """End a case, with its work, tasks, timers and sub-cases."""
    return await _steer(shared, "cancel", id, wanted, dry_run=dry_run)


@verb(*ACTION_OPTIONS)
@filtered
async def suspend(
    shared: SharedOptions, wanted: CaseFilter, id: OneCase = None, dry_run: DryRun = False
) -> Exit:
    """Start nothing more in a case until it is resumed."""
    return await _steer(shared, "suspend", id, wanted, dry_run=dry_run)


@verb(*ACTION_OPTIONS)
@filtered
async def resume(
    shared: SharedOptions, wanted: CaseFilter, id: OneCase = None, dry_run: DryRun = False
) -> Exit:
    """Let a suspended case go on."""
    return await _steer(shared, "resume", id, wanted, dry_run=dry_run)


@verb(*ACTION_OPTIONS)
async def revise(
    shared: SharedOptions,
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
    if success is None:
        raise InvalidInput("Say how the case turned out, with --success or --failure.")
    better = None if solution is None else parse_value(solution, "--solution")
    with terminal.prints_to_stderr():
        async with hub_with_jobs(shared) as hub:
            view = await hub.case(id).view()
            await hub.revise(view.id, success=success, solution=better, note=note)
            terminal.note(f"Revised: it was decided {'rightly' if success else 'wrongly'}.")
            await settle_and_report(shared, hub.case(view.id), view)


async def _steer(
    shared: SharedOptions, action: str, id: str | None, wanted: CaseFilter, *, dry_run: bool
) -> Exit:
    if id is None and wanted:
        return await act_on_cases(shared, action, wanted, dry_run=dry_run)
    if id is None or wanted or dry_run:
        raise InvalidInput(
            f"Give the ID of one case to {action}, or else filters such as --status or --search. "
            "--dry-run goes with filters."
        )
    status = await _act(shared, id, methodcaller(action))
    return status if action in GO_ON else Exit.FINE


async def _act(shared: SharedOptions, id: str, act: Callable[[Case], Awaitable[None]]) -> Exit:
    with terminal.prints_to_stderr():
        async with hub_with_jobs(shared) as hub:
            case = hub.case(id)
            before = await case.view()
            await act(case)
            return await settle_and_report(shared, case, before)
