"""The verbs put together, and how whatever goes wrong becomes a message and an exit status."""

import os
import sys
from collections.abc import Collection, Sequence
from importlib import import_module
from typing import Annotated

import typer

from casehub import CasehubError, MemoryUnavailable, StorageError
from casehub.cli.exits import Exit, Stopped, stop_at_once
from casehub.cli.output import terminal
from casehub.cli.verbs import VERBS

_HELP = """Run durable cases, and see why each is where it is.

New here? Run: casehub init my-project
"""
_EPILOG = """Exit status: 0 completed or fine; 1 failed, faulted or cancelled;
2 bad input or usage; 3 still waiting."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one verb, and exit with its status."""
    terminal.prepare()
    words = sys.argv[1:] if arguments is None else arguments
    # No option before the verb takes a value, so the first other word is the verb.
    named = [word for word in words if not word.startswith("-")][:1]
    try:
        with stop_at_once():
            app = build_app(named)
        app(args=arguments, prog_name="casehub")
    except Stopped as stopped:
        sys.exit(stopped.status)
    except CasehubError as error:
        terminal.note(str(error))
        outage = isinstance(error, StorageError | MemoryUnavailable)
        sys.exit(Exit.FAILED if outage else Exit.BAD_INPUT)
    except terminal.PipeClosed:
        # Python flushes once more as it exits, and would complain of the same pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(Exit.PIPE_CLOSED)


def build_app(loaded: Collection[str] = VERBS) -> typer.Typer:
    """Verbs that are not among `loaded` are only listed, and cannot be run."""
    app = typer.Typer(
        help=_HELP,
        epilog=_EPILOG,
        no_args_is_help=True,
        add_completion=False,
        # Loading rich would take longer than all the rest of `--help`.
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_before_any_verb)
    for name, verb in VERBS.items():
        if name in loaded:
            _load(app, name)
        else:
            app.command(name, help=verb.summary)(lambda: None)
    return app


def _load(app: typer.Typer, name: str) -> None:
    verb = VERBS[name]
    module = import_module(f"casehub.cli.verbs.{verb.module}")
    if verb.is_group:
        app.add_typer(module.group, name=name, help=verb.summary)
    else:
        # So that a signal's negative number is taken for its value, and not for an option.
        settings = {"ignore_unknown_options": True} if name == "signal" else None
        app.command(name, context_settings=settings)(getattr(module, name))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        terminal.result(f"casehub {version('casehub')}")
        raise typer.Exit


def _before_any_verb(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    terminal.show_warnings()
