"""What a closed case leaves for later ones, how a revision corrects it, and how they vote."""

import logging
from collections.abc import Sequence

from msgspec import Struct

from casehub.case.model.panels import Panels
from casehub.case.model.reader import text_of
from casehub.case.model.state import State
from casehub.definition import Cbr
from casehub.errors import CasehubError
from casehub.expr import Expression
from casehub.learning.entry import CbrCaseEntry
from casehub.values import Json, fingerprint

logger = logging.getLogger("casehub")

_UNREVISED = 0.5
"""The confidence in an outcome that nobody has checked."""


class Situation(Struct, frozen=True):
    """What precedents are compared by."""

    features: dict[str, Json]
    problem: str


class Precedent(Struct, frozen=True):
    """Its field names are stored."""

    features: dict[str, Json]
    problem: str
    solution: Json
    outcome: str
    confidence: float

    def entry(self) -> CbrCaseEntry:
        solution = "" if self.solution is None else text_of(self.solution)
        return CbrCaseEntry(self.problem, solution, self.outcome, self.confidence, self.features)


def situation_of(cbr: Cbr, panels: Panels) -> Situation:
    """A feature that is null is one that the case does not have."""
    values = {name: _value(expression, panels) for name, expression in cbr.features.items()}
    features = {name: value for name, value in values.items() if value is not None}
    stated = _value(cbr.problem, panels) if cbr.problem else None
    listed = ", ".join(f"{name}: {text_of(value)}" for name, value in features.items())
    problem = "" if stated is None else text_of(stated).strip()
    return Situation(features, problem or listed or cbr.case_type)


def precedent_of(cbr: Cbr, state: State) -> Precedent:
    """Of a closed case, under its latest revision."""
    # A precedent never feeds on what its case recalled.
    episodic: dict[str, Json] = {
        **state.panels["episodic"],
        "memory": [],
        "precedents": [],
        "suggestion": None,
    }
    panels = {**state.panels, "episodic": episodic}
    situation = situation_of(cbr, panels)
    solution = (
        _value(cbr.solution, panels) if cbr.solution else ", ".join(episodic["goals"]) or None
    )
    outcome, confidence = str(state.ended), _UNREVISED
    if revision := state.revision:
        corrected = revision.solution is not None
        solution = revision.solution if corrected else solution
        outcome = "CONFIRMED" if revision.success else "CORRECTED" if corrected else "WRONG"
        confidence = 0.0 if outcome == "WRONG" else 1.0
    return Precedent(situation.features, situation.problem, solution, outcome, confidence)


def suggestion(precedents: Sequence[dict[str, Json]]) -> Json:
    """A vote, weighted by similarity and confidence. `support` counts those who back the winner."""
    ballots: dict[str, list[dict[str, Json]]] = {}
    for each in precedents:
        if each["solution"] is not None and _vote(each) > 0:
            ballots.setdefault(fingerprint(each["solution"]), []).append(each)
    if not ballots:
        return None
    weights = {key: sum(map(_vote, backers)) for key, backers in ballots.items()}
    winner = max(weights, key=weights.__getitem__)
    return {
        "solution": ballots[winner][0]["solution"],
        "confidence": round(weights[winner] / sum(weights.values()), 4),
        "support": len(ballots[winner]),
    }


def _vote(precedent: dict[str, Json]) -> float:
    return float(precedent["similarity"] * precedent["confidence"])


def _value(expression: Expression, panels: Panels) -> Json:
    """Learning enriches a case and never blocks it. Much is still unknown at a case's start."""
    try:
        return expression.value(panels)
    except CasehubError:
        case_id = panels["system"]["caseId"]
        logger.warning("%s fails in case %s, and is left out.", expression.label, case_id)
        return None
