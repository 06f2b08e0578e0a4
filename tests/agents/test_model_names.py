import importlib
import os
import subprocess
import sys

import pytest

from casehub.agents import AgentError, provider_for
from casehub.errors import CasehubError


@pytest.fixture(autouse=True)
def no_keys(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "CLAUDE_", "OPENAI_", "OLLAMA_")):
            monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("name", "variable", "provider"),
    [
        ("claude", "ANTHROPIC_API_KEY", "ClaudeProvider"),
        ("claude:sonnet", "ANTHROPIC_API_KEY", "ClaudeProvider"),
        ("openai:gpt-5", "OPENAI_API_KEY", "PydanticAIProvider"),
        ("ollama:qwen3:8b", "OLLAMA_BASE_URL", "PydanticAIProvider"),
    ],
)
def test_a_missing_setting_is_named_and_setting_it_is_enough(monkeypatch, name, variable, provider):
    with pytest.raises(AgentError, match=variable):
        provider_for(name)
    monkeypatch.setenv(variable, "unused")
    assert type(provider_for(name)).__name__ == provider


@pytest.mark.parametrize("name", ["", "gpt-5", "openai:", ":gpt-5"])
def test_a_name_without_both_parts_is_shown_the_form(name):
    with pytest.raises(AgentError, match="Write VENDOR:MODEL"):
        provider_for(name)


def test_an_unknown_vendor_is_refused():
    with pytest.raises(AgentError, match='"opnai:gpt-5" cannot be used'):
        provider_for("opnai:gpt-5")


def test_a_vendors_missing_package_is_named():
    with pytest.raises(AgentError, match=r"install.*cohere"):
        provider_for("cohere:command-r")


@pytest.mark.parametrize(
    ("module", "library", "extra"),
    [
        ("pydantic_ai", "pydantic_ai", "agents"),
        ("claude", "claude_agent_sdk", "claude"),
        ("langchain", "langchain_core", "langchain"),
    ],
)
def test_a_missing_extra_says_what_to_install(monkeypatch, module, library, extra):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"casehub.agents.{module}", raising=False)
    with pytest.raises(CasehubError, match=rf"pip install .*\[{extra}\]"):
        importlib.import_module(f"casehub.agents.{module}")


def test_importing_agents_and_rules_loads_no_extra():
    code = "import sys, casehub.agents, casehub.rules; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    extras = {"pydantic_ai", "claude_agent_sdk", "langchain_core", "clips", "jpype"}
    assert extras.isdisjoint(loaded)
