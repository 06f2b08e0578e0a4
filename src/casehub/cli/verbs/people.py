"""Verbs for working together: who has a task, and what is said of a case. They run no jobs."""

from typing import Annotated

from typer import Argument, Option

from casehub.cli.connections import hub_without_jobs
from casehub.cli.options import IDENTITY, QUERY_OPTIONS, CaseId, Key, SharedOptions, TaskId, verb
from casehub.cli.output import terminal
from casehub.cli.output.phrases import time_of


@verb(*QUERY_OPTIONS)
async def claim(shared: SharedOptions, task: TaskId) -> None:
    """Take a task, so that nobody else can answer it."""
    async with hub_without_jobs(shared) as hub:
        taken = await hub.claim_task(task)
    if shared.json:
        terminal.result_json(taken)
    else:
        terminal.result(terminal.one_line(f"{taken.id}  {taken.title}"))


@verb("db", *IDENTITY)
async def assign(
    shared: SharedOptions,
    task: TaskId,
    assignee: Annotated[str, Argument(metavar="USER", help="One of its candidates.")],
) -> None:
    """Give a task to someone."""
    async with hub_without_jobs(shared) as hub:
        await hub.assign_task(task, assignee)
    terminal.note(f'"{assignee}" has the task.')


@verb("db", *IDENTITY)
async def unclaim(shared: SharedOptions, task: TaskId) -> None:
    """Offer a task to all its candidates again."""
    async with hub_without_jobs(shared) as hub:
        await hub.release_task(task)
    terminal.note("Nobody has the task.")


@verb("db", *IDENTITY)
async def comment(
    shared: SharedOptions,
    id: CaseId,
    text: Annotated[str, Argument(metavar="TEXT", help="What you have to say.")],
    key: Key = None,
) -> None:
    """Leave a note on a case."""
    async with hub_without_jobs(shared) as hub:
        await hub.case(id).comment(text, key=key)
    terminal.note("The comment is stored.")


@verb(*QUERY_OPTIONS)
async def comments(
    shared: SharedOptions,
    id: CaseId,
    after: Annotated[
        int, Option("--after", metavar="SEQ", min=0, help="Begin after this comment.")
    ] = 0,
) -> None:
    """Print a case's comments, oldest first."""
    async with hub_without_jobs(shared) as hub:
        found = await hub.case(id).comments(after=after)
    terminal.listing(
        found,
        ("SEQ", "AT (UTC)", "AUTHOR", "TEXT"),
        lambda each: (each.seq, time_of(each.at), each.author, each.text),
        as_json=shared.json,
        if_none="No comments.",
    )
