"""Reads the data that cases start from: JSON, JSON Lines or YAML."""

import json
import os
import sys
from collections import Counter
from pathlib import Path

from casehub.definition.report import Report, one_line
from casehub.definition.syntax.nodes import to_json
from casehub.errors import InvalidInput
from casehub.limits import Limits
from casehub.textfile import decode_text, read_text
from casehub.values import Json, admit, collector_paused_for, show

_SIZE_LIMIT = "value_bytes"
_JSON_LINES = (".jsonl", ".ndjson")
_YAML = (".yaml", ".yml")
SUFFIXES = (".json", *_JSON_LINES, *_YAML)
_FOR_A_SHELL = (
    """Text needs double quotes, which a shell keeps inside single ones: '"yes"' or '{"a": 1}'."""
)


def read_inputs(
    path: str | os.PathLike[str], limits: Limits, *, may_be_empty: bool = False
) -> list[tuple[int, Json]]:
    """Each value in a file, with its line. `-` is standard input.

    The suffix says what the file holds; without a known one, its text does. InvalidInput lists
    every bad line, so nothing has to start before all is known to be good.
    """
    name, suffix = one_line(os.fspath(path)), Path(path).suffix.lower()
    if name == "-":
        name = "<stdin>"
        text = decode_text(sys.stdin.buffer.read(), name)
    else:
        max_bytes = None if suffix in _JSON_LINES else limits.value_bytes
        text = read_text(path, max_bytes=max_bytes, limit=_SIZE_LIMIT)
    if may_be_empty and not text.strip():
        return []
    return inputs_in(text, name, suffix, limits)


def inputs_in(text: str, name: str, suffix: str, limits: Limits) -> list[tuple[int, Json]]:
    """`read_inputs`, for a file that has been read."""
    report = Report(name)
    inputs = _read(text, suffix, report, limits)
    if report.failed:
        raise InvalidInput(str(report))
    return inputs


def parse_json(text: str, what: str, limits: Limits, advice: str = _FOR_A_SHELL) -> Json:
    """One JSON value, such as an argument on the command line. Messages call it `what`."""
    try:
        return _json(text, what, limits)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        raise InvalidInput(
            f"{what} is not JSON: {_cause(error)} at {line}column {error.colno}. {advice}"
        ) from None


def _read(text: str, suffix: str, report: Report, limits: Limits) -> list[tuple[int, Json]]:
    # Only LF ends a line. `splitlines` would also cut at U+2028 inside a string.
    lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        report.error(1, "the input is empty. For a case that starts with no data, write {}.")
        return []
    first = lines[0][0]
    kind = suffix if suffix in SUFFIXES else _guess([t for _, t in lines])
    if kind in _JSON_LINES and lines[0][1].strip() in ("[", "{"):
        report.error(first, "this value runs over several lines, and JSON Lines has one a line.")
        return []
    if kind in _JSON_LINES:
        # Files joined with `cat` keep each one's byte-order mark.
        return [(n, _json_at(line.lstrip("\ufeff"), n, report, limits)) for n, line in lines]
    if kind in _YAML:
        return [(first, _yaml(text, report, limits))]
    return [(first, _json_at(text.split("\n", first - 1)[-1], first, report, limits))]


def _guess(lines: list[str]) -> str:
    if sum(line.startswith("{") for line in lines) > 1 and not lines[0].startswith("["):
        return ".jsonl"
    return ".json" if lines[0].lstrip().startswith(("{", "[")) else ".yaml"


def _yaml(text: str, report: Report, limits: Limits) -> Json:
    from casehub.definition.syntax.yamlfile import read_yaml

    root = read_yaml(text, report, limits, size_limit=_SIZE_LIMIT)
    if root is None:
        return None
    try:
        return admit(to_json(root, "the input", report), "the input", limits)[0]
    except InvalidInput as error:
        report.error(root.line, str(error))
    except RecursionError:
        report.error(root.line, "the input is nested deeper than Python can follow.")
    return None


def _json_at(text: str, line: int, report: Report, limits: Limits) -> Json:
    try:
        return _json(text, "the input", limits)
    except InvalidInput as error:
        report.error(line, str(error))
    except json.JSONDecodeError as error:
        message = f"this is not JSON: {_cause(error)} at column {error.colno}."
        if error.msg == "Extra data" and error.lineno > 1:
            message += " For one case a line, give the file the suffix .jsonl."
        report.error(line + error.lineno - 1, message)
    return None


def _json(text: str, what: str, limits: Limits) -> Json:
    def without_duplicates(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
        members = dict(pairs)
        if len(members) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise InvalidInput(f"{what} has a duplicate key {show(one_line(key))}.")
        return members

    if (size := len(text.encode(errors="replace"))) > limits.value_bytes:
        raise InvalidInput(
            f"{what} is {size:,} bytes, over the limit {_SIZE_LIMIT} of {limits.value_bytes:,}."
        )
    try:
        with collector_paused_for(text):
            value = json.loads(text, object_pairs_hook=without_duplicates)
    except json.JSONDecodeError:
        raise
    except RecursionError:
        raise InvalidInput(
            f"{what} is nested deeper than the limit nesting of {limits.nesting}."
        ) from None
    except ValueError:
        raise InvalidInput(f"{what} holds an integer of more than 4,000 digits.") from None
    # Python reads NaN, Infinity and lone surrogates. This refuses them, with their path.
    return admit(value, what, limits)[0]


def _cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :].strip()
    if not rest:
        return "it ends too soon"
    if before.endswith(",") and rest.startswith(("}", "]")):
        return "a comma may not come before the closing bracket"
    if rest.startswith(("//", "/*", "#")):
        return "comments are not allowed, and one starts"
    if rest.startswith("```"):
        return "a Markdown fence starts"
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    found = one_line(error.doc[error.pos : error.pos + 12].partition("\n")[0])
    return f"{cause[0].lower()}{cause[1:]}, near `{found}`"
