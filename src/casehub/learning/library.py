"""The hub's own table of precedents: retaining, revising and retrieving."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from casehub.case.model.panels import Panels
from casehub.case.model.state import Status
from casehub.case.rules.draft import Draft
from casehub.definition import Cbr
from casehub.learning.precedent import Precedent, Situation, precedent_of, situation_of, suggestion
from casehub.storage.tables.log_rows import Recall
from casehub.storage.tables.precedents import NewPrecedent, Precedents, RevisedPrecedent, shelf_of
from casehub.values import encode

if TYPE_CHECKING:
    from casehub.learning.index import PrecedentIndex


_PAGE = 2000
_SHELVES_KEPT = 64
_decode_situation = msgspec.json.Decoder(Situation).decode
_decode_precedent = msgspec.json.Decoder(Precedent).decode


def precedent_to_write(draft: Draft) -> NewPrecedent | RevisedPrecedent | None:
    """A precedent is written in the commit that closes or revises its case."""
    cbr, before, state = draft.definition.cbr, draft.before, draft.state
    if cbr is None or state.ended not in (Status.COMPLETED, Status.FAILED):
        return None
    if before.ended and before.revision is state.revision:
        return None
    precedent = precedent_of(cbr, state)
    if before.ended:
        return RevisedPrecedent(encode(precedent))
    situation = Situation(precedent.features, precedent.problem)
    return NewPrecedent(cbr.domain, cbr.case_type, encode(situation), encode(precedent))


class Library:
    """Holds the features of the shelves in use, and reads only what has been added since."""

    def __init__(self, table: Precedents) -> None:
        self._table = table
        self._shelves: dict[str, PrecedentIndex] = {}

    async def retrieve(self, tenant: str, cbr: Cbr, panels: Panels) -> list[Recall]:
        """The nearest precedents, and what they suggest."""
        name = shelf_of(tenant, cbr.domain, cbr.case_type)
        shelf = await self._shelf(name, with_problems=cbr.vector_weight > 0)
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
        stored = await self._table.of_cases(case_ids)
        return {case_id: _decode_precedent(data) for case_id, data in stored.items()}

    def forget(self) -> None:
        self._shelves.clear()

    async def _shelf(self, name: str, *, with_problems: bool) -> "PrecedentIndex | None":
        head = await self._table.head(name)
        if not head:
            return None
        filled, generation = head
        shelf = self._shelves.pop(name, None)
        if shelf is None or shelf.generation < generation or shelf.with_problems < with_problems:
            from casehub.learning.index import PrecedentIndex  # NumPy is slow to import.

            shelf = PrecedentIndex(generation, with_problems=with_problems)
        self._shelves[name] = shelf
        if len(self._shelves) > _SHELVES_KEPT:
            del self._shelves[next(iter(self._shelves))]
        while shelf.position < filled:
            rows = await self._table.features(name, shelf.position, _PAGE)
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
