"""What has been read of one case's log of late.

A commit can cause thousands of jobs, each of which asks for one of its events. They share one
decoding of that commit, and one refold of the log before it.
"""

import asyncio
from collections.abc import Collection

from casehub.case.model.facts import Entry
from casehub.limits import MB
from casehub.storage.tables.log import Log, PastContext, Refold, Stored
from casehub.storage.tables.log_rows import LoggedCommit

_COMMITS_KEPT = 16
_FIRINGS_KEPT = 500
_BYTES_KEPT = 8 * MB


class RecentLog:
    """It holds for one epoch, since an erasure changes the past."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._reading = asyncio.Lock()
        self._commits: list[LoggedCommit] = []
        """The most recently used first."""
        self._refold = Refold()

    @property
    def size(self) -> int:
        return self._refold.size + sum(commit.size for commit in self._commits)

    async def entries(self, stored: Stored, after: int, limit: int) -> list[Entry]:
        found: list[Entry] = []
        last = min(after + limit, stored.state.seq)
        async with self._reading:
            while after < last:
                known = self._take(after + 1)
                for commit in known or await self._log.commits(stored, after, last):
                    before = commit.entries[0].seq - 1
                    found += commit.entries[after - before : last - before]
                    after = commit.entries[-1].seq
                self._keep(commit)
        return found

    async def contexts(self, stored: Stored, firings: Collection[int]) -> dict[int, PastContext]:
        async with self._reading:
            if not all(seq in self._refold.contexts for seq in firings):
                self._make_room(stored)
                missing = [seq for seq in firings if seq not in self._refold.contexts]
                await self._log.refold(stored, missing, self._refold)
            return {seq: self._refold.contexts[seq] for seq in firings}

    async def definitions(self, stored: Stored, seqs: Collection[int]) -> dict[int, str]:
        """The hash of the case's definition at each of these events."""
        async with self._reading:
            if not all(seq in self._refold.definitions for seq in seqs):
                self._make_room(stored)
                missing = [seq for seq in seqs if seq not in self._refold.definitions]
                await self._log.refold(stored, missing, self._refold)
            return {seq: self._refold.definitions[seq] for seq in seqs}

    def _take(self, seq: int) -> list[LoggedCommit]:
        for position, commit in enumerate(self._commits):
            if commit.entries[0].seq <= seq <= commit.entries[-1].seq:
                return [self._commits.pop(position)]
        return []

    def _keep(self, commit: LoggedCommit) -> None:
        commits = self._commits = [commit, *self._commits[: _COMMITS_KEPT - 1]]
        # Three stay whatever their size: the starts of a fan-out, its cancellations, and the news.
        while len(commits) > 3 and sum(each.size for each in commits) > _BYTES_KEPT:
            commits.pop()

    def _make_room(self, stored: Stored) -> None:
        """The room grows with the case, so a fan-out is refolded once and not once for each key."""
        refold, items = self._refold, sum(map(len, stored.state.items.values()))
        firings = max(_FIRINGS_KEPT, 2 * items)
        if (
            len(refold.contexts) > firings
            or len(refold.definitions) > 20 * firings
            or refold.size > max(_BYTES_KEPT, 2 * (stored.base_bytes + stored.tail_bytes))
        ):
            self._refold = Refold(state=refold.state)
