"""How a closed case turned out."""

from msgspec.structs import replace

from casehub.case.model.state import State, Status
from casehub.definition import Definition
from casehub.learning.precedent import precedent_of
from casehub.queries.views import Outcome
from casehub.values import copy


def outcome_of(definition: Definition, state: State) -> Outcome | None:
    if state.erased or state.ended not in (Status.COMPLETED, Status.FAILED):
        return None
    cbr, revision = definition.cbr, state.revision
    own = precedent_of(cbr, replace(state, revision=None)).solution if cbr else None
    if revision is None:
        return Outcome(solution=copy(own))
    return Outcome(
        solution=copy(own),
        success=revision.success,
        right_solution=copy(revision.solution),
        note=revision.note,
        revised_by=revision.actor,
    )
