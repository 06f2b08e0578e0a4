"""The picture at the top of a case's page."""

from dataclasses import dataclass

from casehub import CasePlan
from casehub.server.pages.case.picture import Mark, draw


@dataclass
class Start:
    amount: int


def test_a_step_of_a_plan_is_drawn_after_those_that_it_waits_for():
    plan = CasePlan("loan", input=Start)
    plan.worker(lambda amount: amount, name="cover")
    plan.worker(lambda cover: cover, name="offer")
    plan.worker(lambda offer=None: offer, name="letter")
    marks = {("binding", name): Mark("done", "", "") for name in plan.definition.bindings}
    across, _ = draw(plan.definition, marks, whole=True)
    cover, offer, letter = across.boxes
    assert cover.x < offer.x < letter.x
    assert len(across.arrows) == 2
