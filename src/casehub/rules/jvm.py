"""The one JVM that a process can have, started on first use with the Drools jars."""

import faulthandler
import os
import threading
from pathlib import Path
from typing import Any

from casehub.extras import require
from casehub.rules.engine import RuleError

DROOLS_VERSION = "10.1.0"
JARS_VARIABLE = "CASEHUB_DROOLS_JARS"

_OLDEST_JAVA = 17
_NEEDS_JAVA = (
    f"Drools needs Java {_OLDEST_JAVA} or later. Install it, or set JAVA_HOME to its folder."
)
_starting = threading.Lock()


def jars_folder() -> Path:
    if chosen := os.environ.get(JARS_VARIABLE):
        return Path(chosen)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "casehub" / f"drools-{DROOLS_VERSION}"


def has_drools(folder: Path) -> bool:
    return any(folder.glob("drools-engine-*.jar"))


def start_java() -> Any:
    """Return the `jpype` module, with a JVM that has Drools."""
    jpype = require("jpype", "drools")
    with _starting:
        if not jpype.isJVMStarted():
            _start(jpype, jars_folder())
    version = jpype.JClass("java.lang.System").getProperty("java.specification.version")
    if float(str(version)) < _OLDEST_JAVA:
        raise RuleError(f"{_NEEDS_JAVA} This is Java {version}.")
    try:
        jpype.JClass("org.kie.api.KieServices")
    except TypeError:
        raise RuleError(
            "This process started its JVM without Drools. Put the jars in "
            f"{jars_folder()} on its class path."
        ) from None
    return jpype


def _start(jpype: Any, folder: Path) -> None:
    if not has_drools(folder):
        raise RuleError(
            f"The Drools jars are not in {folder}. Run: python -m casehub.rules.fetch_drools "
            f"(or set {JARS_VARIABLE} to a folder that has them)."
        )
    # The JVM handles SIGSEGV as a matter of course. Were faulthandler turned off later, as pytest
    # does, it would take the JVM's handler with it.
    faulthandler.disable()
    try:
        # -Xrs leaves SIGINT and SIGTERM to Python, so that a hub still closes in good order.
        jpype.startJVM("-Xrs", classpath=sorted(folder.resolve().glob("*.jar")), interrupt=False)
    except (jpype.JVMNotFoundException, jpype.JVMNotSupportedException, OSError, RuntimeError) as e:
        raise RuleError(f"{_NEEDS_JAVA} The JVM did not start: {e}") from e
    if threading.current_thread() is not threading.main_thread():
        # At exit the JVM waits for the thread that started it. It attaches again as a daemon.
        jpype.JClass("java.lang.Thread").detach()
