"""The options that say which cases are meant, and `@filtered`, which gives them to a verb."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import wraps
from typing import Annotated, Any, TypeAlias

from typer import Option

from casehub import CaseFilter
from casehub.cli.inputs.arguments import SHORT_AGE, parse_age
from casehub.cli.options import AsyncVerb, SharedOptions, Texts

Text: TypeAlias = str | None


def _option(name: str, metavar: str | None, help: str) -> Any:
    return Option(name, metavar=metavar, help=help)


@dataclass(frozen=True, kw_only=True)
class _FilterOptions:
    search: Annotated[
        Text, _option("--search", "TEXT", "Words of the label or fields; an id, key or subject.")
    ] = None
    where: Annotated[
        Texts, _option("--where", "CONDITION", "As in customer=c26 or 'amount>100'. Repeatable.")
    ] = None
    attention: Annotated[
        bool, _option("--attention", None, "Only those that need someone, and their ancestors.")
    ] = False
    status: Annotated[Text, _option("--status", "STATUS", "Only these.")] = None
    stalled: Annotated[
        bool, _option("--stalled", None, "Only those that wait with nothing to move them.")
    ] = False
    fault: Annotated[Text, _option("--fault", "TEXT", "Only those whose fault says this.")] = None
    cause: Annotated[Text, _option("--cause", "TEXT", "One that `casehub faults` lists.")] = None
    definition: Annotated[Text, _option("--definition", "NAME", "Only of this definition.")] = None
    subject: Annotated[Text, _option("--subject", "ENTITY", "Only about this entity.")] = None
    parent: Annotated[Text, _option("--parent", "ID", "Only the sub-cases of this case.")] = None
    since: Annotated[
        Text, _option("--since", "TIME", "Started then or later: in UTC, or an age such as 90d.")
    ] = None
    until: Annotated[Text, _option("--until", "TIME", "Started before then.")] = None


_OPTIONS = inspect.signature(_FilterOptions).parameters


def filtered(function: AsyncVerb) -> AsyncVerb:
    """Under `@verb`, for `async def name(shared, wanted: CaseFilter, own arguments…)`."""

    @wraps(function)
    async def with_filter(shared: SharedOptions, **arguments: Any) -> int | None:
        given = {name: arguments.pop(name) for name in _OPTIONS}
        return await function(shared, CaseFilter.from_query(_pairs(given)), **arguments)

    shared, _, *own = inspect.signature(function).parameters.values()
    signature = inspect.Signature([shared, *own, *_OPTIONS.values()])
    with_filter.__signature__ = signature  # type: ignore[attr-defined]
    return with_filter


def _pairs(given: Mapping[str, str | list[str] | bool | None]) -> Iterator[tuple[str, str]]:
    for name, value in given.items():
        if isinstance(value, list):
            yield from ((name, each) for each in value)
        elif name in ("since", "until") and isinstance(value, str) and SHORT_AGE.fullmatch(value):
            now = datetime.now(UTC)
            age = min(parse_age(value, f"--{name}"), timedelta(seconds=now.timestamp()))
            yield name, (now - age).isoformat()
        elif value is not None and value is not False:
            yield name, str(value)
