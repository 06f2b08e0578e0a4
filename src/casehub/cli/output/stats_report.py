"""Statistics, as a few lines and tables. What no case has is left out."""

from collections.abc import Iterator, Sequence

from casehub import Stats
from casehub.case.explain.explanation import counted
from casehub.case.explain.figures import show_cost, show_seconds
from casehub.cli.output import terminal

_RARER_COUNTS = "open", "failed", "declined", "retracted", "undone", "overdue"
_WEEKS_SHOWN = 8


def print_stats(stats: Stats) -> None:
    for line in _summary(stats):
        terminal.result(terminal.one_line(line))
    if stats.cases:
        _print_bindings(stats)
        _print_weeks(stats)
    _table(
        ("MILESTONE", "REACHED", "MISSED"),
        [(name, each.reached, each.missed) for name, each in stats.milestones.items()],
    )
    _table(
        ("SUGGESTIONS, BY CONFIDENCE", "CHECKED", "AGREED"),
        [
            (f"{band.low:.2f} to {band.high:.2f}", band.checked, band.agreed)
            for band in stats.suggestions
            if band.checked
        ],
    )


def _summary(stats: Stats) -> Iterator[str]:
    statuses = ", ".join(f"{count:,} {status.lower()}" for status, count in stats.by_status.items())
    yield f"{counted(stats.cases, 'case')} of {stats.definition}{statuses and ': '}{statuses}."
    if stats.erased or stats.damaged:
        yield f"{stats.erased:,} erased and {stats.damaged:,} damaged count only by status."
    if stats.median_seconds is not None:
        median, p90 = show_seconds(stats.median_seconds), show_seconds(stats.p90_seconds)
        yield f"From start to end: median {median}, 90th percentile {p90}."
    if stats.by_goal:
        yield f"Goals: {', '.join(f'{name} {count:,}' for name, count in stats.by_goal.items())}."
    if stats.input_tokens or stats.output_tokens or stats.cost:
        cost = "" if stats.cost is None else f", at a cost of {show_cost(stats.cost)}"
        yield f"Agents: {stats.input_tokens:,} tokens in and {stats.output_tokens:,} out{cost}."


def _print_bindings(stats: Stats) -> None:
    bindings = stats.bindings.values()
    counts = ["fired", "completed"]
    counts += (name for name in _RARER_COUNTS if any(getattr(each, name) for each in bindings))
    has_usage = bool(stats.input_tokens or stats.output_tokens or stats.cost)
    _table(
        [
            *("BINDING", *map(str.upper, counts), "MEDIAN", "P90", "TIME OPEN"),
            *("TOKENS", "COST") * has_usage,
        ],
        [
            [
                name,
                *(getattr(each, count) for count in counts),
                *map(show_seconds, (each.median_seconds, each.p90_seconds, each.total_seconds)),
                *(each.input_tokens + each.output_tokens, show_cost(each.cost)) * has_usage,
            ]
            for name, each in stats.bindings.items()
        ],
    )


def _print_weeks(stats: Stats) -> None:
    if len(stats.weeks) > 1:
        _table(
            ("WEEK OF", "CASES", "MEDIAN", "P90"),
            [
                (
                    each.start,
                    each.cases,
                    *map(show_seconds, (each.median_seconds, each.p90_seconds)),
                )
                for each in stats.weeks[-_WEEKS_SHOWN:]
            ],
        )
    if len(stats.weeks) > _WEEKS_SHOWN:
        terminal.note(f"Those are the last {_WEEKS_SHOWN} weeks with cases. --json has them all.")


def _table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    if rows:
        terminal.result("")
        cells = ([f"{cell:,}" if type(cell) is int else cell for cell in row] for row in rows)
        terminal.table(headings, cells)
