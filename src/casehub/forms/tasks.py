"""Which form each of a task's outcomes has."""

from dataclasses import dataclass

from casehub.definition.forms import form_for
from casehub.forms.builder import fill
from casehub.forms.fields import Form, Typed
from casehub.queries.views import Task
from casehub.values import Json, same

_NOTHING: Json = {"properties": {}}


@dataclass(frozen=True, slots=True)
class Section:
    """Outcomes that ask the same, and so share a form."""

    outcomes: list[str]
    schema: Json

    def fill(self, typed: Typed) -> Form:
        return fill(self.schema, typed, name="".join(self.outcomes[:1]))


def sections_of(task: Task) -> list[Section]:
    if not task.outcomes:
        # With neither a form nor an outcome, the data is all that the answer can say.
        schema = form_for(task.form, None)
        return [Section([], schema if isinstance(schema, dict) else {})]
    sections: list[Section] = []
    for outcome in task.outcomes:
        schema = form_for(task.form, outcome)
        schema = schema if isinstance(schema, dict) and schema else _NOTHING
        if alike := next((each for each in sections if same(each.schema, schema)), None):
            alike.outcomes.append(outcome)
        else:
            sections.append(Section([outcome], schema))
    return sections


def section_for(task: Task, outcome: str | None) -> Section:
    """An outcome that the task does not have asks nothing, and is the hub's to refuse."""
    found = (each for each in sections_of(task) if outcome in each.outcomes or not each.outcomes)
    return next(found, Section([], _NOTHING))
