"""Whom a case is about, and what it leaves in memory."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from casehub.case.model import facts
from casehub.case.model.panels import Panels
from casehub.case.model.reader import Unusable, names, text_of
from casehub.case.rules.draft import Draft
from casehub.definition import Definition, Remember
from casehub.errors import CasehubError, InvalidInput
from casehub.expr import Expression
from casehub.values import check_name, whole


def note_subjects(draft: Draft, definition: Definition) -> None:
    """Subjects only ever grow: the log still holds the data of one that is no longer named."""
    panels = draft.state.panels
    for entity in definition.entities:
        if draft.touches(entity.reads):
            # What a rule will be about may not be known yet. The rule itself reports its errors.
            with suppress(CasehubError):
                _note(draft, names(entity, panels))
    for subject in definition.subjects:
        if draft.touches(subject.reads):
            _note(draft, names(subject, panels))


def _note(draft: Draft, entities: Iterable[str]) -> None:
    new = tuple({entity: None for entity in entities if entity not in draft.state.subjects})
    if new:
        draft.emit(facts.SubjectsNoted(new))


def memories(draft: Draft, binding: str | None, panels: Panels) -> list[facts.MemoryQueued]:
    """What to remember after a result of `binding`, or with None at the close of the case."""
    return [
        memory
        for rule in draft.definition.remember
        if rule.on == binding and (rule.when is None or rule.when.holds(panels))
        for memory in _memories(draft, rule, panels)
    ]


def _memories(draft: Draft, rule: Remember, panels: Panels) -> list[facts.MemoryQueued]:
    text = rule.text.value(panels)
    if text is None:
        return []
    limit = draft.limits.memory_text_bytes
    if not 0 < len(text_of(text).strip().encode()) <= limit:
        raise Unusable(rule.text, text, f"1 to {limit:,} bytes (the limit memory_text_bytes)")
    values = {name: expression.value(panels) for name, expression in rule.attributes.items()}
    attributes = {name: text_of(value) for name, value in values.items() if value is not None}
    key = _key(rule.key, panels) if rule.key else None
    return [
        facts.MemoryQueued(entity, rule.domain, text_of(text), attributes, key)
        for entity in names(rule.entity, panels)
    ]


def _key(expression: Expression, panels: Panels) -> str | None:
    value = whole(expression.value(panels))
    if value is None:
        return None
    try:
        return check_name(str(value) if type(value) is int else value, "a key")
    except InvalidInput:
        raise Unusable(expression, value, "a name, a whole number or null") from None


def queue(draft: Draft, queued: Sequence[facts.MemoryQueued]) -> None:
    for memory in queued:
        _note(draft, [memory.entity])
        draft.emit(memory)
