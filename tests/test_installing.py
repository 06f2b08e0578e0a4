"""casehub as a stranger installs it: outside the checkout, with nothing but what it declares."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

ROOT = Path(__file__).parents[1]

pytestmark = pytest.mark.timeout(600)


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(environment, *what):
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python", "install"]
    run(*pip, "--quiet", "--no-compile", "--constraint", ROOT / "requirements-dev.txt", *what)


def test_init_works_without_extras_and_review_and_serve_with_theirs(tmp_path, monkeypatch):
    environment = tmp_path / "environment"
    casehub = environment / "bin/casehub"
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    wheel = next(tmp_path.glob("*.whl")).as_uri()
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    others = [each for each in os.environ["PATH"].split(os.pathsep) if str(ROOT) not in each]
    monkeypatch.setenv("PATH", os.pathsep.join([str(casehub.parent), *others]))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.chdir(tmp_path)

    install(environment, f"casehub @ {wheel}")
    refused = subprocess.run([casehub, "serve"], capture_output=True, text=True, check=False)
    assert (refused.returncode, '"server" extra' in refused.stderr) == (2, True)
    assert "COMPLETED" in run(*shlex.split(run(casehub, "init", "bare")))
    assert_a_plan_runs(casehub)

    install(environment, f"casehub[review,server] @ {wheel}")
    init_review_and_serve(casehub, "from a wheel")

    if not (ROOT / ".git").exists():
        pytest.skip("Installed from a wheel only, since this is not a git checkout.")
    url = ROOT.as_uri().replace("file://", "git+file://localhost", 1)
    install(environment, "--force-reinstall", "--no-deps", f"casehub @ {url}")
    init_review_and_serve(casehub, "from git")
    assert_a_plan_runs(casehub)


def assert_a_plan_runs(casehub):
    example = ROOT / "examples/fraud_check"
    with TemporaryDirectory() as folder:
        plan = shutil.copy(example / "plan.py", folder)
        ended = run(casehub, "run", plan, "--input", example / "payments.jsonl", cwd=folder)
    assert ended.count("COMPLETED") == 7


def init_review_and_serve(casehub, project):
    assert "COMPLETED" in run(*shlex.split(run(casehub, "init", project)))

    git = ["git", "-C", project, "-c", "user.name=Ana", "-c", "user.email=ana@example.com"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
        run(*git, *step)
    reviewed = json.loads(run(casehub, "review", project, "--history", "1", "--json"))
    assert reviewed["status"] == "COMPLETED"

    command = [casehub, "serve", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        try:
            found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stdout)
            address = next(filter(None, found))[0]
            token = run(casehub, "token", "create", "ana").strip()
            page = urllib.request.Request(
                f"{address}/", headers={"Authorization": f"Bearer {token}"}
            )
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(page) as answer:
                assert "<html" in answer.read().decode()
        finally:
            server.terminate()
