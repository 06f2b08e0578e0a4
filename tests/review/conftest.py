import json
from dataclasses import dataclass

import pytest

from casehub.cli import main
from tests.review.repositories import Repo


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def views(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def working(self):
        [view] = self.views
        return view["working"]


@pytest.fixture
def repo(tmp_path):
    made = Repo(tmp_path / "my shop")
    made.commit({"README.md": "A shop.\n"})
    return made


@pytest.fixture
def casehub(capsys, monkeypatch):
    for name in ("DB", "WORKERS", "MEMORY"):
        monkeypatch.delenv(f"CASEHUB_{name}", raising=False)

    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main([str(each) for each in arguments])
        return Ran(exit.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def review(casehub, repo):
    return lambda *options: casehub("review", repo.path, *options)
