"""Starting a case, once for each key."""

import secrets

from msgspec.structs import replace

from casehub.case.model import commands
from casehub.case.model.ids import ID_LENGTH
from casehub.commit import telemetry
from casehub.commit.committer import Committer
from casehub.commit.recall import Recaller
from casehub.commit.requests import NewCase, StartAgain
from casehub.commit.roster import Roster
from casehub.definition import Definition
from casehub.errors import Conflict
from casehub.storage.database import CaseHeader
from casehub.storage.tables.directory import Directory, start_key
from casehub.storage.tables.log_rows import Recall
from casehub.values import fingerprint


class Starter:
    def __init__(
        self, committer: Committer, directory: Directory, recaller: Recaller, roster: Roster
    ) -> None:
        self._committer = committer
        self._roster = roster
        self._directory = directory
        self._recaller = recaller

    async def start(
        self, tenant: str, definition: Definition, start: commands.Start, key: str | None
    ) -> str:
        """Return the case's id."""
        keyed, given = None, [start.input, start.overlay]
        if key is not None:
            hashed = start_key(tenant, definition.namespace, definition.name, key)
            keyed = hashed, fingerprint(given)
        while True:
            if keyed and (existing := await self._directory.started_with(keyed[0])):
                case_id, used_with = existing
                # An erased case has no digest left, and its key brings nothing back.
                if used_with and used_with != fingerprint(given, used_with):
                    raise Conflict(
                        f'The key "{key:.80}" has already started case {case_id}, with other input.'
                    )
                return case_id
            case_id = secrets.token_hex(ID_LENGTH // 2)
            new_case, command = await self.prepare(tenant, case_id, definition, start, keyed)
            try:
                await self._committer.submit(tenant, case_id, command, new_case=new_case)
            except StartAgain:
                continue
            return case_id

    async def prepare(
        self,
        tenant: str,
        case_id: str,
        definition: Definition,
        start: commands.Start,
        keyed: tuple[str, str] | None = None,
        epoch: int | None = None,
    ) -> tuple[NewCase, commands.Start]:
        """Recall runs here, once, before the first decision. `epoch` is a parent's."""
        if telemetry.is_on():
            telemetry.starting(tenant, case_id, definition)
        recalls: list[Recall] = []
        if definition.recall or definition.cbr:
            epoch = epoch or self._roster.epoch
            status, recalls = await self._recaller.recall(tenant, case_id, definition, start)
            start = replace(start, memory_status=status)
        hashed, used_with = keyed or (None, None)
        parent = start.parent.case_id if start.parent else None
        header = CaseHeader(
            definition.namespace, definition.name, hashed, used_with, parent, bool(recalls)
        )
        # A child's id is derived, and its start may be repeated.
        return NewCase(definition, header, recalls, parent is None, epoch), start
