"""Programs that were written against the first release run unchanged.

`format-1.programs.tar.gz` is a `git archive` of five of that release's pages, and of the example
that its demo runs.
"""

import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests import test_docs
from tests.releases.story import HERE

ARCHIVE = HERE / "format-1.programs.tar.gz"


def pages():
    with tarfile.open(ARCHIVE) as archive:
        names = archive.getnames()
    return [name for name in names if name.endswith(".md") and not name.startswith("examples")]


@pytest.fixture
def checkout(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path / "checkout", filter="data")
    return tmp_path / "checkout"


@pytest.mark.parametrize("page", pages())
def test_the_samples_of_a_page_run(page, checkout, tmp_path, monkeypatch):
    monkeypatch.setattr(test_docs, "ROOT", checkout)
    assert test_docs.steps_of(checkout / page)
    test_docs.test_the_samples_of_a_page_run_from_top_to_bottom(checkout / page, tmp_path)


def test_the_demo_decides_as_its_page_says(checkout):
    program = Path(sys.executable).with_name("casehub")
    command = [program, "run", "case.yaml", "--workers", "workers.py", "--input", "payments.jsonl"]
    folder = checkout / "examples/fraud_check"
    page = (folder / "README.md").read_text(encoding="utf-8")

    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)

    assert ran.returncode == 0, ran.stderr
    decided = re.findall(r"COMPLETED .* -> (\w+)", ran.stdout)
    assert len(decided) == 7
    assert decided == re.findall(r"\| (approved|rejected) \|", page.lower())
