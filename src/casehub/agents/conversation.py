"""The port that a provider fills: what a session is opened with, and how its turns are run."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from casehub import InvalidInput
from casehub.agents.events import AgentEvent


class Conversation(ABC):
    """One exchange with a model, which remembers its earlier turns.

    Its session calls it from one task, one call at a time, and stops it by cancellation. So it
    needs no locks, time-outs or states of its own.
    """

    @abstractmethod
    def turn(self, prompt: str) -> AsyncGenerator[AgentEvent, None]:
        """Stream the answer to `prompt`, ending with `TurnComplete`."""

    async def recover(self) -> None:  # noqa: B027 - most conversations have nothing to do
        """Make sure that nothing of the turn that was just cancelled appears in the next."""


@dataclass(frozen=True, slots=True)
class McpServer:
    """Tools for the model: a program to start (`command`, `env`) or an HTTP `url` (`headers`)."""

    name: str
    _: KW_ONLY
    command: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    url: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        # The name becomes part of tool names and of a comma-separated list of permissions.
        if not (self.name.isascii() and self.name.replace("-", "_").isidentifier()):
            raise InvalidInput(
                f'An MCP server\'s name is a letter, then letters, digits, "_" and "-", '
                f"not {self.name!r}."
            )
        if isinstance(self.command, str):
            raise InvalidInput(
                f'The command of MCP server "{self.name}" is a list: the program, then arguments.'
            )
        if bool(self.command) == bool(self.url) or (self.env if self.url else self.headers):
            raise InvalidInput(
                f'MCP server "{self.name}" needs either a command (with env) or a url '
                "(with headers)."
            )


@dataclass(frozen=True, slots=True)
class AgentSessionInit:
    """What is fixed when a session opens. `timeout` is in seconds, for opening and for each turn.

    `model` replaces the provider's own.
    """

    system_prompt: str
    _: KW_ONLY
    model: str | None = None
    timeout: float = 300
    mcp_servers: Sequence[McpServer] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.system_prompt, str):
            raise InvalidInput(f"A system prompt is text, not {self.system_prompt!r:.80}.")
        if not (isinstance(self.timeout, int | float) and self.timeout > 0):
            raise InvalidInput(f"A session's timeout is seconds above 0, not {self.timeout!r}.")
        servers = tuple(self.mcp_servers)
        if not all(isinstance(server, McpServer) for server in servers):
            raise InvalidInput("Each of mcp_servers must be a casehub.agents.McpServer.")
        names = [server.name for server in servers]
        if len(set(names)) < len(names):
            raise InvalidInput(f"Each MCP server needs a name of its own, but they are {names}.")
        object.__setattr__(self, "mcp_servers", servers)
