"""Verbs about what is kept: erase, prune, hold, release."""

from typing import Annotated

from typer import Argument, Option

from casehub.case.explain.explanation import counted
from casehub.cli.connections import hub_with_jobs, hub_without_jobs
from casehub.cli.exits import Exit
from casehub.cli.inputs.arguments import parse_age
from casehub.cli.options import MEMORY, QUERY_OPTIONS, CaseId, DryRun, SharedOptions, verb
from casehub.cli.output import terminal
from casehub.cli.output.phrases import status_of


@verb(*QUERY_OPTIONS, *MEMORY)
async def erase(
    shared: SharedOptions,
    entity: Annotated[str, Argument(metavar="ENTITY", help="Its exact id, as in customer:7.")],
    dry_run: DryRun = False,
) -> Exit:
    """Erase someone from cases, memory and what was learned."""
    async with (hub_without_jobs if dry_run else hub_with_jobs)(shared) as hub:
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


@verb(*QUERY_OPTIONS)
async def prune(
    shared: SharedOptions,
    older_than: Annotated[
        str, Option("--older-than", metavar="AGE", help="As in 90d, 12h, 2w or P1DT12H.")
    ],
    dry_run: DryRun = False,
) -> None:
    """Delete cases that ended long ago, except those under a hold."""
    age = parse_age(older_than, "--older-than")
    async with hub_without_jobs(shared) as hub:
        pruning = await hub.prune(older_than=age, dry_run=dry_run)
    if shared.json:
        terminal.result_json(pruning)
        return
    terminal.result(f"{'Would prune' if dry_run else 'Pruned'} {counted(pruning.pruned, 'case')}.")
    if pruning.held:
        terminal.result("\n  ".join(["Kept, under a hold", *pruning.held]))


@verb(*QUERY_OPTIONS)
async def hold(
    shared: SharedOptions,
    id: CaseId,
    reason: Annotated[str, Argument(metavar="REASON", help="Why it must be kept.")],
) -> None:
    """Keep a case from being erased or pruned."""
    await _set_hold(shared, id, reason)


@verb(*QUERY_OPTIONS)
async def release(shared: SharedOptions, id: CaseId) -> None:
    """Lift a case's hold."""
    await _set_hold(shared, id, None)


async def _set_hold(shared: SharedOptions, id: str, reason: str | None) -> None:
    async with hub_without_jobs(shared) as hub:
        case = hub.case(id)
        await (case.release() if reason is None else case.hold(reason))
        view = await case.view()
    if shared.json:
        terminal.result_json(view)
    else:
        terminal.result(f"{view.id}  {status_of(view)}", status=view.status)
