"""A precedent in the shape in which memory keeps it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from msgspec import DecodeError

from casehub.errors import InvalidInput
from casehub.limits import DEFAULT_LIMITS
from casehub.memory import Memory, MemoryInput
from casehub.values import admit, decode, encode


@dataclass(frozen=True, slots=True)
class CbrCaseEntry:
    """A problem, how it was solved, and how that turned out."""

    problem: str
    solution: str
    outcome: str | None = None
    confidence: float | None = None
    features: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.problem, str) or not self.problem.strip():
            raise InvalidInput(f"A precedent's problem must be text, not {self.problem!r:.80}.")
        if not isinstance(self.solution, str):
            raise InvalidInput(f"A precedent's solution must be text, not {self.solution!r:.80}.")
        confidence = self.confidence
        if confidence is not None and not (
            isinstance(confidence, int | float) and 0 <= confidence <= 1
        ):
            raise InvalidInput(f"A precedent's confidence is from 0 to 1, not {confidence!r:.80}.")
        if not isinstance(self.features, Mapping):
            raise InvalidInput(f"A precedent's features are a mapping, not {self.features!r:.80}.")
        features, _ = admit(dict(self.features), "A precedent's features", DEFAULT_LIMITS)
        object.__setattr__(self, "features", features)

    def to_memory_input(
        self, *, entity_id: str, domain: str, tenant_id: str, case_id: str | None = None
    ) -> MemoryInput:
        """The problem is the text. A later entry for the same case replaces this one."""
        attributes = {"solution": self.solution}
        if self.outcome is not None:
            attributes["outcome"] = self.outcome
        if self.confidence is not None:
            attributes["confidence"] = f"{self.confidence:.4f}"
        if self.features:
            attributes["features"] = encode(self.features).decode()
        return MemoryInput(
            entity_id=entity_id,
            domain=domain,
            tenant_id=tenant_id,
            text=self.problem,
            case_id=case_id,
            attributes=attributes,
            key=case_id,
        )

    @classmethod
    def from_memory(cls, memory: Memory | MemoryInput) -> Self:
        attributes = memory.attributes
        if "solution" not in attributes:
            raise InvalidInput('This memory is no precedent: it has no attribute "solution".')
        try:
            features = decode(attributes.get("features", "{}"))
        except DecodeError as error:
            raise InvalidInput(f'The attribute "features" is not JSON: {error}.') from None
        confidence = attributes.get("confidence")
        return cls(
            memory.text,
            attributes["solution"],
            attributes.get("outcome"),
            None if confidence is None else float(confidence),
            features,
        )
