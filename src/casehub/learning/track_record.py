"""How often learned suggestions have proved right, by how sure they were."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from casehub.definition import Cbr
from casehub.storage.tables.precedents import Precedents, ShelfHead, shelf_of
from casehub.values import Json, copy

_EDGES = 0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0
_SHELVES_KEPT = 64


@dataclass(frozen=True, slots=True, kw_only=True)
class ConfidenceBand:
    """The suggestions with a confidence from `low` up to `high`. Only the last includes `high`."""

    low: float
    high: float
    checked: int
    """Those whose case was decided independently of them, or was revised."""
    agreed: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Suggestion:
    """What a case's precedents suggest, with the track record of suggestions that were as sure."""

    solution: Any
    confidence: float
    record: ConfidenceBand


class TrackRecord:
    def __init__(self, table: Precedents) -> None:
        self._table = table
        self._counted: dict[str, tuple[ShelfHead | None, list[ConfidenceBand]]] = {}

    async def bands(self, tenant: str, cbr: Cbr) -> list[ConfidenceBand]:
        """Every band, the least sure first. They are counted again once the shelf has changed."""
        shelf = shelf_of(tenant, cbr.domain, cbr.case_type)
        head = await self._table.head(shelf)
        counted = self._counted.pop(shelf, None)
        if counted is None or counted[0] != head:
            counted = head, [await self._band(shelf, *edges) for edges in pairwise(_EDGES)]
        self._counted[shelf] = counted
        if len(self._counted) > _SHELVES_KEPT:
            del self._counted[next(iter(self._counted))]
        return list(counted[1])

    async def beside(self, tenant: str, cbr: Cbr | None, suggestion: Json) -> Suggestion | None:
        """A case's `.episodic.suggestion` with its record, if it is a learned one."""
        if suggestion is None or cbr is None or cbr.similarity != "learned":
            return None
        confidence = suggestion["confidence"]
        reached = [band for band in await self.bands(tenant, cbr) if band.low <= confidence]
        solution = copy(suggestion["solution"])
        return Suggestion(solution=solution, confidence=confidence, record=reached[-1])

    async def _band(self, shelf: str, low: float, high: float) -> ConfidenceBand:
        checked, agreed = await self._table.checked(shelf, low, high if high < 1 else 2.0)
        return ConfidenceBand(low=low, high=high, checked=checked, agreed=agreed)
