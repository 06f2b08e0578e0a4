"""Rules as a worker: a snapshot of the panels goes in, and one result comes out."""

from collections import Counter
from collections.abc import Mapping

from casehub import InvalidInput, WorkContext, Worker, worker
from casehub.rules.bridge import WorkingMemoryBridge
from casehub.rules.engine import RuleEngine, RuleError
from casehub.values import Json

_MAX_FIRINGS = 10_000


class RuleSet:
    """Compiled rules, usable without a hub. Evaluations share nothing, and may run at once."""

    def __init__(
        self, engine: RuleEngine, bridge: WorkingMemoryBridge, *, max_firings: int = _MAX_FIRINGS
    ) -> None:
        if type(max_firings) is not int or not 0 < max_firings <= 10**9:
            raise InvalidInput(f"max_firings must be from 1 to a billion, not {max_firings!r}.")
        self._bridge = bridge
        self._max_firings = max_firings
        self._program = engine.compile(bridge.types, bridge.conclusions)

    def evaluate(self, panels: Mapping[str, Json]) -> dict[str, Json]:
        """Return `{"conclusions": {type: [fact, …]}, "fired": [rule, …]}`, both sorted."""
        # One firing more tells rules that need exactly the limit from rules that would go on.
        run = self._program(self._bridge.facts(panels), self._max_firings + 1)
        if len(run.fired) > self._max_firings:
            busiest = ", ".join(f'"{rule}"' for rule, _ in Counter(run.fired).most_common(3))
            raise RuleError(
                f"The rules were stopped at the limit max_firings of {self._max_firings:,}. "
                f"These fired most, and may loop: {busiest}."
            )
        return {"conclusions": self._bridge.result(run.concluded), "fired": sorted({*run.fired})}


def rules_worker(
    capability: str,
    engine: RuleEngine,
    bridge: WorkingMemoryBridge,
    *,
    name: str | None = None,
    max_firings: int = _MAX_FIRINGS,
    timeout: float = 300,
) -> Worker[..., Json]:
    """The rules are compiled here, and see the panels as they were when the binding fired."""
    rules = RuleSet(engine, bridge, max_firings=max_firings)

    def evaluate(input: Json, work: WorkContext) -> Json:
        return rules.evaluate(work.panels())

    # The same snapshot would fail in the same way, so there is one attempt.
    offer = worker(capability, name=name or f"{capability}-rules", timeout=timeout, attempts=1)
    return offer(evaluate)
