"""From stored cases to what callers are shown."""

from typing import TYPE_CHECKING

from casehub.case.explain.stalls import is_stalled
from casehub.case.model import facts
from casehub.case.model.ids import task_id
from casehub.case.model.instants import moment
from casehub.case.model.reader import Reader
from casehub.case.model.state import Item, State
from casehub.case.rules.draft import Draft
from casehub.definition import BUILT_IN_PANELS
from casehub.errors import CasehubError
from casehub.queries.views import CaseView, Migration, Task
from casehub.storage.tables.log import Stored
from casehub.values import copy

if TYPE_CHECKING:
    from casehub.hub.engine import Engine


async def view_of(engine: "Engine", stored: Stored) -> CaseView:
    state = stored.state
    if stored.erased:
        namespace, name = await engine.directory.names(stored.number)
        version, stalled = "", False
    else:
        definition = await engine.executor.definitions.get(state.definition)
        namespace, name, version = definition.namespace, definition.name, definition.version
        stalled = is_stalled(definition, state)
    panels = copy(state.panels)
    built_in = {panel: panels.pop(panel, {}) for panel in BUILT_IN_PANELS}
    return CaseView(
        id=state.case_id,
        definition=name,
        namespace=namespace,
        version=version,
        status=state.status,
        stalled=stalled,
        fault=_fault(state),
        **built_in,
        panels=panels,
        parent_id=state.parent.case_id if state.parent else None,
        seq=state.seq,
        created_at=moment(state.created_at),
        updated_at=moment(state.updated_at),
        hold=state.hold,
        erased=stored.erased,
    )


async def task_of(engine: "Engine", state: State, item: Item, read: Reader) -> Task:
    offer = item.offer
    assert offer
    definition = await engine.executor.definitions.get(offer.definition)
    try:
        shown = read.shown(definition.bindings[item.binding], item, state.seen[item.id])
    except CasehubError:
        shown = None  # It read something recalled, which has since been erased.
    escalated = offer.escalate_to if item.overdue and (offer.groups or offer.users) else ()
    return Task(
        id=task_id(state.case_id, item.id),
        case_id=state.case_id,
        binding=item.binding,
        title=offer.title,
        input=copy(shown),
        outcomes=list(offer.outcomes),
        form=copy(offer.form),
        candidate_groups=list(dict.fromkeys((*offer.groups, *escalated))),
        candidate_users=list(offer.users),
        due=None if offer.due is None else moment(offer.due),
        overdue=item.overdue,
        scope=offer.scope,
        types=list(offer.types),
    )


def migration_of(draft: Draft, *, dry_run: bool) -> Migration:
    def bindings(kind: type[facts.Fact]) -> list[str]:
        names = (entry.binding for entry in draft.entries if isinstance(entry.fact, kind))
        return list(dict.fromkeys(filter(None, names)))

    state = draft.state
    return Migration(
        case_id=state.case_id,
        dry_run=dry_run,
        changed=bool(draft.entries),
        fires=bindings(facts.PlanItemOpened),
        retracted=bindings(facts.BindingRetracted),
        withdrawn=bindings(facts.PlanItemWithdrawn),
        ends=state.ended,
        status=state.status,
        fault=_fault(state),
    )


def _fault(state: State) -> str | None:
    return "\n".join(dict.fromkeys(state.faults)) or None
