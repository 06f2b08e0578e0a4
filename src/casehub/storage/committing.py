"""From a decision to a commit."""

from collections.abc import Mapping, Sequence

from casehub.case import codec, jobs
from casehub.case.draft import Draft
from casehub.case.state import Status
from casehub.case.waiting import is_stalled
from casehub.storage import directory, erasures, inbox, log
from casehub.storage.log import Stored
from casehub.storage.port import Birth, Commit, Outcome, Statement


def prepare_commit(
    stored: Stored,
    draft: Draft,
    observers: Mapping[str, Sequence[str]],
    birth: Birth | None,
    statements: list[Statement],
    outcomes: Sequence[Outcome],
) -> tuple[Commit, Stored]:
    """The commit, and the case as it will be once that is on disk. Adds to `statements`."""
    before, state, definition = draft.before, draft.state, draft.definition
    outline, data = codec.encode_entries(draft.entries)
    after = log.grown(stored, state, len(outline) + len(data))
    if snapshot := log.snapshotted(after):
        after, statement = snapshot
        statements.append(statement)
    if before.asking or state.asking:
        statements += inbox.task_statements(before, state, draft.entries)
    if entities := state.subjects[len(before.subjects) :]:
        statements += directory.subject_statements(state.tenant, state.case_id, entities)
    if before.definition not in ("", state.definition):
        name = definition.namespace, definition.name
        statements.append(directory.rename_statement(state.case_id, *name))

    if before.hold != state.hold:
        statements.append(erasures.hold_statement(state.case_id, held=state.hold is not None))
    if state.erased:
        statements += erasures.tombstone_statements(state.case_id, draft.now)

    status = state.status
    added, dropped = jobs.plan(draft, observers)
    commit = Commit(
        tenant=state.tenant,
        case_id=state.case_id,
        number=stored.number,
        epoch=stored.epoch,
        expected=before.seq,
        seq=state.seq,
        at=draft.now,
        outline=outline,
        data=data,
        status=status.value,
        stalled=is_stalled(definition, state),
        status_changed=status is Status.WAITING or status is not before.status,
        birth=birth,
        add_jobs=added,
        drop_jobs=dropped,
        statements=statements,
        outcomes=outcomes,
    )
    return commit, after
