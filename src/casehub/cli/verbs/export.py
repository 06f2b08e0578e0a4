"""`export`: a case for an auditor, or many as an event log. It runs no jobs."""

from contextlib import aclosing
from typing import Annotated, Literal

from typer import Argument, Option

from casehub import CaseFilter, InvalidInput
from casehub.cli.connections import hub_without_jobs
from casehub.cli.filters import filtered
from casehub.cli.options import IDENTITY, SharedOptions, verb
from casehub.cli.output import terminal


@verb("db", *IDENTITY)
@filtered
async def export(
    shared: SharedOptions,
    wanted: CaseFilter,
    id: Annotated[
        str | None, Argument(metavar="[ID]", help="A case's id, or a unique prefix of it.")
    ] = None,
    format: Annotated[
        Literal["json", "csv"],
        Option("--format", help="JSON of one case, or CSV of all that the filters find."),
    ] = "json",
) -> None:
    """Print a case for an auditor, or cases as an event log in CSV."""
    if id is not None and (wanted or format == "csv"):
        raise InvalidInput(
            "An id goes with neither filters nor --format csv. "
            f"For that case's CSV, give --format csv --search {id}."
        )
    if id is None and format == "json":
        raise InvalidInput("Give a case's id, or --format csv for many cases.")
    async with hub_without_jobs(shared) as hub:
        with terminal.progress("{done:,} of {total:,} exported") as show:
            if id is None:
                pieces = hub.export_csv(wanted, progress=show)
            else:
                pieces = hub.case(id).export_json()
            async with aclosing(pieces):
                async for piece in pieces:
                    terminal.result_bytes(piece)
