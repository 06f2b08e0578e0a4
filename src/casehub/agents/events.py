"""What a turn streams. Every turn that succeeds ends with one `TurnComplete`."""

from dataclasses import dataclass
from typing import TypeAlias

from casehub.values import Json


@dataclass(frozen=True, slots=True)
class TextDelta:
    text: str


@dataclass(frozen=True, slots=True)
class ThinkingDelta:
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolCall:
    id: str
    name: str
    arguments: dict[str, Json]


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolResult:
    id: str
    text: str
    is_error: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """Input counts cached tokens too. A model that reports nothing gives zeros."""

    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class TurnComplete:
    """`text` is the final answer. `cost` is this turn's, in US dollars, where it is known."""

    text: str
    usage: Usage = Usage()
    cost: float | None = None
    interrupted: bool = False


AgentEvent: TypeAlias = TextDelta | ThinkingDelta | ToolCall | ToolResult | TurnComplete
