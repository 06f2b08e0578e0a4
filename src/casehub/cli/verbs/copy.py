"""`copy`: a whole hub to another database."""

import time
from typing import Annotated

from typer import Argument

from casehub import copy_hub
from casehub.cli.options import SharedOptions, verb
from casehub.cli.output import terminal


@verb("json")
async def copy(
    shared: SharedOptions,
    source: Annotated[
        str, Argument(metavar="SOURCE", help="A file or a postgresql:// URL that is not in use.")
    ],
    target: Annotated[str, Argument(metavar="TARGET", help="A new file, or an empty database.")],
) -> None:
    """Copy a whole hub between SQLite and PostgreSQL.

    It takes all tenants and the memory in the same database, and checks the copy.
    """
    began = time.monotonic()
    with terminal.progress("Copying and checking: {share:.0%}") as show:
        rows = await copy_hub(source, target, progress=show)
    if shared.json:
        terminal.result_json(rows)
    else:
        terminal.result(
            f"Copied and checked {sum(rows.values()):,} rows in {time.monotonic() - began:.1f} s. "
            f"Cases: {rows['cases']:,}. Memories: {rows.get('memory_facts', 0):,}."
        )
