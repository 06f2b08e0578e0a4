"""Where two runs of a case first differ, and which clause of the definition made them."""

from collections.abc import Iterator, Sequence
from itertools import product, zip_longest

from casehub.case.model import facts
from casehub.case.model.facts import Entry
from casehub.case.model.fold import apply
from casehub.case.model.instants import iso, moment
from casehub.case.model.reader import Reader
from casehub.case.model.state import State, Status
from casehub.definition import Definition
from casehub.errors import CasehubError
from casehub.expr import Clause, Expression, Path
from casehub.replay.family import Member
from casehub.replay.past.readers import ASIDES
from casehub.replay.results import Happening, Parting
from casehub.replay.summaries import Course, name_of
from casehub.values import Json, same, show, show_path

_BOOKKEEPING = frozenset(
    {
        *ASIDES,
        facts.BindingRested,
        facts.EmptyListNoted,
        facts.EvidenceRead,
        facts.GuardDropped,
        facts.GuardHeld,
        facts.MilestoneEntered,
        facts.PlanItemRebased,
        facts.ResultRefused,
        facts.RunClaimed,
        facts.Scheduled,
        facts.ScheduleStopped,
        facts.SubjectsNoted,
        facts.Ticked,
        facts.WorkerUnwound,
    }
)


def happenings(courses: Iterator[Course]) -> list[Happening]:
    told = [(entry, path) for path, entries in courses for entry in _telling(entries)]
    told.sort(key=lambda each: each[0].at)
    return [Happening(at=moment(entry.at), text=_words(entry, path)) for entry, path in told]


def first_parting(top: Member) -> Parting | None:
    """In the case or a sub-case. What happens in a sub-case comes before its effect above."""
    if top.refusal:
        refused = f"its start is refused. {top.refusal}"
        return Parting(at=moment(top.recording.started.at), before="CaseStarted", after=refused)
    members = sorted(top.members(), key=lambda member: -member.depth)
    partings = [_parting(member) for member in members if member.recording.entries]
    return min(filter(None, partings), key=lambda each: each.at, default=None)


class _Side:
    """One of the two runs, as it was just before its `next` event."""

    def __init__(self, member: Member, last: State, log: Sequence[Entry]) -> None:
        self._definition_of = member.setting.definition_of
        self.state = State(last.case_id, last.tenant, last.recalled)
        self.log = log
        self.next: Entry | None = None

    @property
    def definition(self) -> Definition:
        return self._definition_of(self.state.definition)

    def go_to(self, entry: Entry | None) -> bool:
        """None is the end. False if the case has not started by then."""
        for each in self.log[self.state.seq : entry.seq - 1 if entry else None]:
            apply(self.state, each)
        self.next = entry
        return self.state.seq > 0


def _parting(member: Member) -> Parting | None:
    real = _Side(member, member.recording.state, member.recording.entries)
    replayed = _Side(member, member.draft.state, member.draft.entries)
    for before, after in zip_longest(_telling(real.log), _telling(replayed.log)):
        alike = before and after and _words(before) == _words(after)
        has_data = alike and type(before.fact) in (facts.PlanItemOpened, facts.PlanItemCompleted)
        if alike and before.at == after.at and not has_data:
            continue
        if not (real.go_to(before) and replayed.go_to(after)):
            return None
        at = moment(min(entry.at for entry in (before, after) if entry))
        was, is_now = (_words(entry, member.path) if entry else None for entry in (before, after))
        if not alike:
            clause = _clause(real, replayed)
            text, values = (
                (_wording(clause, real, replayed), _values(clause)) if clause else (None, {})
            )
            return Parting(at=at, before=was, after=is_now, clause=text, values=values)
        if has_data and (difference := _difference(real, replayed)):
            return Parting(at=at, before=difference[0], after=f"{is_now} with {difference[1]}")
        if before.at != after.at:
            return Parting(at=at, before=_timed(was, before), after=_timed(is_now, after))
    return None


def _telling(entries: Sequence[Entry]) -> Iterator[Entry]:
    return (entry for entry in entries if type(entry.fact) not in _BOOKKEEPING)


