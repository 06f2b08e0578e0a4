"""A verb's action on all the cases that its filters find."""

from collections import Counter
from contextlib import suppress

from casehub import BulkResult, CaseFilter, Hub, NotFound, StorageError
from casehub.case.explain.explanation import counted
from casehub.cli.connections import hub_with_jobs, hub_without_jobs
from casehub.cli.exits import Exit, exit_for
from casehub.cli.options import SharedOptions
from casehub.cli.output import terminal
from casehub.cli.output.progress import TimeBudget, for_each, settled

GO_ON = ("retry", "resume")
"""The exit status of these tells where the cases have got to."""

_DONE = {"retry": "Retried", "cancel": "Cancelled", "suspend": "Suspended", "resume": "Resumed"}


async def act_on_cases(
    shared: SharedOptions, action: str, wanted: CaseFilter, *, dry_run: bool
) -> Exit:
    """Then, as after an action on one case, they go on as far as the workers allow."""
    statuses: Counter[str] = Counter()
    with terminal.prints_to_stderr():
        async with (hub_without_jobs if dry_run else hub_with_jobs)(shared) as hub:
            # Afterwards they may no longer match.
            ids = [] if dry_run else [id async for batch in hub.case_ids(wanted) for id in batch]
            result = await hub.act_on_cases(action, wanted, dry_run=dry_run, progress=_show)
            _report(shared, result)
            if result.changed and not dry_run:
                statuses = await _settle(hub, ids, TimeBudget(shared.timeout))
                terminal.note(f"Now: {', '.join(f'{n:,} {s}' for s, n in statuses.most_common())}.")
    if result.failed:
        return Exit.FAILED
    return exit_for(statuses) if action in GO_ON else Exit.FINE


def _show(result: BulkResult) -> None:
    seen = result.changed + result.skipped + result.failed
    terminal.show_status(f"{seen:,} of {counted(result.matched, 'case')}")


def _report(shared: SharedOptions, result: BulkResult) -> None:
    for reason in result.errors.values():
        terminal.note(reason)
    if shared.json:
        terminal.result_json(result)
        return
    did = f"Would {result.action}" if result.dry_run else _DONE[result.action]
    others = {"skipped": result.skipped, "failed": result.failed}
    rest = "".join(f"; {count:,} {what}" for what, count in others.items() if count)
    terminal.result(f"{did} {result.changed:,} of {counted(result.matched, 'case')}{rest}.")


async def _settle(hub: Hub, ids: list[str], budget: TimeBudget) -> Counter[str]:
    statuses: Counter[str] = Counter()

    async def settle(case_id: str) -> None:
        with suppress(NotFound, StorageError):  # It is gone, or has been reported as damaged.
            status = (await settled(hub.case(case_id), budget)).status
            statuses[status] += 1

    await for_each(ids, settle, "settled")
    return statuses
