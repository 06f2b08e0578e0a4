"""The programs in tests/typed are written as users write them, and pass strict mypy.

A line that must be refused names the error in a `type: ignore`, which strict mypy reports if the
error is not there.
"""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.timeout(600)
def test_users_programs_pass_strict_mypy_and_their_mistakes_do_not():
    # With the project's own settings, it finds the library in the cache of the project's own check.
    command = [sys.executable, "-m", "mypy", "--strict", "tests/typed"]
    checked = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stdout + checked.stderr
