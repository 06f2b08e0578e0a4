"""What becomes of a state when people take tasks, give them up, and comment."""

from casehub.case.model import facts
from casehub.case.model.fold.effects import Effects
from casehub.case.model.fold.panel_writer import PanelWriter
from casehub.case.model.state import Assignee, State, slot_of

EFFECTS = Effects()


@EFFECTS.add
def _claimed(state: State, writer: PanelWriter, fact: facts.TaskClaimed) -> None:
    _give(state, fact.task, fact.actor, fact.audiences)


@EFFECTS.add
def _assigned(state: State, writer: PanelWriter, fact: facts.TaskAssigned) -> None:
    _give(state, fact.task, fact.assignee, ())


@EFFECTS.add
def _inherited(state: State, writer: PanelWriter, fact: facts.TaskInherited) -> None:
    _give(state, fact.task, fact.assignee, state.own_assignees().pop(fact.replaces).audiences)


@EFFECTS.add
def _released(state: State, writer: PanelWriter, fact: facts.TaskReleased) -> None:
    del state.own_assignees()[fact.task]
    state.touched.add(fact.task)


@EFFECTS.add
def _commented(state: State, writer: PanelWriter, fact: facts.Commented) -> None:
    state.comments += (state.seq,)


def _give(state: State, task: int, person: str, audiences: tuple[str, ...]) -> None:
    state.own_assignees()[task] = Assignee(person, slot_of(state.asking[task]), audiences)
    state.touched.add(task)
