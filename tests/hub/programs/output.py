"""Running one of this folder's programs in a process of its own."""

import subprocess
import sys
from pathlib import Path

from tests.hub.stage import PATIENCE


def output_of(module, program, db, *, status=0):
    """The lines that it and its forks print. None of them may write to standard error."""
    python = [sys.executable, "-W", "ignore::DeprecationWarning"]
    done = subprocess.run(
        [*python, "-m", f"tests.hub.programs.{module}", program, db],
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        cwd=Path(__file__).parents[3],
        check=False,
    )
    assert (done.returncode, done.stderr) == (status, "")
    return done.stdout.splitlines()
