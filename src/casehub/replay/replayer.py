"""Replays cases under one definition, and compares the two runs of each."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, field, replace

from casehub.case.model.facts import CaseStarted
from casehub.case.model.instants import Instant
from casehub.case.rules.routing import Routes
from casehub.definition import Definition
from casehub.errors import CasehubError, Conflict, Damaged, NotFound
from casehub.limits import Limits
from casehub.replay.agenda import Agenda
from casehub.replay.family import Member
from casehub.replay.live_workers import NO_WORKERS, LiveWorkers
from casehub.replay.parting import first_parting, happenings
from casehub.replay.past.archive import Archive, Family
from casehub.replay.past.recording import Recording, Unreplayable
from casehub.replay.results import Comparison, Replay, RunSummary
from casehub.replay.setting import Setting
from casehub.replay.sieve import Sieve
from casehub.replay.summaries import Course, real_courses, replayed_courses, summary_of
from casehub.storage.tables.whole_logs import WholeLog

_CASES_IN_A_PASS = 8
"""Of the event loop, which has other work to do."""
_CASES_IN_A_REPORT = 200
_ACTIONS_AN_EVENT = 10
_SPARE_ACTIONS = 20_000
"""A replay holds all its events in memory, so it may outgrow the real case only so far."""

PinsFor = Callable[[dict[str, str]], dict[str, str]]
"""The definitions of sub-cases, given those that a case really had."""


class _NotReproduced(Unreplayable):
    """Its own definition does not lead to what the log holds."""


@dataclass
class _Tally:
    total: int = 0
    unchanged: int = 0
    changed: list[Comparison] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    needs: Counter[str] = field(default_factory=Counter)
    tasks_before: int = 0
    tasks_after: int = 0

    def add(self, found: Comparison) -> None:
        self.tasks_before += len(found.before.tasks)
        self.tasks_after += len(found.after.tasks)
        if found.needs:
            self.needs.update(found.needs)
        if found.changed:
            self.changed.append(found)
        else:
            self.unchanged += 1


class Replayer:
    def __init__(
        self,
        archive: Archive,
        definition: Definition,
        pins_for: PinsFor,
        workers: LiveWorkers,
        roster: Routes,
        limits: Limits,
        now: Instant,
    ) -> None:
        self._archive = archive
        self.definition = definition
        self._pins_for = pins_for
        self._pins: dict[tuple[tuple[str, str], ...], dict[str, str]] = {}
        self._sieves: dict[str, Sieve] = {}
        self._workers = workers
        self._roster = roster
        self._limits = limits
        self._now = now

    async def many(
        self, pages: AsyncIterator[Sequence[str]], progress: Callable[[int], object] | None
    ) -> Replay:
        tally = _Tally()
        async for ids in pages:
            async for case_id, log in self._archive.each_log(ids):
                try:
                    found = await self._sift(log)
                    tally.add(found or await self._compare_patiently(case_id, log, in_full=False))
                except (Unreplayable, Damaged) as error:
                    tally.skipped[case_id] = str(error)
                tally.total += 1
                if not tally.total % _CASES_IN_A_PASS:
                    await asyncio.sleep(0)
                if progress and not tally.total % _CASES_IN_A_REPORT:
                    progress(tally.total)
        if progress:
            progress(tally.total)
        return Replay(**{**vars(tally), "needs": dict(tally.needs.most_common())})

    async def one(self, case_id: str) -> Comparison:
        try:
            return await self._compare_patiently(case_id, await self._log(case_id), in_full=True)
        except Unreplayable as error:
            raise Conflict(f"Case {case_id} cannot be replayed. {error}") from None

    async def _sift(self, log: WholeLog | CasehubError) -> Comparison | None:
        if isinstance(log, CasehubError) or log.erased or log.recalls_erased:
            return None
        start = log.commits[0][0].fact
        if not isinstance(start, CaseStarted):
            return None
        if start.definition not in self._sieves:
            own = await self._archive.definition(start.definition)
            self._sieves[start.definition] = Sieve(own, self.definition)
        sieve = self._sieves[start.definition]
        if not (sieve.is_of_use and (untouched := sieve.untouched(log))):
            return None
        state, entries = untouched
        same = summary_of(state, [Course("", entries)])
        return Comparison(
            case_id=state.case_id, before=same, after=same, changed=False, needs=[], parting=None
        )

    async def _log(self, case_id: str) -> WholeLog | CasehubError:
        gone = NotFound(f'There is no case "{case_id}".')
        return (await self._archive.logs([case_id])).get(case_id, gone)

    async def _compare_patiently(
        self, case_id: str, log: WholeLog | CasehubError, *, in_full: bool
    ) -> Comparison:
        """A sub-case is read after its parent, and a running process may come between."""
        try:
            return await self._compare(case_id, await self._archive.family(log), in_full)
        except _NotReproduced:
            again = await self._log(case_id)
            if isinstance(again, NotFound):
                raise
            return await self._compare(case_id, await self._archive.family(again), in_full)

    async def _compare(self, case_id: str, family: Family, in_full: bool) -> Comparison:
        real = family[case_id]
        before = summary_of(real.state, real_courses(real, family))
        top = await self._rerun(real, family, self.definition, self._pins_of(real), self._workers)
        after = summary_of(top.draft.state, replayed_courses(top))
        changed = before != after
        if changed:
            await self._require_reproducible(real, family, before)
        if in_full:
            before = replace(before, events=happenings(real_courses(real, family)))
            after = replace(after, events=happenings(replayed_courses(top)))
        needs = {member.path + name: None for member in top.members() for name in member.needs}
        return Comparison(
            case_id=case_id,
            before=before,
            after=after,
            changed=changed,
            needs=list(needs),
            parting=first_parting(top) if changed or in_full else None,
        )

    async def _require_reproducible(
        self, real: Recording, family: Family, before: RunSummary
    ) -> None:
        """A difference is the new definition's doing only if the case's own makes none."""
        own = self._archive.definition_of(real.state.definition)
        top = await self._rerun(real, family, own, real.state.pins, NO_WORKERS)
        if summary_of(top.draft.state, replayed_courses(top)) != before:
            raise _NotReproduced(
                "Even its own definition does not lead to where it is. An earlier release decided "
                "otherwise, or erased something that it recalled."
            )

    async def _rerun(
        self,
        real: Recording,
        family: Family,
        definition: Definition,
        pins: dict[str, str],
        workers: LiveWorkers,
    ) -> Member:
        horizon = max(self._now, *(each.latest for each in family.values()))
        agenda, definition_of = Agenda(real.started, horizon), self._archive.definition_of
        setting = Setting(agenda, family, definition_of, workers, self._roster, self._limits)
        top = Member(setting, real, definition, pins)
        top.start_as_recorded()
        most = _SPARE_ACTIONS + _ACTIONS_AN_EVENT * sum(each.state.seq for each in family.values())
        has_ended = await agenda.run(most)
        top.close()
        if not has_ended:
            raise Unreplayable(
                f"Its replay goes over the limit of {most:,} starts, results and ticks. "
                "Look for a very frequent schedule, or sub-cases that keep starting more."
            )
        return top

    def _pins_of(self, real: Recording) -> dict[str, str]:
        had = tuple(real.state.pins.items())
        if had not in self._pins:
            self._pins[had] = self._pins_for(real.state.pins)
        return self._pins[had]
