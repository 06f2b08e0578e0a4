"""An explanation, arranged for a page: what needs a person first, and then what is live."""

from collections.abc import Sequence
from dataclasses import replace

from casehub import Explanation, Status
from casehub.case.explain.explanation import Standing, Wait
from casehub.server.pages.case.picture import Mark, Node

_NO_WORKER = "no worker"
_WITHOUT_WORKER = ("no worker", "absent worker")
_JOBS = ("observer", "memory", "engine", "parked undo")
_RANKS = {
    **dict.fromkeys(("stuck", _NO_WORKER), 4),
    **dict.fromkeys(("working", "waiting", "asking", "delegated", "delayed", "undoing"), 3),
    **dict.fromkeys(("exhausted", "rejected", "scheduled", "reached"), 2),
    **dict.fromkeys(("done", "undone"), 1),
}
_SHOWN_IN_ORDER = 12


def troubles(why: Explanation) -> list[Wait]:
    """The waits that no amount of waiting will end."""
    # A suspended case has no work to hand out, and so lists do not count it as lacking a worker.
    kinds = ("fault",) if why.status is Status.SUSPENDED else ("fault", *_WITHOUT_WORKER)
    return [
        wait
        for wait in why.waits
        if wait.kind in kinds or (wait.kind in _JOBS and wait.due is None)
    ]


def lacks_worker(why: Explanation) -> bool:
    return any(wait.kind in _WITHOUT_WORKER for wait in why.waits)


def can_be_retried(why: Explanation) -> bool:
    return any(wait.kind in ("fault", *_JOBS) for wait in troubles(why))


def by_kind(why: Explanation) -> dict[str, list[Standing]]:
    """A binding whose work nobody can take is not shown as working."""
    idle = {wait.binding for wait in why.waits if wait.kind in _WITHOUT_WORKER}
    bindings = [
        replace(each, state=_NO_WORKER) if each.name in idle and each.state == "working" else each
        for each in why.bindings
    ]
    return {"binding": bindings, "milestone": why.milestones, "goal": why.goals}


def marks(why: Explanation) -> dict[Node, Mark]:
    return {
        (kind, each.name): Mark(
            state=tone(each),
            note="" if each.state == "not reached" else each.state,
            detail=each.text,
            rank=_RANKS.get(each.state, 0),
        )
        for kind, some in by_kind(why).items()
        for each in some
    }


def tone(standing: Standing) -> str:
    is_failure = standing.kind == "failure" and standing.state == "reached"
    return "failed" if is_failure else standing.state


def live_first(standings: Sequence[Standing]) -> list[Standing]:
    """A short list keeps the order of its file. In a long one, what is done comes last."""
    if len(standings) <= _SHOWN_IN_ORDER:
        return list(standings)
    ranks = [_RANKS.get(each.state, 0) for each in standings]
    # What follows the live one in the file is most likely to be next.
    live = ranks.index(max(ranks))
    onward = [*standings[live:], *standings[:live]]
    return sorted(onward, key=lambda each: (each.state == "done", -_RANKS.get(each.state, 0)))


def paths_read(why: Explanation) -> list[str]:
    """Those that an unmet clause reads, and those at which a signal is expected."""
    standings = (each for some in by_kind(why).values() for each in some)
    clauses = (clause for each in standings for clause in each.clauses)
    signals = (wait.id for wait in why.waits if wait.kind == "signal" and wait.id)
    paths = (*signals, *(seen.path for clause in clauses for seen in clause.seen))
    read_only = (".semantic", ".episodic", ".system")
    return [path for path in dict.fromkeys(paths) if not path.startswith(read_only)]
