"""The hub's own table of precedents: retaining, revising and retrieving."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from casehub.case.draft import Draft
from casehub.case.panels import Panels
from casehub.case.state import Status
from casehub.definition import Cbr
from casehub.learning.precedent import Precedent, Situation, precedent_of, situation_of, suggestion
from casehub.storage.log import Recall
from casehub.storage.port import Database, Statement
from casehub.storage.statements import named_statements, placeholders
from casehub.values import digest, encode

if TYPE_CHECKING:
    from casehub.learning.shelf import Shelf

SQL = named_statements("casehub.storage", "precedents.sql")

_PAGE = 2000
_SHELVES_KEPT = 64
_decode_situation = msgspec.json.Decoder(Situation).decode
_decode_precedent = msgspec.json.Decoder(Precedent).decode


def retaining(draft: Draft) -> list[Statement]:
    """A precedent is written in the commit that closes or revises its case."""
    cbr, before, state = draft.definition.cbr, draft.before, draft.state
    if cbr is None or state.ended not in (Status.COMPLETED, Status.FAILED):
        return []
    if before.ended and before.revision is state.revision:
        return []
    precedent = precedent_of(cbr, state)
    if before.ended:
        return [(SQL["revise"], (state.case_id, encode(precedent)))]
    shelf = _shelf_of(state.tenant, cbr)
    situation = encode(Situation(precedent.features, precedent.problem))
    names = state.case_id, state.tenant, cbr.domain, cbr.case_type, shelf
    return [(SQL["fill"], (shelf,)), (SQL["retain"], (*names, situation, encode(precedent)))]


class Library:
    """Holds the features of the shelves in use, and reads only what has been added since."""

    def __init__(self, database: Database) -> None:
        self._fetch = database.fetch
        self._shelves: dict[str, Shelf] = {}

    async def retrieve(self, tenant: str, cbr: Cbr, panels: Panels) -> list[Recall]:
        """The nearest precedents, and what they suggest."""
        shelf = await self._shelf(_shelf_of(tenant, cbr), with_problems=cbr.vector_weight > 0)
        if shelf is None:
            return []
        matches = shelf.nearest(
            situation_of(cbr, panels),
            cbr.weights,
            count=cbr.top_k,
            least=cbr.min_similarity,
            problem_weight=cbr.vector_weight,
        )
        stored = await self.precedents([match.case_id for match in matches])
        found = [
            {
                "caseId": match.case_id,
                "similarity": match.similarity,
                "shares": match.shares,
                **msgspec.structs.asdict(stored[match.case_id]),
            }
            for match in matches
            if match.case_id in stored
        ]
        recalls = [Recall("precedents", each["caseId"], each) for each in found]
        return [*recalls, Recall("suggestion", "", suggestion(found))] if found else []

    async def precedents(self, case_ids: Sequence[str]) -> dict[str, Precedent]:
        if not case_ids:
            return {}
        sql = SQL["by_cases"].format(ids=placeholders(len(case_ids), 1))
        return {row[0]: _decode_precedent(row[1]) for row in await self._fetch(sql, *case_ids)}

    def forget(self) -> None:
        self._shelves.clear()

    async def _shelf(self, name: str, *, with_problems: bool) -> "Shelf | None":
        head = await self._fetch(SQL["shelf"], name)
        if not head:
            return None
        filled, generation = head[0]
        shelf = self._shelves.pop(name, None)
        if shelf is None or shelf.generation < generation or shelf.with_problems < with_problems:
            from casehub.learning.shelf import Shelf  # NumPy is slow to import.

            shelf = Shelf(generation, with_problems=with_problems)
        self._shelves[name] = shelf
        if len(self._shelves) > _SHELVES_KEPT:
            del self._shelves[next(iter(self._shelves))]
        while shelf.position < filled:
            rows = await self._fetch(SQL["features"], name, shelf.position, _PAGE)
            for position, case_id, features in rows:
                # Another start may have read these meanwhile.
                if position > shelf.position:
                    shelf.position = position
                    shelf.add(case_id, _decode_situation(features))
            if len(rows) < _PAGE:
                shelf.position = max(shelf.position, filled)
            else:
                await asyncio.sleep(0)
        return shelf


def _shelf_of(tenant: str, cbr: Cbr) -> str:
    return digest([tenant, cbr.domain, cbr.case_type])
