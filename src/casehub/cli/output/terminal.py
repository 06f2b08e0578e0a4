"""All that the command writes: results to stdout, and progress and messages to stderr.

Cases hold other people's text, so control characters are spelled out here, and nowhere else.
"""

import io
import logging
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from typing import TextIO, TypeVar

import typer

from casehub import StorageError

T = TypeVar("T")

# Control codes, line separators, and the marks that reorder what is shown.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_CLEAR_LINE = "\r\x1b[K"
_COLOURS = {"COMPLETED": "green", "FAILED": "red", "FAULTED": "red", "WAITING": "yellow"}


class PipeClosed(BaseException):
    """Standard output is a pipe that nobody reads any more, as after `| head`."""


class _Screen:
    results: TextIO | None = None
    """The real stdout, while `sys.stdout` is redirected."""
    status_shown = False


def prepare() -> None:
    """Spell out what the locale cannot show, rather than fail on it."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def result(text: str, *, status: str = "") -> None:
    """Print a result. At a terminal, the first mention of `status` is coloured."""
    text = plain(text)
    if status in _COLOURS and _is_fancy(_results()) and not os.environ.get("NO_COLOR"):
        text = text.replace(status, typer.style(status, fg=_COLOURS[status]), 1)
    with _writing() as stream:
        stream.write(text + "\n")


def result_json(value: object) -> None:
    """Print a dataclass, such as a `CaseView`, or plain data as one line of JSON, in UTF-8."""
    from casehub.values import encode

    # Inside a JSON string, the escape that `plain` writes means the character itself.
    line = plain(encode(value).decode()) + "\n"
    with _writing() as stream:
        stream.buffer.write(line.encode())


def result_bytes(piece: bytes) -> None:
    """Print a part of a file in UTF-8. Only a terminal gets its control characters spelled out."""
    with _writing() as stream:
        if stream.isatty():
            piece = plain(piece.decode().replace("\r\n", "\n")).encode()
        stream.buffer.write(piece)


def listing(
    values: Sequence[T],
    headings: Sequence[str],
    row: Callable[[T], Sequence[object]],
    *,
    as_json: bool,
    if_none: str,
) -> None:
    if as_json:
        for value in values:
            result_json(value)
    elif values:
        table(headings, map(row, values))
    else:
        note(if_none)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns. Nothing is cut or wrapped, so ids can be copied and lines grepped."""
    from rich.cells import cell_len

    lines = [[one_line(str(cell)) for cell in row] for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell + " " * (n - cell_len(cell)) for cell, n in zip(line, widths, strict=True))
        result("  ".join(cells).rstrip(), status=next((c for c in line if c in _COLOURS), ""))


def note(text: str, *, end: str = "\n") -> None:
    """Print progress or a message."""
    clear_status()
    _to_stderr(plain(text) + end)


def show_status(text: str) -> bool:
    """Show a line that the next output replaces. False where there is no terminal to show it."""
    if not _is_fancy(sys.stderr):
        return False
    _to_stderr(_CLEAR_LINE + one_line(text)[: shutil.get_terminal_size().columns - 1])
    _Screen.status_shown = True
    return True


def clear_status() -> None:
    if _Screen.status_shown:
        _Screen.status_shown = False
        _to_stderr(_CLEAR_LINE)


@contextmanager
def progress(template: str) -> Iterator[Callable[[int, int], None]]:
    """A `progress=` callback, whose status may name `done`, `total` and `share`."""

    def show(done: int, total: int) -> None:
        show_status(template.format(done=done, total=total, share=done / (total or 1)))

    try:
        yield show
    finally:
        clear_status()


def show_warnings() -> None:
    """Print what the engine logs as plain messages."""

    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            error = record.exc_info[1] if record.exc_info else None
            cause = f" {type(error).__name__}: {error}" if error else ""
            note(f"warning: {record.getMessage()}{cause}")

    # The last resort serves only until the user's own code sets logging up.
    logging.lastResort = Notes(logging.WARNING)


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """Send what workers print to stderr, where it cannot spoil the results."""
    before, _Screen.results = _Screen.results, _results()
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _Screen.results = before


def plain(text: str) -> str:
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def one_line(text: str) -> str:
    return plain(text).replace("\n", "\\n")


def _results() -> TextIO:
    return _Screen.results or sys.stdout


@contextmanager
def _writing() -> Iterator[TextIO]:
    clear_status()
    try:
        yield _results()
        _results().flush()
    except BrokenPipeError:
        raise PipeClosed from None
    except OSError as error:
        raise StorageError(f"The results cannot be written: {error.strerror}.") from None


def _to_stderr(text: str) -> None:
    with suppress(OSError):  # Nobody reads the progress, which is no reason to stop the work.
        sys.stderr.write(text)
        sys.stderr.flush()


def _is_fancy(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"
