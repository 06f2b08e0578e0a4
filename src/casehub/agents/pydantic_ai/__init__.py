"""Pydantic AI: any model that it can reach, and agents that survive a crash.

Needs the `agents` extra.
"""

# ruff: noqa: E402
from casehub.extras import require

require("pydantic_ai", "agents")

from casehub.agents.pydantic_ai.durability import CasehubDurability
from casehub.agents.pydantic_ai.provider import PydanticAIProvider
from casehub.agents.pydantic_ai.worker import durable_worker

__all__ = ["CasehubDurability", "PydanticAIProvider", "durable_worker"]
