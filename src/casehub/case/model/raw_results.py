"""What a worker or a person answered, before the binding's projection. Replay needs it.

Most projections only wrap the answer, as `{risk: .}` does. The log then says where in the output
the answer lies, and holds it a second time only where the output cannot give it back.
"""

from casehub.case.model.facts import PlanItemCompleted
from casehub.case.model.panels import lookup
from casehub.expr import Path
from casehub.values import Json, encode


def locate(raw: Json, output: dict[str, Json]) -> Path | None:
    """Where `output` has exactly `raw`, if that is quick to see."""
    path: Path = ()
    value: Json = output
    while not (value is raw or (value == raw and encode(value) == encode(raw))):
        if type(value) is not dict:
            return None
        key = next((key for key in value if len(value) == 1 or value[key] is raw), None)
        if key is None:
            return None
        path, value = (*path, key), value[key]
    return path


def raw_result(completed: PlanItemCompleted) -> Json:
    """ABSENT for an event of format 1, and for a signal or a sub-case, whose own events have it."""
    return completed.raw if completed.raw_at is None else lookup(completed.output, completed.raw_at)
