import json
import os
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import pytest

from casehub.cli import main


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def values(self):
        return [json.loads(line) for line in self.out.split("\n") if line]

    @property
    def value(self):
        [only] = self.values
        return only


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for name in [name for name in os.environ if name.startswith("CASEHUB_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def casehub(capsys):
    """Runs the command in this process. The first argument is split at its spaces."""

    def run(words, *more):
        with pytest.raises(SystemExit) as exit:
            main([*words.split(), *map(str, more)])
        return Ran(exit.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def write():
    def write(name, text):
        Path(name).write_text(dedent(text).lstrip("\n"), encoding="utf-8")

    return write


@pytest.fixture
def project(casehub):
    """What `init` writes: a refund that needs a person above 200."""
    assert casehub("init .").status == 0


@pytest.fixture
def waiting(casehub, project):
    """The id of a case whose task is open."""
    ran = casehub("run case.yaml --workers workers.py --input large-order.json --json")
    assert ran.status == 3
    return ran.value["id"]


@pytest.fixture
def task(casehub, waiting):
    return casehub("tasks --json").value["id"]
