"""Verbs about what is kept: erase, prune, hold, release."""

import re
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from casehub.cli import terminal
from casehub.cli.exits import Exit
from casehub.cli.options import LOOKING, MEMORY, CaseId, DryRun, Shared, verb
from casehub.errors import InvalidInput

if TYPE_CHECKING:
    from datetime import timedelta

_SHORT_AGE = re.compile(r"([0-9]+)([wdh])", re.IGNORECASE)


def register(app: typer.Typer) -> None:
    for command in (erase, prune, hold, release):
        app.command()(command)


@verb(*LOOKING, *MEMORY)
async def erase(
    shared: Shared,
    entity: Annotated[str, Argument(metavar="ENTITY", help="Its exact id, as in customer:7.")],
    dry_run: DryRun = False,
) -> Exit:
    """Erase someone from cases, memory and what was learned."""
    from casehub.cli.opening import looking_hub, working_hub

    async with (looking_hub if dry_run else working_hub)(shared) as hub:
        receipt = await hub.erase_subject(entity, dry_run=dry_run)
    if shared.json:
        terminal.result_json(receipt)
    else:
        counts = [f"{kind}: {count:,}" for kind, count in receipt.counts.items()]
        sections = {
            "Would erase" if dry_run else "Erased": counts,
            "Cases": receipt.cases,
            "Kept, under a hold": receipt.held,
            "Still to be done": receipt.pending,
            "Out of reach": receipt.unreachable,
        }
        for title, lines in sections.items():
            if lines:
                terminal.result("\n  ".join([title, *lines]))
    return Exit.WAITING if receipt.pending and not dry_run else Exit.FINE


@verb(*LOOKING)
async def prune(
    shared: Shared,
    older_than: Annotated[
        str, Option("--older-than", metavar="AGE", help="As in 90d, 12h, 2w or P1DT12H.")
    ],
    dry_run: DryRun = False,
) -> None:
    """Delete cases that ended long ago, except those under a hold."""
    from casehub.case.explain.explanation import counted
    from casehub.cli.opening import looking_hub

    age = _age(older_than)
    async with looking_hub(shared) as hub:
        pruning = await hub.prune(older_than=age, dry_run=dry_run)
    if shared.json:
        terminal.result_json(pruning)
        return
    terminal.result(f"{'Would prune' if dry_run else 'Pruned'} {counted(pruning.pruned, 'case')}.")
    if pruning.held:
        terminal.result("\n  ".join(["Kept, under a hold", *pruning.held]))


@verb(*LOOKING)
async def hold(
    shared: Shared,
    id: CaseId,
    reason: Annotated[str, Argument(metavar="REASON", help="Why it must be kept.")],
) -> None:
    """Keep a case from being erased or pruned."""
    await _set_hold(shared, id, reason)


@verb(*LOOKING)
async def release(shared: Shared, id: CaseId) -> None:
    """Lift a case's hold."""
    await _set_hold(shared, id, None)


async def _set_hold(shared: Shared, id: str, reason: str | None) -> None:
    from casehub.cli.opening import looking_hub
    from casehub.cli.wording import status_of

    async with looking_hub(shared) as hub:
        case = hub.case(id)
        await (case.release() if reason is None else case.hold(reason))
        view = await case.view()
    if shared.json:
        terminal.result_json(view)
    else:
        terminal.result(f"{view.id}  {status_of(view)}", status=view.status)


def _age(text: str) -> "timedelta":
    from casehub.definition.duration import parse_duration

    if short := _SHORT_AGE.fullmatch(text.strip()):
        text = f"P{'T' * (short[2] in 'hH')}{short[0]}"
    try:
        return parse_duration(text)
    except ValueError as error:
        raise InvalidInput(f"--older-than: {error} 90d, 12h and 2w also work.") from None
