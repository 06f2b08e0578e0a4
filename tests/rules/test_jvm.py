"""A process has one JVM for life, so these run in processes of their own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

COMPILE = """
from casehub.rules import RuleSet
from tests.rules import policy

def compile():
    return RuleSet(policy.engine("drl"), policy.BRIDGE)
"""


def python(*arguments, **variables):
    return subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | {name: str(value) for name, value in variables.items()},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=100,
    )


def fetch(**variables):
    return python("-m", "casehub.rules.fetch_drools", **variables)


def test_missing_jars_name_the_command_that_fetches_them(tmp_path):
    done = python("-c", COMPILE + "compile()", CASEHUB_DROOLS_JARS=tmp_path)
    assert "Run: python -m casehub.rules.fetch_drools" in done.stderr


def test_a_missing_extra_says_what_to_install():
    done = python("-c", COMPILE + "import sys; sys.modules['jpype'] = None; compile()")
    assert 'pip install ".[drools]"' in done.stderr


@pytest.mark.usefixtures("drools_jars")
def test_a_missing_jvm_says_what_to_install_or_set():
    # JPype looks in the system's own folders, which a test cannot empty.
    no_java = "import jpype._jvmfinder as f; f.JVMFinder.find_libjvm = lambda *_: None\n"
    done = python("-c", COMPILE + no_java + "compile()")
    assert "Drools needs Java 17 or later. Install it, or set JAVA_HOME" in done.stderr


@pytest.mark.usefixtures("drools_jars")
def test_a_jvm_started_from_a_thread_leaves_signals_and_exit_to_python():
    script = """
import signal
from concurrent.futures import ThreadPoolExecutor

signal.signal(signal.SIGTERM, lambda *_: print("handled"))
with ThreadPoolExecutor() as threads:
    rules = threads.submit(compile).result()
signal.raise_signal(signal.SIGTERM)
print(rules.evaluate(policy.context(1)) == policy.expected(policy.context(1)))
"""
    done = python("-c", COMPILE + script)
    assert (done.returncode, done.stdout, done.stderr) == (0, "handled\nTrue\n", "")


def test_fetching_again_needs_no_maven_and_prints_the_folder(drools_jars):
    done = fetch(PATH="")
    assert (done.returncode, done.stdout) == (0, f"{drools_jars.resolve()}\n")


def test_fetching_without_maven_says_to_install_it(tmp_path):
    done = fetch(PATH="", CASEHUB_DROOLS_JARS=tmp_path / "jars")
    assert (done.returncode, "needs Maven" in done.stderr) == (1, True)


def test_a_fetch_that_fails_leaves_nothing_behind(tmp_path):
    (tmp_path / "mvn").write_text("#!/bin/sh\necho The repository is down.\nexit 1\n")
    (tmp_path / "mvn").chmod(0o755)
    done = fetch(PATH=tmp_path, CASEHUB_DROOLS_JARS=tmp_path / "cache" / "jars")
    assert (done.returncode, "The repository is down." in done.stderr) == (1, True)
    assert list((tmp_path / "cache").iterdir()) == []


def test_fetching_leaves_a_folder_of_other_files_alone(tmp_path):
    (tmp_path / "notes.txt").touch()
    assert "holds other files" in fetch(CASEHUB_DROOLS_JARS=tmp_path).stderr
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]
