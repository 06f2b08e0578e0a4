"""The rows that an erasure reads and removes."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from casehub.case.model.instants import Instant
from casehub.case.model.jobs import at_once
from casehub.storage.database import Database
from casehub.storage.statements import Sql, Statement, named_statements, placeholders
from casehub.storage.tables import directory, registry
from casehub.storage.tables.roster import NEXT_EPOCH
from casehub.values import digest

SQL = named_statements("casehub.storage", "sql/erasures.sql")

WHOLE_CASE = ""

_ERASE_CASE = registry.erasure_of(SQL["number"])


class Erasure(NamedTuple):
    id: str
    tenant: str
    entity: str | None
    stage: str


class CaseRow(NamedTuple):
    id: str
    held: bool
    erased: bool


class MemoryJob(NamedTuple):
    case_id: str
    name: str
    case_erased: bool


def tombstone_statements(case_id: str, now: Instant) -> list[Statement]:
    return [
        *((sql, (case_id,)) for sql in _ERASE_CASE),
        (SQL["hurry_jobs"], (case_id, at_once(now))),
    ]


def hold_statement(case_id: str, *, held: bool) -> Statement:
    return SQL["set_held"], (case_id, int(held))


class Erasures:
    """`subject` is always a digest, from `directory.subject_digest`."""

    def __init__(self, database: Database) -> None:
        self._fetch = database.fetch
        self._write = database.write
        self.scrub = database.scrub
        self.out_of_reach = list(database.out_of_reach)

    async def begin(self, erasure: Erasure) -> None:
        assert erasure.entity
        row = erasure.id, erasure.tenant, erasure.entity.encode(), erasure.stage
        await self._write((SQL["begin"], row))

    async def finish(self, erasure: Erasure) -> None:
        await self._write((SQL["finish"], (erasure.id,)), (SQL["drop_earlier"], (erasure.id,)))

    async def mark(self, tenant: str) -> str:
        """It changes as any of the tenant's erasures begins, and as it ends each stage."""
        return digest([[id, stage] for id, stage in await self._fetch(SQL["stages"], tenant)])

    async def unfinished(self) -> list[Erasure]:
        return [
            Erasure(id, tenant, entity and entity.decode(), stage)
            for id, tenant, entity, stage in await self._fetch(SQL["unfinished"])
        ]

    async def erased_among(self, case_ids: Collection[str]) -> set[tuple[str, str]]:
        """Each erased case with `WHOLE_CASE`, and each held one with its erased subjects."""
        sql = SQL["erased_among"].format(ids=placeholders(len(case_ids), 1))
        return {(row[0], row[1]) for row in await self._fetch(sql, *case_ids)}

    async def cases(self, subject: str) -> list[CaseRow]:
        """Parents before their children."""
        return [CaseRow(*row) for row in await self._fetch(_about("cases"), subject)]

    async def precedents(self, subject: str) -> dict[str, str]:
        """Each one's shelf, by its case's id."""
        return {row[0]: row[1] for row in await self._fetch(_about("precedents"), subject)}

    async def memory_jobs(self, subject: str) -> list[MemoryJob]:
        return [MemoryJob(*row) for row in await self._fetch(_about("memory_jobs"), subject)]

    async def copies(self, sources: Iterable[str]) -> list[tuple[str, bool]]:
        """For each recalled copy, the case that has it, and whether a hold keeps it."""
        return [
            (row[0], row[1]) for each in sources for row in await self._fetch(SQL["copies"], each)
        ]

    async def count_trust(self, tenant: str, worker: str) -> int:
        return int((await self._fetch(SQL["trust"], tenant, worker))[0][0])

    async def blank_precedents(self, tenant: str) -> list[tuple[str, str, str]]:
        """The case id, domain and case type of each whose copy may still be in memory."""
        rows = await self._fetch(SQL["blank_precedents"], tenant)
        return [(row[0], row[1], row[2]) for row in rows]

    async def erase_damaged(self, case_id: str) -> None:
        """Leave a tombstone without a commit. The new epoch tells those who have cached it."""
        steps = SQL["cancel"], *registry.erasure_of(SQL["number_unless_held"])
        await self._write(
            NEXT_EPOCH, *((sql, (case_id,)) for sql in steps), (SQL["hurry_jobs"], (case_id, 0))
        )

    async def fence(self) -> None:
        """Whatever has been read until now can no longer be committed."""
        await self._write(NEXT_EPOCH)

    async def withhold(self, subject: str) -> None:
        """From now on, the cases that a hold has kept teach nothing about the subject."""
        await self._write(NEXT_EPOCH, (SQL["withhold"], (subject,)))

    async def unlearn(self, erasure: Erasure, subject: str, worker: str) -> None:
        """End the stage `log`: remove precedents, their copies, and the trust record."""
        assert erasure.entity
        precedents = await self.precedents(subject)
        await self._write(
            NEXT_EPOCH,
            *((SQL["blank_precedent"], (case_id,)) for case_id in precedents),
            *((SQL["next_generation"], (shelf,)) for shelf in sorted(set(precedents.values()))),
            *_removal_of_copies(subject, precedents),
            (SQL["drop_trust"], (erasure.tenant, worker)),
            (SQL["advance"], (erasure.id, "memory", erasure.entity.encode())),
        )

    async def unlink(self, erasure: Erasure, subject: str, precedents: Iterable[str]) -> None:
        """End the stage `memory`: remove the copies made since, and what ties cases to the entity.

        A descendant under a hold takes over the subjects, so that it can be erased once released.
        """
        precedents = list(precedents)
        tombstones = [case.id for case in await self.cases(subject) if case.erased]
        await self._write(
            NEXT_EPOCH,
            *_removal_of_copies(subject, precedents),
            *((SQL["drop_precedent"], (case_id,)) for case_id in precedents),
            *((SQL["pass_subjects_to_children"], (case_id,)) for case_id in tombstones),
            *((SQL["drop_subjects"], (case_id,)) for case_id in tombstones),
            (SQL["drop_subject"], (subject,)),
            (SQL["advance"], (erasure.id, "scrub", None)),
        )


def _about(name: str) -> Sql:
    return SQL[name].format(about=directory.SQL["about"])


def _removal_of_copies(subject: str, precedents: Iterable[str]) -> list[Statement]:
    return [
        *((SQL["retag_copies"], (case_id, subject)) for case_id in precedents),
        (SQL["uncount_copies"].format(erasable=SQL["erasable_copies"]), (subject,)),
        (SQL["drop_copies"].format(erasable=SQL["erasable_copies"]), (subject,)),
    ]
