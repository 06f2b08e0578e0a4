"""The stated limits. Each is refused at once, by its name."""

from dataclasses import dataclass, fields

from casehub.errors import InvalidInput

MB = 1024 * 1024


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """Sizes are bytes of compact JSON or of UTF-8 text."""

    definition_bytes: int = 1 * MB
    value_bytes: int = 8 * MB
    context_bytes: int = 64 * MB
    nesting: int = 100
    memory_text_bytes: int = 1 * MB
    message_days: int = 7
    """For how long a message waits for a receiver, and its key is remembered."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if type(value) is not int or value < 1:
                raise InvalidInput(f"The limit {field.name} must be 1 or more, not {value!r}.")


DEFAULT_LIMITS = Limits()
