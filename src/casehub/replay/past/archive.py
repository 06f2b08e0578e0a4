"""Reads the recordings of cases and of their sub-cases, past the cache of open cases."""

from collections.abc import AsyncIterator, Sequence

from casehub.definition import Definition
from casehub.errors import CasehubError, Damaged
from casehub.replay.past.readers import READERS
from casehub.replay.past.recorder import Recorder
from casehub.replay.past.recording import Recording, Unreplayable
from casehub.storage.storage import Storage
from casehub.storage.tables.log_rows import BadRow
from casehub.storage.tables.whole_logs import AT_ONCE, WholeLog

Family = dict[str, Recording]
"""A case and its descendants, by id."""


class Archive:
    def __init__(self, storage: Storage, tenant: str, unstored: Sequence[Definition]) -> None:
        self._logs = storage.whole_logs
        self._stored = storage.definitions
        self._tenant = tenant
        self._definitions = {each.hash: each for each in unstored}
        self.definition_of = self._definitions.__getitem__
        """By hash, for all that a family which has been read can name."""

    async def definition(self, hash: str) -> Definition:
        if hash not in self._definitions:
            self._definitions[hash] = await self._stored.get(hash)
        return self._definitions[hash]

    async def logs(self, ids: Sequence[str]) -> dict[str, WholeLog | CasehubError]:
        """A case that does not exist is left out."""
        return await self._logs.read(self._tenant, ids)

    async def each_log(
        self, ids: Sequence[str]
    ) -> AsyncIterator[tuple[str, WholeLog | CasehubError]]:
        """Holds only a few in memory at a time."""
        for first in range(0, len(ids), AT_ONCE):
            for found in (await self.logs(ids[first : first + AT_ONCE])).items():
                yield found

    async def family(self, log: WholeLog | CasehubError) -> Family:
        family: Family = {}
        recordings = [await self._recording(log)]
        for recording in recordings:
            family[recording.state.case_id] = recording
            if recording.children:
                recordings += await self._children(recording)
        return family

    async def _children(self, parent: Recording) -> list[Recording]:
        logs, found = await self.logs(parent.children), []
        for child_id, log in logs.items():
            try:
                found.append(await self._recording(log))
            except (Unreplayable, Damaged) as error:
                raise Unreplayable(f"Its sub-case {child_id} cannot be replayed. {error}") from None
        for child_id in parent.completed_children:
            if child_id not in logs:
                raise Unreplayable(f"Its sub-case {child_id} has been pruned.")
        return found

    async def _recording(self, log: WholeLog | CasehubError) -> Recording:
        if isinstance(log, CasehubError):
            raise log
        if log.erased:
            raise Unreplayable("It has been erased.")
        if log.recalls_erased:
            raise Unreplayable("Something that it recalled has been erased.")
        try:
            recording = Recorder(log.blank, self.definition_of).record(log.commits, READERS)
        except BadRow as problem:
            raise Damaged.case(log.blank.case_id, str(problem)) from None
        except (LookupError, AssertionError, StopIteration):
            # A row of format 1 has no checksum, so its damage can show in any way.
            raise Damaged.case(log.blank.case_id, "its events do not follow one another") from None
        for hash in recording.definitions:
            if hash not in self._definitions:
                await self.definition(hash)
        return recording