def _words(entry: Entry, path: str = "") -> str:
    fact = entry.fact
    about = name_of(entry) or getattr(fact, "goal", "") or getattr(fact, "milestone", "")
    match fact:
        case facts.Signalled():
            about = _dotted(fact.path)
        case facts.CaseEnded():
            about = fact.status
        case facts.PlanItemOpened() if fact.offer:
            about += " (gate)" if fact.offer.gate else " (task)"
    return f"{type(fact).__name__} {path}{about}".rstrip()


def _timed(words: str | None, entry: Entry) -> str:
    return f"{words} at {iso(entry.at)}"


def _difference(real: _Side, replayed: _Side) -> tuple[str, str] | None:
    """Between the inputs of two firings, or the outputs of two results, that look alike."""
    try:
        then, now = _data(real), _data(replayed)
    except CasehubError:
        return None
    if same(then, now):
        return None
    path: list[str] = []
    while type(then) is dict and type(now) is dict:
        key = next(
            k for k in {**now, **then} if (k in then) != (k in now) or not same(then[k], now[k])
        )
        path, then, now = [*path, key], then.get(key), now.get(key)
    return show(then, 40), f"{show_path(path)} = {show(now, 40)}"


def _data(side: _Side) -> Json:
    entry = side.next
    assert entry
    if isinstance(entry.fact, facts.PlanItemCompleted):
        return entry.fact.output
    binding = side.definition.bindings[entry.binding or ""]
    return Reader().input(binding, getattr(entry.fact, "key", ""), side.state.panels)


def _clause(real: _Side, replayed: _Side) -> Clause | None:
    """One run does what the other does not, because the condition for it is false in the other."""
    if replayed.next and (failing := _failing(replayed.next, real)):
        then, now = (_clauses(replayed.next, side) for side in (real, replayed))
        reworded = (clause for text, clause in now.items() if text not in then)
        return now.get(failing.text) or next(reworded, failing)
    return _failing(real.next, replayed) if real.next else None


def _failing(entry: Entry, side: _Side) -> Clause | None:
    for condition in _conditions(entry, side.definition):
        for clause in condition.failing(side.state.panels):
            return clause
    return None


def _clauses(entry: Entry, side: _Side) -> dict[str, Clause]:
    conditions = _conditions(entry, side.definition)
    return {each.text: each for whole in conditions for each in whole.clauses(side.state.panels)}


def _wording(clause: Clause, real: _Side, replayed: _Side) -> str:
    """A plan's author wrote the whole condition in Python, and has never seen its jq."""
    for entry, side in product(filter(None, [replayed.next, real.next]), [replayed, real]):
        wording, conditions = _worded(entry, side.definition)
        clauses = (each for whole in conditions for each in whole.clauses(side.state.panels))
        if wording and any(each.text == clause.text for each in clauses):
            return " ".join(wording.split())
    return clause.text


def _worded(entry: Entry, definition: Definition) -> tuple[str, Sequence[Expression]]:
    if binding := definition.bindings.get(entry.binding or ""):
        return binding.wording, binding.guard
    goals = (each for each in definition.goals if each.name == getattr(entry.fact, "goal", None))
    return next(((each.wording, [each.condition]) for each in goals), ("", []))


def _values(clause: Clause) -> dict[str, Json]:
    """In the order in which the clause names them."""
    paths = sorted(clause.seen, key=lambda path: clause.text.find(path[-1]) if path else 0)
    return {_dotted(path): clause.seen[path] for path in paths}


def _conditions(entry: Entry, definition: Definition) -> list[Expression]:
    """Those under which a definition leads to such an event."""
    fact, binding = entry.fact, definition.bindings.get(entry.binding or "")
    match fact:
        case facts.PlanItemOpened() if binding:
            asks = binding.gate.when if binding.gate and fact.offer and not fact.key else None
            return [*binding.guard, *filter(None, [asks])]
        case facts.GoalReached():
            return [goal.condition for goal in definition.goals if goal.name == fact.goal]
        case facts.MilestoneReached():
            return [each.condition for each in definition.milestones if each.name == fact.milestone]
        case facts.CaseEnded() if fact.status == Status.COMPLETED:
            return [*filter(None, [definition.completion.done_when])]
    return []


def _dotted(path: Path) -> str:
    return show_path(path[1:] if path[:1] == ("working",) else path)
