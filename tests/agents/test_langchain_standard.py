"""LangChain's own unit tests for a chat model."""

import pytest
from langchain_tests.unit_tests import ChatModelUnitTests

from casehub.agents import AgentSessionInit
from casehub.agents.langchain import AgentSessionChatModel
from casehub.testing import ScriptedProvider


class TestAgentSessionChatModel(ChatModelUnitTests):
    @pytest.fixture(autouse=True)
    async def _session(self):
        async with ScriptedProvider([]).open_session(AgentSessionInit("")) as self.session:
            yield

    @pytest.fixture
    def benchmark(self, benchmark):
        """The suite times one of its tests. Here it runs once."""
        benchmark.disabled = True
        return benchmark

    @property
    def chat_model_class(self):
        return AgentSessionChatModel

    @property
    def chat_model_params(self):
        return {"session": self.session}
