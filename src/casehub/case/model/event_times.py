"""The log holds times as microseconds. This spells them out, for people and for other tools."""

from collections.abc import Callable, Mapping

from casehub.case.model.instants import Instant
from casehub.values import Json

_TIMES = frozenset({"due", "next_due", "last_tick", "created_at"})


def with_times(data: Mapping[str, Json], spell: Callable[[Instant], str]) -> dict[str, Json]:
    """An event's data. Only the engine's own times are touched, and never a user's values."""
    spelt = {
        key: spell(value) if key in _TIMES and value is not None else value
        for key, value in data.items()
    }
    if offer := data.get("offer"):
        spelt["offer"] = with_times(offer, spell)
    if completions := data.get("completions"):
        spelt["completions"] = [[*who, spell(at)] for *who, at in completions]
    return spelt
