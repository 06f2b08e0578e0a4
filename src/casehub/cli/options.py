"""The options that verbs share, and `@verb`, which gives them to one."""

import asyncio
import inspect
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer
from typer import Argument, Option

from casehub.cli.exits import Stopped, stop_at_once

Texts: TypeAlias = list[str] | None
CaseId: TypeAlias = Annotated[
    str, Argument(metavar="ID", help="A case's id, or a unique prefix of it.")
]
TaskId: TypeAlias = Annotated[
    str, Argument(metavar="TASK", help="A task's id, or a unique prefix of it.")
]
Key: TypeAlias = Annotated[
    str | None, Option("--key", metavar="KEY", help="A repeat with this key changes nothing.")
]
DryRun: TypeAlias = Annotated[
    bool, Option("--dry-run", help="Say what would happen, and change nothing.")
]


def _option(name: str, metavar: str, help: str, envvar: str | None = None) -> Any:
    return Option(name, metavar=metavar, help=help, envvar=envvar)


@dataclass(frozen=True, kw_only=True)
class SharedOptions:
    """What the shared options say. Those that a verb does not take have their defaults."""

    db: Annotated[
        str, _option("--db", "ADDRESS", "A file, or a postgresql:// URL.", "CASEHUB_DB")
    ] = "casehub.db"
    workers: Annotated[
        list[Path] | None,
        _option(
            "--workers",
            "FILE",
            "A Python file or module with workers and observers. Repeatable.",
            "CASEHUB_WORKERS",
        ),
    ] = None
    memory: Annotated[
        str | None,
        _option("--memory", "ADDRESS", "Where memory lives, if not in --db.", "CASEHUB_MEMORY"),
    ] = None
    embedder: Annotated[
        str | None,
        _option(
            "--embedder",
            "MODEL",
            "A model's hub name or folder, to search memory by meaning.",
            "CASEHUB_EMBEDDER",
        ),
    ] = None
    tenant: Annotated[str, _option("--tenant", "NAME", "The tenant to act in.")] = "default"
    user: Annotated[
        str | None,
        _option("--as", "USER", "Who is acting: an admin, unless --group or --role is given."),
    ] = None
    groups: Annotated[Texts, _option("--group", "NAME", "A group of that user. Repeatable.")] = None
    roles: Annotated[
        Texts, _option("--role", "ROLE", "admin, operator or none. With --group: operator.")
    ] = None
    timeout: Annotated[
        float | None,
        Option("--timeout", metavar="SECONDS", min=0, help="Stop waiting for work after this."),
    ] = None
    json: Annotated[bool, Option("--json", help="Print JSON, one value a line.")] = False


IDENTITY = ("tenant", "user", "groups", "roles")
MEMORY = ("memory", "embedder")
QUERY_OPTIONS = ("db", *IDENTITY, "json")
ACTION_OPTIONS = (*QUERY_OPTIONS, "workers", *MEMORY, "timeout")

AsyncVerb: TypeAlias = Callable[..., Coroutine[Any, Any, int | None]]


def verb(*options: str) -> Callable[[AsyncVerb], Callable[..., None]]:
    """Make a command of `async def name(shared, own arguments…)`, which returns its exit status.

    `options` name the fields of `SharedOptions` that it takes.
    """

    def decorate(function: AsyncVerb) -> Callable[..., None]:
        @wraps(function)
        def command(**arguments: Any) -> None:
            shared = SharedOptions(**{name: arguments.pop(name) for name in options})
            try:
                with stop_at_once():
                    status = asyncio.run(function(shared, **arguments))
            except Stopped as stopped:
                status = stopped.status
            raise typer.Exit(int(status or 0))

        own = list(inspect.signature(function).parameters.values())[1:]
        taken = [each for name, each in _SHARED.items() if name in options]
        command.__signature__ = inspect.Signature([*own, *taken])  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in (*own, *taken)}
        return command

    return decorate


_SHARED = inspect.signature(SharedOptions).parameters
