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
    for key, value in output.items():
        if value is raw:
            return (key,)
    if output == raw and encode(output) == encode(raw):
        return ()
    if len(output) == 1:
        [(key, value)] = output.items()
        if type(value) is dict and (rest := locate(raw, value)) is not None:
            return key, *rest
    return None


def raw_result(completed: PlanItemCompleted) -> Json:
    """ABSENT for an event of format 1, and for a signal or a sub-case, whose own events have it."""
    return completed.raw if completed.raw_at is None else lookup(completed.output, completed.raw_at)
