"""The Drools jars, fetched by the command that users run."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from casehub.rules.jvm import DROOLS_VERSION, JARS_VARIABLE
from tests.services.availability import unavailable

SERVICES = Path(__file__).parents[2] / ".services"


@pytest.fixture(scope="session")
def drools_jars():
    """Point this process, and those it starts, at the jars."""
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        unavailable("Drools needs Java 17 or later.")
    folder = os.environ.get(JARS_VARIABLE) or str(SERVICES / f"drools-{DROOLS_VERSION}")
    SERVICES.mkdir(exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(JARS_VARIABLE, folder)
        # Two Mavens at once can corrupt the local repository that they share.
        with (SERVICES / "drools.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            command = [sys.executable, "-m", "casehub.rules.fetch_drools"]
            fetched = subprocess.run(command, capture_output=True, text=True)
        if fetched.returncode:
            unavailable(fetched.stderr)
        yield Path(folder)
