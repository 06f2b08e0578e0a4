"""Runs git so that the repository cannot make it run anything else.

Callers use only plumbing that reads objects. That never looks at the work tree, so no filter or
hook applies. What is left is shut off here: the file system monitor, the pager, and the fetch that
a partial clone starts for a missing object.
"""

import os
import subprocess
from pathlib import Path

from casehub import CasehubError, InvalidInput

# These say where to look for settings. Any other GIT_ variable could point at another repository.
_KEPT = ("GIT_CONFIG_", "GIT_CEILING_DIRECTORIES", "GIT_EXEC_PATH")
_SAFE = ("--no-pager", "--no-replace-objects", "--no-optional-locks", "-c", "core.fsmonitor=false")


class GitRefused(InvalidInput):
    """The message is git's own."""


def git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT)
    }
    # An empty list of protocols overrides whatever the repository's own settings allow.
    env |= {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *_SAFE, *arguments],
            input=stdin,
            env=env,
            capture_output=True,
        )
    except FileNotFoundError:
        raise CasehubError("Reviewing a repository needs git, which is not on the PATH.") from None
    if done.returncode:
        said = text(done.stderr).strip().removeprefix("fatal: ")
        raise GitRefused(f"{folder}: git {arguments[0]} failed: {said}")
    return done.stdout


def text(raw: bytes) -> str:
    """A path or a name need not be UTF-8."""
    return raw.decode(errors="backslashreplace")
