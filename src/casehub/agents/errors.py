"""What goes wrong with an agent."""

from casehub import CasehubError


class AgentError(CasehubError):
    """The model cannot be reached or has failed, or its session is closed."""


class AgentTimeout(AgentError):
    """Opening or a turn took longer than `AgentSessionInit.timeout`. The session is closed."""


class AgentBusy(AgentError):
    """Every slot is taken, or a turn is active. Nothing changed, so a later call may succeed."""
