"""The verbs put together, and how whatever goes wrong becomes a message and an exit status."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from casehub.cli import review, serve, terminal
from casehub.cli.exits import Exit
from casehub.cli.verbs import act, define, forget, look, memory, run
from casehub.errors import CasehubError, MemoryUnavailable, StorageError

_HELP = """Run durable cases, and see why each is where it is.

New here? Run: casehub init my-project
"""
_EPILOG = """Exit status: 0 completed or fine; 1 failed, faulted or cancelled;
2 bad input or usage; 3 still waiting."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one verb, and exit with its status."""
    terminal.prepare()
    try:
        build_app()(args=arguments, prog_name="casehub")
    except CasehubError as error:
        terminal.note(str(error))
        outage = isinstance(error, StorageError | MemoryUnavailable)
        sys.exit(Exit.FAILED if outage else Exit.BAD_INPUT)
    except terminal.ReaderLeft:
        # Python flushes once more as it exits, and would complain of the same pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(Exit.PIPE_CLOSED)


def build_app() -> typer.Typer:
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
    for verbs in (define, run, look, act, forget, memory, serve, review):
        verbs.register(app)
    return app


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
