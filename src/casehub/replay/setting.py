"""What the replays of a case and of its sub-cases share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from casehub.case.rules.routing import Routes
from casehub.definition import Definition
from casehub.limits import Limits
from casehub.replay.agenda import Agenda
from casehub.replay.live_workers import LiveWorkers
from casehub.replay.past.recording import Exchange, Recording


@dataclass(slots=True)
class Setting:
    agenda: Agenda
    recordings: Mapping[str, Recording]
    """Of the real case and its descendants, by id."""
    definition_of: Callable[[str], Definition]
    workers: LiveWorkers
    roster: Routes
    """The workers that the hub knows today."""
    limits: Limits
    used: set[Exchange] = field(default_factory=set)
    """Shared, since several sub-cases of the replay may draw on one real one."""
