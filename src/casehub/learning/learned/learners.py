"""The models that one hub holds: one for each shelf in use and set of features."""

import asyncio

from casehub.definition import Cbr
from casehub.learning.index import PROBLEM
from casehub.learning.learned.columns import features_of
from casehub.learning.learned.learner import Learner
from casehub.learning.learned.model import Advice
from casehub.learning.precedent import Situation
from casehub.storage.tables.precedents import Precedents

_MODELS_KEPT = 64
_FITS_AT_ONCE = 2


class Learners:
    def __init__(self, table: Precedents) -> None:
        self._table = table
        self._learners: dict[tuple[str, tuple[str, ...]], Learner] = {}
        """The one that was used last comes last."""
        self._turns = asyncio.Semaphore(_FITS_AT_ONCE)

    async def advise(self, shelf: str, cbr: Cbr, situation: Situation) -> Advice | None:
        head, names = await self._table.head(shelf), _names(cbr)
        if head is None or not names:
            return None
        learner = self._learners.pop((shelf, names), None)
        learner = learner or Learner(self._table, shelf, names, self._turns)
        self._learners[shelf, names] = learner
        await self._make_room()
        model = await learner.model(head)
        features = features_of(situation.features, situation.problem, names)
        return model.advise(features, cbr.top_k) if model else None

    def look_again(self, only: str | None = None) -> None:
        for (shelf, _), learner in self._learners.items():
            if only in (None, shelf):
                learner.look_again()

    async def close(self) -> None:
        learners, self._learners = self._learners, {}
        await asyncio.gather(*(learner.close() for learner in learners.values()))

    async def _make_room(self) -> None:
        """One that a start is waiting for stays."""
        if len(self._learners) > _MODELS_KEPT:
            oldest, learner = next(iter(self._learners.items()))
            if not learner.waiting:
                await self._learners.pop(oldest).close()


def _names(cbr: Cbr) -> tuple[str, ...]:
    """The model finds the weights itself, so one in the definition only matters if it is 0."""
    names = tuple(name for name, weight in cbr.weights.items() if weight)
    return (*names, PROBLEM) if cbr.vector_weight else names
