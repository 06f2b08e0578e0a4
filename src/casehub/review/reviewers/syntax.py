"""Files that do not parse: Python, JSON, TOML, YAML and XML.

An error often shows far from the line that causes it, so a file is judged whole, against what it
was before.
"""

import json
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from xml.parsers import expat

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import AliasEvent, DocumentStartEvent

from casehub.review.change import ChangedFile, holds_python
from casehub.review.findings import Finding
from casehub.review.patch import all_lines, text_before
from casehub.review.paths import data_format, is_meant_to_run, is_template, is_test_data
from casehub.review.reviewers.python import ParseError, compile_errors
from casehub.review.reviewers.secrets.scanner import without_tokens

_JSON_WITH_COMMENTS = re.compile(
    r"(^|/)(\.vscode/.*|\.devcontainer/.*|([tj]sconfig|appsettings)[^/]*"
    r"|\.?(devcontainer|eslintrc|babelrc|deno|tslint|typedoc|launchSettings|turbo))\.json$"
    r"|\.jsonc$"
)
_JSON_EXTRAS = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_TRAILING_COMMA = re.compile(r",(?=\s*[]}])")
# What a template engine fills in, and the commands of a notebook.
_BLANK = re.compile(
    r"\{\{.{0,200}\}\}|\{%|\$\{?\w|<%|%\(\w+\)s|@\w+@|(?<![\w)\]])<[A-Za-z][\w -]*>"
    r"|^[ \t]*[%!]+[a-z]",
    re.MULTILINE,
)
_QUOTED = re.compile(r"""("|')(?:\\.|(?!\1).)*+\1|#.*""")
# A symbolic link's text is the path that it points to.
_LINK = re.compile(r"[\w.-]*/[\w./-]+|[\w.-]+\.\w+")


def can_parse(file: ChangedFile) -> bool:
    """Whether it changes, and is of a kind whose syntax is known."""
    changes = file.added or file.removed or file.encoding != "utf-8"
    known = holds_python(file) or data_format(file.path)
    return bool(changes and known and file.text is not None and not _LINK.fullmatch(file.text))


def syntax_errors(files: Sequence[ChangedFile]) -> Iterator[Finding]:
    broken = _errors([file for file in files if can_parse(file)])
    old = [replace(file, text=text_before(file)) for file, _ in broken]
    # The encoding may be just what has changed.
    doubted = [replace(file, encoding="utf-8") for file, _ in _errors([f for f in old if f.text])]
    broken_before = {file.path for file, _ in _errors(doubted)}
    for (file, error), before in zip(broken, old, strict=True):
        if before.text:
            serious = file.path not in broken_before and not _may_break(file, error)
        else:
            serious = _must_run(file, error)
        yield Finding(
            path=file.path,
            line=error.line,
            rule="invalid-syntax",
            message=without_tokens(error.message),
            serious=serious,
        )


def _must_run(new: ChangedFile, error: ParseError) -> bool:
    """New data that does not parse may be in a dialect that its own reader knows."""
    return holds_python(new) and is_meant_to_run(new.path) and not _has_blank(new, error)


def _may_break(file: ChangedFile, error: ParseError) -> bool:
    return is_test_data(file.path) or (is_template(file.path) and _has_blank(file, error))


def _has_blank(file: ChangedFile, error: ParseError) -> bool:
    """Python that only works with templates has blanks too, but in its strings."""
    if not holds_python(file):
        return bool(_BLANK.search(file.text or ""))
    lines = all_lines(file.text or "")[max(error.line - 2, 0) : error.line + 1]
    return any(_BLANK.search(_QUOTED.sub('""', line.text[:1000])) for line in lines)


def _errors(files: Sequence[ChangedFile]) -> list[tuple[ChangedFile, ParseError]]:
    python = [file for file in files if holds_python(file)]
    found = [*zip(python, compile_errors(python), strict=True)]
    for file in files:
        if not holds_python(file) and (form := data_format(file.path)):
            # Data that is nested too deeply for our parser may still suit its own.
            with suppress(RecursionError):
                found.append((file, _PARSERS[form](file)))
    return [(file, error) for file, error in found if error]


def _json_error(file: ChangedFile) -> ParseError | None:
    text = file.text or ""
    if _JSON_WITH_COMMENTS.search(file.path):
        text = _JSON_EXTRAS.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
        text = _TRAILING_COMMA.sub("", text)
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        return ParseError(error.lineno, f"This is not JSON: {error.msg}.")
    return None


def _toml_error(file: ChangedFile) -> ParseError | None:
    try:
        tomllib.loads(file.text or "")
    except ValueError as error:
        line = re.search(r"at line (\d+)", str(error))
        return ParseError(int(line[1]) if line else 1, f"This is not TOML: {error}.")
    return None


def _yaml_error(file: ChangedFile) -> ParseError | None:
    """Nothing is constructed, so any tag is allowed and no alias is expanded."""
    anchors: set[str | None] = set()
    try:
        for event in YAML(typ="safe", pure=True).parse(file.text or ""):
            if isinstance(event, DocumentStartEvent):
                anchors.clear()
            if isinstance(event, AliasEvent) and event.anchor not in anchors:
                return ParseError(event.start_mark.line + 1, "This alias has no anchor before it.")
            anchors.add(getattr(event, "anchor", None))
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        return ParseError(line, f"This is not YAML: {error.problem}.")
    except (YAMLError, ValueError, AssertionError):
        return ParseError(1, "This is not YAML.")
    return None


def _xml_error(file: ChangedFile) -> ParseError | None:
    try:
        expat.ParserCreate().Parse(file.text or "", True)
    except expat.ExpatError as error:
        return ParseError(error.lineno, f"This is not XML: {expat.ErrorString(error.code)}.")
    return None


_PARSERS: dict[str, Callable[[ChangedFile], ParseError | None]] = {
    "JSON": _json_error,
    "TOML": _toml_error,
    "YAML": _yaml_error,
    "XML": _xml_error,
}
