"""Whether Python compiles. It is never run.

The interpreter finds more than Ruff's parser, but may be older than the code. So what it cannot
parse, Ruff decides.
"""

import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from casehub import CasehubError
from casehub.review.change import ChangedFile
from casehub.review.reviewers import ruff

_SECONDS = 240
# What Ruff reports as a rule, and the compiler refuses.
_REFUSED = "F404,F406,F407,F621,F622,F701,F702,F704,F706,F707,PLE0115,PLE0117,PLE0118,PLE1142"
# In a process of its own, since the compiler prints warnings and can overflow its stack.
_COMPILER = """
import ast, json, sys

IN_EVERY_VERSION = "codec", "encoding", "too many", "Exceeds the limit"

def error_in(source):
    certain = b"\\0" in source
    try:
        tree = ast.parse(source)
        certain = True
        compile(tree, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        message = getattr(error, "msg", str(error))
        certain |= isinstance(error, TabError) or any(each in message for each in IN_EVERY_VERSION)
        return getattr(error, "lineno", None) or 1, message, certain
    except (RecursionError, MemoryError):
        return 1, "", False

print(json.dumps([error_in(each.encode("latin-1")) for each in json.load(sys.stdin)]))
"""


@dataclass(frozen=True, slots=True)
class ParseError:
    line: int
    message: str


def compile_errors(files: Sequence[ChangedFile]) -> list[ParseError | None]:
    """The first in each file."""
    refusals = _refusals(files)
    doubted = [file for file, each in zip(files, refusals, strict=True) if each and not each[2]]
    by_ruff: dict[str, ParseError] = {}
    for found in ruff.check(doubted, f"--select={_REFUSED}", "--ignore-noqa", everywhere=True):
        by_ruff.setdefault(found.path, ParseError(found.line.number, found.message))
    return [
        ParseError(each[0], each[1]) if each and each[2] else by_ruff.get(file.path)
        for file, each in zip(files, refusals, strict=True)
    ]


def _refusals(files: Sequence[ChangedFile]) -> list[tuple[int, str, bool] | None]:
    """The line, the message, and whether every version of Python would agree."""
    if not files:
        return []
    sources = [(file.text or "").encode(file.encoding, errors="replace") for file in files]
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-W", "ignore", "-c", _COMPILER],
        input=json.dumps([source.decode("latin-1") for source in sources]).encode(),
        capture_output=True,
        timeout=_SECONDS,
    )
    if done.returncode:
        raise CasehubError(f"Python's compiler stopped with the status {done.returncode}.")
    refusals: list[tuple[int, str, bool] | None] = json.loads(done.stdout)
    return refusals
