"""`stats`: how the cases of a definition ended, and where their time went. It runs no jobs."""

from typing import Annotated

from typer import Argument

from casehub import CaseFilter, InvalidInput
from casehub.cli.connections import hub_without_jobs
from casehub.cli.filters import filtered
from casehub.cli.options import QUERY_OPTIONS, SharedOptions, verb
from casehub.cli.output import stats_report, terminal


@verb(*QUERY_OPTIONS)
@filtered
async def stats(
    shared: SharedOptions,
    wanted: CaseFilter,
    name: Annotated[
        str | None, Argument(metavar="NAME", help="A definition's name, or namespace/name.")
    ] = None,
) -> None:
    """Say how the cases of a definition ended, and where their time went."""
    if (name is None) == (wanted.definition is None):
        raise InvalidInput("Name one definition, as in: casehub stats refund")
    async with hub_without_jobs(shared) as hub:
        with terminal.progress("{done:,} of {total:,} counted") as show:
            found = await hub.stats(name, wanted, progress=show)
    if shared.json:
        terminal.result_json(found)
    else:
        stats_report.print_stats(found)
