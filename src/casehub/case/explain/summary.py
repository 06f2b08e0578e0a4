"""Explains a case from its definition and its state. It never raises, whatever the data."""

from collections.abc import Iterable

from casehub.case.explain.explanation import Choice, Explanation, Standing, Wait, counted, listed
from casehub.case.explain.stalls import is_stalled
from casehub.case.explain.standings import Standings
from casehub.case.explain.waits import Surroundings, waits_of
from casehub.case.model.state import State, Status
from casehub.case.rules.reversal import once, undo
from casehub.definition import Completion, Definition, GoalSet
from casehub.values import copy

_AWAITED = {
    "task": "an answer to {}",
    "work": "the result of {}",
    "retry": "another attempt at {}",
    "rate": "a turn at the rate of {}",
    "no worker": "a worker for {}",
    "absent worker": "an absent worker to come back for {}",
    "child": "the sub-case of {}",
    "message": "a message to {}",
    "sleep": "the end of a pause in {}",
}
_MOST_NAMED = 4


def explain(definition: Definition, state: State, around: Surroundings) -> Explanation:
    standings = Standings(definition, state, around.now)
    bindings = [standings.of_binding(each) for each in definition.bindings.values()]
    goals = [standings.of_goal(each) for each in definition.goals]
    goals += standings.of_done_when()
    waits = waits_of(definition, state, around)
    stalled = is_stalled(definition, state)
    verdict = _stall([*bindings, *goals]) if stalled else _verdict(state, goals, waits)
    if state.is_undoing:
        verdict += _undoing(state)
    return Explanation(
        case_id=state.case_id,
        definition=definition.name,
        status=state.status,
        stalled=stalled,
        summary=f"Case {state.case_id} ({definition.name}) {verdict}",
        completion="" if state.ended else _completion(definition.completion),
        bindings=bindings,
        milestones=[standings.of_milestone(each) for each in definition.milestones],
        goals=goals,
        choices=[
            Choice(binding=item.binding, worker=item.route.worker, scores=copy(item.route.scores))
            for items in state.items.values()
            for item in items.values()
            if item.route and item.route.scores
        ],
        waits=waits,
    )


def explain_erased(name: str, state: State) -> Explanation:
    return Explanation(
        case_id=state.case_id,
        definition=name,
        status=state.status,
        stalled=False,
        summary=f"Case {state.case_id} ({name}) has been erased. Only its status, "
        f"{state.status}, and the outline of its log are left.",
    )


def _verdict(state: State, goals: list[Standing], waits: list[Wait]) -> str:
    match state.status:
        case Status.COMPLETED:
            return f"has completed{_having_reached(goals, 'success')}."
        case Status.FAILED:
            return f"has failed{_having_reached(goals, 'failure')}."
        case Status.CANCELLED:
            return "was cancelled."
        case Status.SUSPENDED:
            return "is suspended, and starts nothing until it is resumed."
        case Status.FAULTED:
            # A retry accepts old evidence, so no earlier fault may hide that there is some.
            told = dict.fromkeys([state.faults[0], *once.faults(state)[:1]])
            return f"has faulted, and goes on only after a retry. {' Also: '.join(told)}"
    undoing = _being_undone(state)
    awaited = _awaited([wait for wait in waits if wait.binding not in undoing])
    if undoing:
        awaited.append(f"the undo of {_names(undoing)}")
    return f"is waiting for {listed(awaited) or 'the engine'}."


def _being_undone(state: State) -> list[str]:
    return list(dict.fromkeys(deed.binding for deed in undo.outstanding(state)))


def _undoing(state: State) -> str:
    text = ""
    if state.ended and (names := _names(_being_undone(state))):
        text = f" It has yet to undo {names}"
        text += ", and is then erased." if state.awaits_erasure else "."
    if parked := undo.parked(state):
        text += f' The undo of "{parked.binding}" is parked until the case is retried.'
    return text


def _having_reached(goals: list[Standing], kind: str) -> str:
    reached = _names(goal.name for goal in goals if goal.state == "reached" and goal.kind == kind)
    return f": it reached {reached}" if reached else ""


def _awaited(waits: list[Wait]) -> list[str]:
    phrases = [
        phrase.format(names)
        for kind, phrase in _AWAITED.items()
        if (names := _names(wait.binding or "" for wait in waits if wait.kind == kind))
    ]
    if signals := [wait.id or "" for wait in waits if wait.kind == "signal"]:
        phrases.append(f"a signal at {listed(signals, 'or')}")
    timers = sum(wait.kind == "timer" for wait in waits)
    return phrases or ([counted(timers, "timer")] if timers else [])


def _stall(standings: list[Standing]) -> str:
    unsupplied = {
        seen.path: None
        for standing in standings
        if standing.state in ("blocked", "not reached")
        for clause in standing.clauses
        for seen in clause.seen
        if seen.value is None and seen.hint and not seen.suppliers
    }
    text = "is stalled: nothing can fire, and it expects no task, timer, sub-case or signal."
    if unsupplied:
        text += f" No binding supplies {listed(list(unsupplied)[:_MOST_NAMED], 'or')}."
    return f"{text} A signal that meets a clause below, or a mended definition, would move it."


def _completion(completion: Completion) -> str:
    completes = [_wanted(completion.success), "doneWhen" if completion.done_when else ""]
    text = "Nothing completes this case"
    if ways := list(filter(None, completes)):
        text = f"It completes on {', or on '.join(ways)}"
    if completion.settled:
        text = f"{f'{text},' if ways else 'It completes'} once all its work is done or skipped"
    fails = _wanted(completion.failure)
    return f"{text}, and it fails on {fails}." if fails else f"{text}."


def _wanted(goals: GoalSet | None) -> str:
    return listed(goals.goals, "and" if goals.mode == "allOf" else "or") if goals else ""


def _names(names: Iterable[str]) -> str:
    quoted = [f'"{name}"' for name in dict.fromkeys(names)]
    if len(quoted) > _MOST_NAMED:
        quoted[_MOST_NAMED - 1 :] = [f"{len(quoted) - _MOST_NAMED + 1} others"]
    return listed(quoted)
