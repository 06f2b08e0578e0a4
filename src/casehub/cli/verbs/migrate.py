"""`migrate`: moves many cases at once, and sums up what that does."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from typer import Argument

from casehub import (
    Conflict,
    Definition,
    DefinitionError,
    Hub,
    Migration,
    NotFound,
    Status,
    StorageError,
)
from casehub.case.explain.explanation import counted
from casehub.case.model.state import FINAL
from casehub.cli.connections import hub_with_jobs, hub_without_jobs
from casehub.cli.exits import Exit
from casehub.cli.inputs.definitions import with_sub_cases_at_hand
from casehub.cli.inputs.plans import main_and_all_in
from casehub.cli.options import ACTION_OPTIONS, DryRun, SharedOptions, verb
from casehub.cli.output import terminal
from casehub.cli.output.phrases import some_of
from casehub.cli.output.progress import TimeBudget, for_each, settled
from casehub.identity import ADMIN


class Refusal(NamedTuple):
    case_id: str
    reason: str


@verb(*ACTION_OPTIONS)
async def migrate(
    shared: SharedOptions,
    file: Annotated[str, Argument(metavar="FILE", help="The mended definition.")],
    ids: Annotated[
        list[str] | None,
        Argument(metavar="[ID...]", help="By default, every open case of that definition's name."),
    ] = None,
    dry_run: DryRun = False,
) -> Exit:
    """Move open cases to another definition."""
    with terminal.prints_to_stderr():
        return await _migrate_cases(shared, file, ids or [], dry_run=dry_run)


async def _migrate_cases(
    shared: SharedOptions, file: str, ids: Sequence[str], *, dry_run: bool
) -> Exit:
    target, family = main_and_all_in(file)
    # A sub-case that is not at hand stays as each case has pinned it.
    definitions = with_sub_cases_at_hand(*family)
    async with (hub_without_jobs if dry_run else hub_with_jobs)(shared, definitions) as hub:
        hub.principal.require_role(ADMIN, "migrate a case")
        whole = [(await hub.case(each).view()).id for each in ids] or await _open_cases(hub, target)

        async def move(case_id: str) -> Migration | Refusal:
            try:
                return await hub.case(case_id).migrate(target, dry_run=dry_run)
            except (Conflict, DefinitionError, NotFound, StorageError) as error:
                return Refusal(case_id, str(error))

        outcomes = await for_each(
            list(dict.fromkeys(whole)), move, "checked" if dry_run else "moved"
        )
        _report(shared, outcomes, target, dry_run=dry_run)
        if not dry_run:
            budget = TimeBudget(shared.timeout)
            moved = [each.case_id for each in outcomes if _has_consequences(each)]

            async def settle(case_id: str) -> None:
                await settled(hub.case(case_id), budget)

            await for_each(moved, settle, "settled")
    return Exit.FAILED if any(isinstance(each, Refusal) for each in outcomes) else Exit.FINE


async def _open_cases(hub: Hub, target: Definition) -> list[str]:
    ids: list[str] = []
    for status in (each for each in Status if each not in FINAL):
        async for batch in hub.case_ids(status=status, definition=target.qualified_name):
            ids += batch
    return ids


def _has_consequences(outcome: Migration | Refusal) -> bool:
    return isinstance(outcome, Migration) and bool(
        outcome.fires or outcome.retracted or outcome.withdrawn or outcome.ends
    )


def _report(
    shared: SharedOptions,
    outcomes: Sequence[Migration | Refusal],
    target: Definition,
    *,
    dry_run: bool,
) -> None:
    alike: dict[str, list[str]] = {}
    for outcome in outcomes:
        alike.setdefault(_effect(outcome), []).append(outcome.case_id)
        if shared.json and isinstance(outcome, Refusal):
            terminal.result_json({"case_id": outcome.case_id, "refused": outcome.reason})
        elif shared.json:
            terminal.result_json(outcome)
    for effect, ids in alike.items() if not shared.json else ():
        terminal.result(f"{counted(len(ids), 'case')} ({some_of(ids)}): {effect}")
    moved = sum(isinstance(each, Migration) and each.changed for each in outcomes)
    terminal.note(
        f"{'Would move' if dry_run else 'Moved'} {moved:,} of {counted(len(outcomes), 'case')} "
        f"to {target.qualified_name} {target.version}."
    )


def _effect(outcome: Migration | Refusal) -> str:
    if isinstance(outcome, Refusal):
        return f"refused. {outcome.reason}"
    if not outcome.changed:
        return "already on this definition"
    lists = {"retracts": outcome.retracted, "withdraws": outcome.withdrawn, "fires": outcome.fires}
    effects = [f"{verb} {', '.join(names)}" for verb, names in lists.items() if names]
    if outcome.ends:
        effects.append(f"ends {outcome.ends}")
    elif outcome.fault:
        effects.append(f"is faulted until a retry: {terminal.one_line(outcome.fault)}")
    return "; ".join(effects) or "only the definition changes"
