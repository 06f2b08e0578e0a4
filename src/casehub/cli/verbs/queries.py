"""Verbs that look: cases, faults, show, log, why, tasks, trust, roster. They run no jobs."""

import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal

from typer import Option

from casehub import Case, CaseFilter, CaseSummary, Event, StorageError
from casehub.cli.connections import hub_without_jobs
from casehub.cli.filters import filtered
from casehub.cli.options import QUERY_OPTIONS, CaseId, SharedOptions, verb
from casehub.cli.output import terminal
from casehub.cli.output.phrases import (
    audience_of,
    description_of,
    detail_of,
    due_of,
    status_of,
    suggestion_of,
    time_of,
)

Limit = Annotated[int, Option("--limit", metavar="N", min=0, help="At most so many; 0 for all.")]
After = Annotated[str | None, Option("--after", metavar="ID", help="The last of the page before.")]


@verb(*QUERY_OPTIONS)
@filtered
async def cases(
    shared: SharedOptions,
    wanted: CaseFilter,
    count: Annotated[bool, Option("--count", help="Print only how many match.")] = False,
    limit: Limit = 100,
    after: After = None,
) -> None:
    """List cases, newest first."""
    async with hub_without_jobs(shared) as hub:
        if count:
            terminal.result_json(await hub.count(wanted))
            return
        last = None if after is None else await _whole_id(hub.case(after))
        listed = hub.cases if shared.json else hub.summaries
        found = await listed(wanted, limit=limit + 1 if limit else None, after=last)
    _print_cases(found[: limit or None], as_json=shared.json)
    if 0 < limit < len(found):
        terminal.note(f"There are more. Add --after {found[limit - 1].id}, or --limit 0.")


def _print_cases(cases: Sequence[Any], *, as_json: bool) -> None:
    """Whole views as JSON, or summaries as a table, without the columns that would be empty."""
    cells: dict[str, Callable[[CaseSummary], str | None]] = {
        "ID": lambda case: case.id,
        "DEFINITION": lambda case: case.definition,
        "STATUS": status_of,
        "UPDATED (UTC)": lambda case: time_of(case.updated_at),
        "ATTENTION": lambda case: ", ".join(case.attention),
        "KEY": lambda case: case.parent_key,
        "LABEL": lambda case: case.label,
    }
    shown = {} if as_json else {name: cell for name, cell in cells.items() if any(map(cell, cases))}
    terminal.listing(
        cases,
        list(shown),
        lambda case: [cell(case) or "-" for cell in shown.values()],
        as_json=as_json,
        if_none="No cases.",
    )


@verb(*QUERY_OPTIONS)
@filtered
async def faults(shared: SharedOptions, wanted: CaseFilter) -> None:
    """Count the faults that wait for a retry, by cause."""
    async with hub_without_jobs(shared) as hub:
        groups = await hub.fault_groups(wanted)
    terminal.listing(
        groups,
        ("CASES", "CAUSE"),
        lambda group: (group.count, group.cause),
        as_json=shared.json,
        if_none="No faults.",
    )


@verb(*QUERY_OPTIONS)
async def show(shared: SharedOptions, id: CaseId) -> None:
    """Print a case's status and panels."""
    async with hub_without_jobs(shared) as hub:
        view = await hub.case(id).view()
    if shared.json:
        terminal.result_json(view)
    else:
        terminal.result("\n".join(description_of(view)), status=view.status)


@verb(*QUERY_OPTIONS)
async def log(
    shared: SharedOptions,
    id: CaseId,
    after: Annotated[
        int, Option("--after", metavar="SEQ", min=0, help="Begin after this event.")
    ] = 0,
    limit: Limit = 0,
) -> None:
    """Print a case's events, oldest first."""
    async with hub_without_jobs(shared) as hub:
        rows = []
        async for event in _events(hub.case(id), after, limit):
            if shared.json:
                terminal.result_json(event)
            else:
                at, detail = time_of(event.at), detail_of(event)
                rows.append((event.seq, at, event.type, event.binding or "", detail))
    headings = "SEQ", "AT (UTC)", "EVENT", "BINDING", "DETAIL"
    terminal.listing(rows, headings, tuple, as_json=shared.json, if_none="No events.")


async def _events(case: Case, after: int, limit: int) -> AsyncIterator[Event]:
    """A page at a time, and each let go once it is printed, since its input may be large."""
    last = after + limit if limit else sys.maxsize
    while after < last and (page := await case.events(after=after, limit=min(last - after, 100))):
        after = page[-1].seq
        while page:
            yield page.pop(0)


