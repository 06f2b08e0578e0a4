"""Format 1 logs a result only as it was projected. Often that still tells what is needed."""

from collections.abc import Iterator

from casehub.case.model.facts import PlanItemCompleted
from casehub.case.model.panels import ABSENT, Panels, lookup
from casehub.case.model.raw_results import locate
from casehub.case.model.reader import Reader, Variables
from casehub.case.rules.results import Projected
from casehub.definition import Binding, HumanTask
from casehub.errors import CasehubError
from casehub.replay.past.recording import Unreplayable
from casehub.values import Json, identical


def recover(fact: PlanItemCompleted, then: Binding, now: Binding, seen: Panels) -> Json:
    """The raw result, or something that `now` projects just as it would that result."""
    variables = Reader().variables(then, fact.key, seen)
    if (raw := _unwrapped(fact.output, then, variables)) is not ABSENT:
        return raw
    if then.output.source == now.output.source:
        if not isinstance(then.action, HumanTask):
            return Projected(fact.output)
        for answer in _plain_answers(then.action, fact):
            if identical(_project(then, answer, variables), fact.output):
                return answer
    raise Unreplayable(
        f'It needs the result of "{then.name}" as it was before its projection, which the release '
        "that ran it did not store."
    )


def _unwrapped(output: dict[str, Json], binding: Binding, variables: Variables) -> Json:
    """The result, if the projection only wraps whatever it is given, as `{risk: .}` does."""
    probe = {"a probe": [1]}
    projected = _project(binding, probe, variables)
    path = locate(probe, projected) if type(projected) is dict else None
    if path is None:
        return ABSENT
    for other in (None, False) if path else ():
        if lookup(_project(binding, other, variables), path) is not other:
            return ABSENT
    raw = lookup(output, path)
    fits = raw is not ABSENT and identical(_project(binding, raw, variables), output)
    return raw if fits else ABSENT


def _plain_answers(task: HumanTask, fact: PlanItemCompleted) -> Iterator[Json]:
    for outcome in task.outcomes or (None,):
        yield {"outcome": outcome, "completedBy": fact.actor}


def _project(binding: Binding, result: Json, variables: Variables) -> Json:
    try:
        return binding.output.value(result, variables)
    except CasehubError:
        return None
