"""What goes wrong with an agent."""

from casehub import CasehubError, GiveUp, RetryAfter


class AgentError(CasehubError):
    """The model cannot be reached or has failed, or its session is closed."""


class AgentTimeout(AgentError):
    """Opening or a turn took longer than `AgentSessionInit.timeout`. The session is closed."""


class AgentBusy(AgentError):
    """Every slot is taken, or a turn is active. Nothing changed, so a later call may succeed."""


class Throttled(AgentError, RetryAfter):
    """The model's service asks for a pause. A worker that lets this out is called again later."""


class Refused(AgentError, GiveUp):
    """The service would refuse the same request again. A worker that lets this out gives up."""
