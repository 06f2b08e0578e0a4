"""`replay`: what past cases would have done under another definition. It runs no jobs."""

import time
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from casehub import CaseFilter, Definition, Hub, InvalidInput, Worker
from casehub.cli.connections import hub_without_jobs
from casehub.cli.exits import Exit
from casehub.cli.filters import filtered
from casehub.cli.inputs.definitions import with_sub_cases_at_hand
from casehub.cli.inputs.plans import main_and_all_in
from casehub.cli.inputs.workers import load_workers
from casehub.cli.options import QUERY_OPTIONS, SharedOptions, verb
from casehub.cli.output import comparisons, terminal


@verb(*QUERY_OPTIONS)
@filtered
async def replay(
    shared: SharedOptions,
    wanted: CaseFilter,
    file: Annotated[str, Argument(metavar="FILE", help="The definition to try: YAML, or plans.")],
    id: Annotated[
        str | None, Argument(metavar="[ID]", help="Show this case's two runs side by side.")
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Exit with 1 if a case changes, or if none could be replayed.")
    ] = False,
    # Not the shared option, which the environment can set: these are called only on request.
    workers: Annotated[
        list[Path] | None,
        Option(
            "--workers",
            metavar="FILE",
            help="Workers to really call, for inputs that the log has no answer to. Repeatable.",
        ),
    ] = None,
) -> Exit:
    """Say what past cases would have done under another definition. Nothing is stored."""
    if id is not None and wanted:
        raise InvalidInput("Give a case's id or filters, not both.")
    with terminal.prints_to_stderr():
        target, family = main_and_all_in(file)
        live = load_workers(workers or ()).workers
        async with hub_without_jobs(shared, with_sub_cases_at_hand(*family)) as hub:
            if id is None:
                passed = await _replay_all(shared, hub, target, wanted, live)
            else:
                passed = await _replay_one(shared, hub, target, id, live)
    return Exit.FAILED if check and not passed else Exit.FINE


async def _replay_all(
    shared: SharedOptions,
    hub: Hub,
    target: Definition,
    wanted: CaseFilter,
    workers: list[Worker[..., Any]],
) -> bool:
    began = time.monotonic()
    with terminal.progress("{done:,} of {total:,} replayed") as show:
        found = await hub.replay(target, wanted, workers=workers, progress=show)
    if shared.json:
        terminal.result_json(found)
    else:
        comparisons.print_summary(found, _name_of(target), time.monotonic() - began)
    if not found.total:
        name = wanted.definition or target.qualified_name
        terminal.note(f"No case of {name} matches. --definition takes those of another name.")
    return found.unchanged > 0 and not found.changed


async def _replay_one(
    shared: SharedOptions, hub: Hub, target: Definition, id: str, workers: list[Worker[..., Any]]
) -> bool:
    found = await hub.case(id).replay(target, workers=workers)
    if shared.json:
        terminal.result_json(found)
    else:
        comparisons.print_side_by_side(found, _name_of(target))
    return not found.changed


def _name_of(definition: Definition) -> str:
    return f"{definition.name} {definition.version}"
