"""What became of a learned suggestion: whether a case only followed it, or checked it."""

from collections.abc import Iterable, Iterator

from casehub.case.model.state import Phase, State
from casehub.definition import Binding, Definition, HumanTask
from casehub.expr import Expression, Path, PathSet
from casehub.learning.precedent import Precedent
from casehub.storage.tables.precedents import Verdict
from casehub.values import same

_SOLUTION = "episodic", "suggestion", "solution"
_ADVICE = PathSet([_SOLUTION, ("episodic", "precedents")])
_GOALS = "episodic", "goals"


def verdict_on(definition: Definition, state: State, precedent: Precedent) -> Verdict:
    episodic = state.panels["episodic"]
    suggestion = episodic["suggestion"]
    independent = bool(state.revision) or _is_independent(definition, state)
    if suggestion is None:
        # Beside precedents, a missing suggestion is one that has been erased.
        return Verdict(echo=bool(episodic["precedents"]) and not independent)
    confidence, agrees = suggestion["confidence"], same(suggestion["solution"], precedent.solution)
    if precedent.confidence == 0:
        return Verdict(confidence, agreed=False if agrees else None)
    if precedent.solution is None or (agrees and not independent):
        return Verdict(confidence, echo=agrees)
    return Verdict(confidence, agreed=agrees)


def _is_independent(definition: Definition, state: State) -> bool:
    return _person_answered(definition, state) or not _sources(definition, state).overlaps(_ADVICE)


def _person_answered(definition: Definition, state: State) -> bool:
    system = state.panels["system"]
    return bool(system.get("actionGateApproved") or system.get("actionGateRejected")) or any(
        item.phase is Phase.COMPLETED
        for binding in definition.bindings.values()
        if isinstance(binding.action, HumanTask)
        for item in state.items.get(binding.name, {}).values()
    )


def _sources(definition: Definition, state: State) -> PathSet:
    """What the solution was made from: what it reads, what the writers of that read, and so on."""
    assert definition.cbr
    solution = definition.cbr.solution
    sources = PathSet(solution.reads if solution else [_GOALS])
    steps = list(_steps(definition, state))
    while reached := [step for step in steps if step[0].overlaps(sources)]:
        steps = [step for step in steps if step not in reached]
        sources.update(path for _, reads in reached for path in reads)
    return sources


def _steps(definition: Definition, state: State) -> Iterator[tuple[PathSet, list[Path]]]:
    """What has been written in this case, each with what it was made from."""
    yield PathSet([_GOALS]), _tested(goal.condition for goal in definition.goals)
    for layers in state.ledger.values():
        for owner, path in layers:
            if owner and (binding := definition.bindings.get(owner.binding)):
                yield PathSet([path]), _read_by(binding)


def _read_by(binding: Binding) -> list[Path]:
    return [*binding.input_reads, *_tested(binding.guard)]


def _tested(conditions: Iterable[Expression]) -> list[Path]:
    """Asking whether there is a suggestion, or how sure it is, tells nothing of its solution."""
    return [path for each in conditions for path in each.reads if path != _SOLUTION[:2]]
