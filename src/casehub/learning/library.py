"""The hub's own table of precedents: retaining, revising and retrieving."""

import asyncio
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

import msgspec

from casehub.case.model.panels import Panels
from casehub.case.model.state import Status
from casehub.case.rules.draft import Draft
from casehub.definition import Cbr
from casehub.extras import require_installed
from casehub.learning.echo import verdict_on
from casehub.learning.precedent import Precedent, Situation, precedent_of, situation_of, suggestion
from casehub.storage.tables.log_rows import Recall
from casehub.storage.tables.precedents import NewPrecedent, Precedents, RevisedPrecedent, shelf_of
from casehub.threads import in_thread
from casehub.values import Json, encode, same

if TYPE_CHECKING:
    from casehub.learning.index import Match, PrecedentIndex
    from casehub.learning.learned.learners import Learners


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
    learned = cbr.similarity == "learned"
    verdict = verdict_on(draft.definition, state, precedent) if learned else None
    if before.ended:
        return RevisedPrecedent(encode(precedent), verdict)
    situation = Situation(precedent.features, precedent.problem)
    return NewPrecedent(cbr.domain, cbr.case_type, encode(situation), encode(precedent), verdict)


def check_installed(cbr: Cbr | None) -> None:
    if cbr and cbr.similarity == "learned":
        require_installed("sklearn", "learn", needed_by=f'"similarity: learned" in {cbr.case_type}')


class Library:
    """Holds the features of the shelves in use, and reads only what has been added since."""

    def __init__(self, table: Precedents) -> None:
        self._table = table
        self._shelves: dict[str, PrecedentIndex] = {}
        self._learners: Learners | None = None

    async def retrieve(self, tenant: str, cbr: Cbr, panels: Panels) -> list[Recall]:
        """The nearest precedents, and what they suggest."""
        name = shelf_of(tenant, cbr.domain, cbr.case_type)
        if cbr.similarity == "learned":
            return await self._retrieve_learned(name, cbr, panels)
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
        found = await self._described(matches)
        return _recalls(found, suggestion(found))

    async def _retrieve_learned(self, shelf: str, cbr: Cbr, panels: Panels) -> list[Recall]:
        if self._learners is None:
            check_installed(cbr)
            # NumPy is slow to import.
            module = await in_thread(import_module, "casehub.learning.learned.learners")
            self._learners = self._learners or module.Learners(self._table)
        advice = await self._learners.advise(shelf, cbr, situation_of(cbr, panels))
        if advice is None:
            return []
        solution, confidence, matches = advice
        found = await self._described([m for m in matches if m.similarity >= cbr.min_similarity])
        support = sum(same(each["solution"], solution) for each in found)
        return _recalls(found, {"solution": solution, "confidence": confidence, "support": support})

    async def _described(self, matches: Sequence["Match"]) -> list[dict[str, Json]]:
        stored = await self.precedents([match.case_id for match in matches])
        return [
            {
                "caseId": match.case_id,
                "similarity": match.similarity,
                "shares": match.shares,
                **msgspec.structs.asdict(stored[match.case_id]),
            }
            for match in matches
            if match.case_id in stored
        ]

    async def precedents(self, case_ids: Sequence[str]) -> dict[str, Precedent]:
        stored = await self._table.of_cases(case_ids)
        return {case_id: _decode_precedent(data) for case_id, data in stored.items()}

    def note_change(self, tenant: str, cbr: Cbr) -> None:
        """A precedent has been retained or revised, so a model of its shelf may be due."""
        if self._learners:
            self._learners.look_again(shelf_of(tenant, cbr.domain, cbr.case_type))

    def forget(self) -> None:
        """After an erasure. Of the models, only those of the shelves that it touched go."""
        self._shelves.clear()
        if self._learners:
            self._learners.look_again()

    async def close(self) -> None:
        if self._learners:
            await self._learners.close()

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
        while (after := shelf.position) < filled:
            up_to = min(after + _PAGE, filled)
            rows = await self._table.features(name, after, up_to)
            # Another start may have read these meanwhile.
            if shelf.position == after:
                shelf.position = up_to
                for case_id, features in rows:
                    shelf.add(case_id, _decode_situation(features))
            if up_to < filled:
                await asyncio.sleep(0)
        return shelf


def _recalls(precedents: Sequence[dict[str, Json]], suggested: Json) -> list[Recall]:
    recalls = [Recall("precedents", each["caseId"], each) for each in precedents]
    return [*recalls, Recall("suggestion", "", suggested)] if recalls else []
