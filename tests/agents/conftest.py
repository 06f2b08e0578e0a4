import os
from unittest import mock

import pytest

from tests.agents.model_server import model_server


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A scripted model, and an environment in which every client finds it and nothing else."""
    for folder in ("home", "work"):
        (tmp_path / folder).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    with model_server() as server:
        environment = {
            "PATH": os.defpath,
            "HOME": str(tmp_path / "home"),
            "TMPDIR": str(tmp_path),
            "OPENAI_API_KEY": "made-up",
            "OPENAI_BASE_URL": f"{server.url}/v1",
            "ANTHROPIC_API_KEY": "made-up",
            "ANTHROPIC_BASE_URL": server.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
            "DO_NOT_TRACK": "1",
        }
        with mock.patch.dict(os.environ, environment, clear=True):
            yield server