@verb(*QUERY_OPTIONS)
async def why(shared: SharedOptions, id: CaseId) -> None:
    """Say why a case is where it is, and what would move it."""
    async with hub_without_jobs(shared) as hub:
        explanation = await hub.case(id).explain()
    if shared.json:
        terminal.result_json(explanation)
    else:
        terminal.result(str(explanation))


@verb(*QUERY_OPTIONS)
async def tasks(
    shared: SharedOptions,
    case: Annotated[str | None, Option("--case", metavar="ID", help="Only of this case.")] = None,
    scope: Annotated[str | None, Option("--scope", metavar="LABEL", help="Only these.")] = None,
    type: Annotated[str | None, Option("--type", metavar="LABEL", help="Only these.")] = None,
    search: Annotated[
        str | None,
        Option("--search", metavar="TEXT", help="Words of the title, or what finds the case."),
    ] = None,
    assignee: Annotated[
        str | None, Option("--assignee", metavar="USER", help="Those that this person has.")
    ] = None,
    assigned: Annotated[
        bool | None, Option("--assigned/--unassigned", help="Those that anyone has, or nobody.")
    ] = None,
    order: Annotated[
        Literal["oldest", "urgency"],
        Option("--order", help="Urgency is overdue first, then priority, then due time."),
    ] = "oldest",
    limit: Limit = 100,
    after: After = None,
) -> None:
    """List the open tasks that you could complete, oldest first."""
    async with hub_without_jobs(shared) as hub:
        found = await hub.tasks(
            case_id=case,
            scope=scope,
            type=type,
            search=search,
            assignee=assignee,
            assigned=assigned,
            order=order,
            limit=limit + 1 if limit else None,
            after=after,
        )
    ranked = ["PRIORITY"] * any(task.priority for task in found)
    labelled = ["CASE LABEL"] * any(task.case_label for task in found)
    advised = ["SUGGESTION"] * any(task.suggestion for task in found)
    terminal.listing(
        found[: limit or None],
        ("TASK", "CASE", "FOR", "OUTCOMES", "DUE (UTC)", *ranked, *advised, "TITLE", *labelled),
        lambda task: (
            task.id,
            task.case_id[:8],
            audience_of(task),
            ", ".join(task.outcomes) or "-",
            due_of(task),
            *(f"{task.priority:g}" for _ in ranked),
            *(suggestion_of(task) for _ in advised),
            task.title,
            *(task.case_label or "-" for _ in labelled),
        ),
        as_json=shared.json,
        if_none="No open tasks.",
    )
    if 0 < limit < len(found):
        terminal.note(f"There are more. Add --after {found[limit - 1].id}, or --limit 0.")


@verb(*QUERY_OPTIONS)
async def trust(shared: SharedOptions) -> None:
    """List how far each worker is trusted with each capability."""
    async with hub_without_jobs(shared) as hub:
        scores = await hub.trust()
    terminal.listing(
        scores,
        ("CAPABILITY", "WORKER", "TRUST", "OBSERVATIONS"),
        lambda each: (each.capability, each.worker, f"{each.trust:.2f}", f"{each.observations:g}"),
        as_json=shared.json,
        if_none="No worker has an outcome yet.",
    )


@verb("db", "json")
async def roster(
    shared: SharedOptions,
    retire: Annotated[
        str | None,
        Option("--retire", metavar="NAME", help="Take it off. An observer's waiting calls go too."),
    ] = None,
) -> None:
    """List the workers and observers that processes have brought."""
    async with hub_without_jobs(shared) as hub:
        if retire is not None:
            await hub.retire(retire)
            terminal.note(f'Retired "{retire}".')
        entries = await hub.roster()
    terminal.listing(
        entries,
        ("KIND", "NAME", "FOR", "PRESENT", "WAITING", "PARKED"),
        lambda each: (
            each.kind,
            each.name,
            each.capability or ", ".join(each.events) or "-",
            "yes" if each.present else "no",
            each.waiting,
            each.parked,
        ),
        as_json=shared.json,
        if_none="The roster is empty.",
    )


async def _whole_id(case: Case) -> str:
    # A page may end at a damaged case, whose id is found before its log is read.
    with suppress(StorageError):
        await case.view()
    return case.id
