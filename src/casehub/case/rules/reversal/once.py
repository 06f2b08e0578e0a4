"""The faults of work marked `once` whose evidence has changed. A retry accepts the old evidence."""

import re

from casehub.case.model.state import Item, State
from casehub.case.rules.draft import MARKED_ONCE, Draft, fault_subject

_AFTER_SUBJECT = f" is {MARKED_ONCE} and "


def fault(draft: Draft, item: Item, story: str) -> None:
    draft.fault(f"{fault_subject(item)}{_AFTER_SUBJECT}{story}", item.binding)


def faults(state: State) -> list[str]:
    """The log keeps only a fault's text. Any text may quote these words, but only such a fault
    has them straight after the name of one of the case's items."""
    worded = [text for text in dict.fromkeys(state.faults) if _AFTER_SUBJECT in text]
    if not worded:
        return []
    subjects = {fault_subject(item) for items in state.items.values() for item in items.values()}
    return [
        text
        for text in worded
        if any(text[: found.start()] in subjects for found in re.finditer(_AFTER_SUBJECT, text))
    ]
