"""Pydantic AI: any model that it can reach, and agents that survive a crash.

Needs the `agents` extra.
"""

# ruff: noqa: E402
from casehub.extras import require

require("pydantic_ai", "agents")

import os

from casehub.agents.pydantic_ai.durability import CasehubDurability
from casehub.agents.pydantic_ai.provider import PydanticAIProvider
from casehub.agents.pydantic_ai.worker import durable_worker

__all__ = ["CasehubDurability", "PydanticAIProvider", "durable_worker"]

# Else an agent's first run may ask the library's makers for news, and tell them of this machine.
os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")
