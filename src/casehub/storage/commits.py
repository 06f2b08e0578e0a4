"""From a decision to a commit."""

from collections.abc import Mapping, Sequence

from casehub.case.explain.stalls import is_stalled
from casehub.case.model import codec
from casehub.case.model.jobs import Kind
from casehub.case.model.state import Status
from casehub.case.rules import jobs
from casehub.case.rules.draft import Draft
from casehub.storage.checksums import checksum
from casehub.storage.database import CaseHeader, Commit, Outcome
from casehub.storage.search import index
from casehub.storage.tables import backlog, directory, erasures, inbox, log, messages
from casehub.storage.tables.log import Stored
from casehub.storage.tables.log_rows import Recall
from casehub.storage.tables.precedents import NewPrecedent, RevisedPrecedent, precedent_statements


def prepare_commit(
    stored: Stored,
    draft: Draft,
    observers: Mapping[str, Sequence[str]],
    *,
    header: CaseHeader | None,
    recalls: Sequence[Recall],
    keys: Sequence[tuple[str, str]],
    precedent: NewPrecedent | RevisedPrecedent | None,
    outcomes: Sequence[Outcome],
) -> tuple[Commit, Stored]:
    """The commit, and the case as it will be once that is on disk.

    `keys` are the digests of callers' keys, each with that of what it was used with.
    """
    before, state, definition = draft.before, draft.state, draft.definition
    statements = log.recall_statements(state.tenant, state.case_id, recalls) if recalls else []
    for key, used_with in keys:
        statements.append(log.key_statement(state.case_id, key, used_with))
    if precedent:
        statements += precedent_statements(state.tenant, state.case_id, precedent)
    outline, data = codec.encode_entries(draft.entries)
    after = log.grown(stored, state, len(outline) + len(data))
    if snapshot := log.snapshotted(after):
        after, statement = snapshot
        statements.append(statement)
    if before.asking or state.asking:
        statements += inbox.task_statements(before, state, draft.entries)
    if state.waits_changed:
        statements += messages.receiver_statements(before, state, draft.entries, draft.now)
    if entities := state.subjects[len(before.subjects) :]:
        statements += directory.subject_statements(state.tenant, state.case_id, entities)
    migrated = before.definition not in ("", state.definition)
    if definition.label or definition.fields or migrated:
        statements += index.caption_statements(definition, before, state)
    if before.faults != state.faults:
        statements.append(index.fault_statement(state))
    if before.tallies is not state.tallies:
        statements += index.child_statements(state, draft.entries, before.live)
    if migrated:
        name = definition.namespace, definition.name
        statements.append(directory.rename_statement(state.case_id, *name))

    if before.hold != state.hold:
        statements.append(erasures.hold_statement(state.case_id, held=state.hold is not None))
    if state.erased:
        statements += erasures.tombstone_statements(state.case_id, draft.now)

    status = state.status
    added, dropped = jobs.plan(draft, observers)
    if state.aside:
        statements += (backlog.parking(job) for job in added if job.kind == Kind.PARKED_UNDO)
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
        checksum=checksum(state.tenant, state.case_id, state.seq, draft.now, outline, data),
        status=status.value,
        stalled=is_stalled(definition, state),
        status_changed=status is Status.WAITING or status is not before.status,
        header=header,
        add_jobs=added,
        drop_jobs=dropped,
        statements=statements,
        outcomes=outcomes,
        recall_count=len(recalls) if recalls else None,
    )
    return commit, after
