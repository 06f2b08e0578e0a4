"""Finding cases, and showing one."""

from contextlib import suppress

from casehub.case.explain.captions import Caption, caption_of
from casehub.case.explain.stalls import is_stalled
from casehub.case.model import facts
from casehub.case.model.ids import ID_LENGTH
from casehub.case.model.instants import moment
from casehub.case.model.state import State, Status
from casehub.case.rules.draft import Draft
from casehub.commit.loader import Loader
from casehub.errors import Damaged, NotFound
from casehub.queries.prefixes import check_id, the_one
from casehub.queries.views import CaseView, Migration
from casehub.storage.tables.definitions import Definitions
from casehub.storage.tables.directory import Directory, Listing
from casehub.storage.tables.log import Stored
from casehub.values import copy


class CaseQueries:
    def __init__(
        self, loader: Loader, definitions: Definitions, directory: Directory, *, id_prefixes: bool
    ) -> None:
        self._id_prefixes = id_prefixes
        self._loader = loader
        self._definitions = definitions
        self._directory = directory

    async def whole_id(self, tenant: str, prefix: str) -> str:
        if len(check_id(prefix, "case", prefixes=self._id_prefixes)) == ID_LENGTH:
            return prefix
        return the_one(await self._directory.with_prefix(tenant, prefix), prefix, "case")

    async def views(self, tenant: str, case_ids: list[str]) -> list[CaseView]:
        views = []
        for case_id in case_ids:
            with suppress(NotFound):  # It has been pruned meanwhile.
                try:
                    views.append(await self.view(await self._loader.read(tenant, case_id)))
                except Damaged as damage:
                    row = await self._directory.listing(tenant, case_id)
                    views.append(_damaged_view(case_id, row, damage))
        return views

    async def view(self, stored: Stored) -> CaseView:
        state = stored.state
        if stored.erased:
            namespace, name = await self._directory.names(stored.number)
            version, stalled, caption = "", False, Caption(None, {})
        else:
            definition = await self._definitions.get(state.definition)
            namespace, name, version = definition.namespace, definition.name, definition.version
            stalled, caption = is_stalled(definition, state), caption_of(definition, state.panels)
        panels = copy(state.panels)
        return CaseView(
            id=state.case_id,
            definition=name,
            namespace=namespace,
            version=version,
            status=state.status,
            stalled=stalled,
            fault=_fault(state),
            working=panels.pop("working", {}),
            semantic=panels.pop("semantic", {}),
            episodic=panels.pop("episodic", {}),
            system=panels.pop("system", {}),
            panels=panels,
            parent_id=state.parent.case_id if state.parent else None,
            seq=state.seq,
            created_at=moment(state.created_at),
            updated_at=moment(state.updated_at),
            hold=state.hold,
            erased=stored.erased,
            label=caption.label,
            fields=caption.fields,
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


def _damaged_view(case_id: str, row: Listing, damage: Damaged) -> CaseView:
    """With its row's status, by which lists are filtered, and the damage as its fault."""
    return CaseView(
        id=case_id,
        definition=row.name,
        namespace=row.namespace,
        version="",
        status=Status(row.status),
        stalled=bool(row.stalled),
        fault=str(damage),
        working={},
        semantic={},
        episodic={},
        system={},
        panels={},
        parent_id=row.parent_id,
        seq=row.seq,
        created_at=moment(row.created_at),
        updated_at=moment(row.updated_at),
        hold="The reason cannot be read." if row.held else None,
        erased=False,
    )


def _fault(state: State) -> str | None:
    return "\n".join(dict.fromkeys(state.faults)) if state.faults else None
