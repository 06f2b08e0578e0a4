"""Language models as workers, and the sessions that they run in.

The providers live in modules of their own, since each needs an extra: `casehub.agents.pydantic_ai`,
`casehub.agents.claude` and `casehub.agents.langchain`.
"""

from casehub.agents.conversation import AgentSessionInit, Conversation, McpServer
from casehub.agents.errors import AgentBusy, AgentError, AgentTimeout
from casehub.agents.events import (
    AgentEvent,
    TextDelta,
    ThinkingDelta,
    ToolCall,
    ToolResult,
    TurnComplete,
    Usage,
)
from casehub.agents.model_names import provider_for
from casehub.agents.provider import AgentProvider
from casehub.agents.session import AgentSession
from casehub.agents.worker import agent_worker

__all__ = [
    "AgentBusy",
    "AgentError",
    "AgentEvent",
    "AgentProvider",
    "AgentSession",
    "AgentSessionInit",
    "AgentTimeout",
    "Conversation",
    "McpServer",
    "TextDelta",
    "ThinkingDelta",
    "ToolCall",
    "ToolResult",
    "TurnComplete",
    "Usage",
    "agent_worker",
    "provider_for",
]
