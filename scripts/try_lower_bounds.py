"""Installs casehub with the oldest versions that pyproject.toml allows, and runs tests on them.

    .venv/bin/python scripts/try_lower_bounds.py               # the core, and each extra alone
    .venv/bin/python scripts/try_lower_bounds.py core server   # only these

Each gets an environment of its own, so that one extra cannot raise the versions of another.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
REQUIREMENTS = {"core": PROJECT["dependencies"], **PROJECT["optional-dependencies"]}

# tests/conftest.py imports asyncpg, whichever tests run.
PYTEST = "pytest pytest-asyncio pytest-timeout hypothesis asyncpg"
REMOTE_MEMORY = "fastapi uvicorn graphiti-core[falkordb] mem0ai==2.2.1 psycopg[binary,pool]"


@dataclass
class Trial:
    """`imports` run with only the part installed. `tests` also get the packages in `tools`."""

    imports: str
    tests: str
    tools: str = ""


TRIALS = {
    "core": Trial(
        "casehub.cli, casehub.hub.open, casehub.memory.open",
        "tests/cli tests/forms tests/test_values.py tests/definition/syntax "
        "tests/definition/test_schedule.py tests/learning/test_precedents.py "
        "tests/plans/test_definition.py tests/plans/test_mistakes.py "
        "tests/plans/test_typed_values.py tests/memory/test_languages.py "
        "tests/memory/backends/test_sqlite.py tests/examples/test_fraud_check.py "
        "-k 'not postgres and not embedder'",
        "ipython",
    ),
    "postgres": Trial(
        "casehub.storage.postgres.database",
        "tests/storage/test_contract_*.py tests/memory/backends/test_postgres.py -k postgres",
    ),
    "server": Trial(
        "casehub.server.app",
        "tests/server/test_api.py tests/server/test_pages.py tests/server/test_metrics.py "
        "tests/server/test_forms.py tests/server/test_mount.py tests/server/test_authenticate.py "
        "tests/server/test_signin.py tests/server/test_stream.py -k 'not postgres'",
    ),
    "mcp": Trial("casehub.server.tools", "tests/server/test_tools.py", ".[server]"),
    "semantic": Trial("casehub.memory.onnx", "tests/memory/test_onnx.py"),
    "learn": Trial(
        "casehub.learning.learned.experts", "tests/learning/test_learned.py -k 'not postgres'"
    ),
    "mem0": Trial(
        "casehub.memory.backends.mem0", "tests/memory/remote/test_mem0_contract.py", REMOTE_MEMORY
    ),
    "graphiti": Trial(
        "casehub.memory.backends.graphiti, graphiti_core",
        "tests/memory/remote/test_graphiti_contract.py",
        REMOTE_MEMORY,
    ),
    "agents": Trial(
        "casehub.agents.pydantic_ai, pydantic_ai.mcp",
        "tests/agents/test_pydantic_ai*.py -k 'not postgres'",
        "claude-agent-sdk langchain-core mcp",
    ),
    "claude": Trial("casehub.agents.claude", "tests/agents/test_claude_program.py"),
    "langchain": Trial(
        "casehub.agents.langchain",
        "tests/agents/test_langchain_*.py",
        "langchain-openai langchain-tests",
    ),
    "clips": Trial("clips", "tests/rules/test_clips.py tests/rules/test_engines.py -k 'not drl'"),
    "drools": Trial("jpype", "tests/rules/test_engines.py -k drl"),
    "review": Trial(
        "casehub.review.github, detect_secrets, ruff",
        "tests/review/test_reviewers.py tests/review/github/test_api.py",
    ),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(REQUIREMENTS))
    chosen = parser.parse_args().parts or list(REQUIREMENTS)
    if unknown := [part for part in chosen if part not in TRIALS]:
        parser.error(f"TRIALS has no entry for {', '.join(unknown)}.")
    failed = [part for part in chosen if not holds(part)]
    print(f"Failed: {', '.join(failed)}." if failed else f"Held: {', '.join(chosen)}.")
    return bool(failed)


def holds(part: str) -> bool:
    print(f"== {part}", flush=True)
    trial = TRIALS[part]
    with tempfile.TemporaryDirectory(prefix="casehub-bounds-") as folder:
        python = Path(folder, "bin/python")
        try:
            run(*UV, "venv", "--seed", "--python", sys.executable, folder)
            pins = install_oldest(part, python)
            run(python, "-c", f"import {trial.imports}")
            install(python, "--editable", ".", *pins, *PYTEST.split(), *trial.tools.split())
            run_tests(trial.tests, python.parent)
        except subprocess.CalledProcessError:
            return False
    return True


def install_oldest(part: str, python: Path) -> list[str]:
    """Gives the versions of the part's own requirements, which the tests' tools must not raise."""
    extra = [] if part == "core" else ["--extra", part]
    install(python, "--resolution", "lowest-direct", "--requirements", "pyproject.toml", *extra)
    install(python, "--no-deps", "--editable", ".")
    names = {canonicalize_name(Requirement(each).name) for each in REQUIREMENTS[part]}
    frozen = subprocess.check_output([*UV, "pip", "freeze", "--python", python], text=True)
    pins = [pin for pin in frozen.splitlines() if pin.partition("==")[0] in names]
    if len(pins) != len(names):
        sys.exit(f"Of {sorted(names)}, only {pins} are installed.")
    print(*pins, flush=True)
    return pins


def install(python: Path, *arguments: str) -> None:
    run(*UV, "pip", "install", "--python", python, *arguments)


def run_tests(tests: str, programs: Path) -> None:
    # With CI set, a service that cannot be had is a failure, and no skip.
    variables = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "CI": "true"}
    run("sh", "-c", f"pytest -q --tb=short -p no:cacheprovider {tests}", env=variables)


def run(*command: object, **options: object) -> None:
    subprocess.run(command, cwd=ROOT, check=True, **options)


if __name__ == "__main__":
    sys.exit(main())
