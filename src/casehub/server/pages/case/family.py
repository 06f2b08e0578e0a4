"""The cases above and below one."""

import re
from contextlib import suppress
from dataclasses import dataclass

from casehub import CaseSummary, CaseView, Hub, NotFound, Status
from casehub.errors import Damaged

_MOST_ROWS = 300


@dataclass(frozen=True, slots=True)
class SubCases:
    rows: list[CaseSummary]
    """Those that need attention first, and then by binding and key."""
    total: int = 0
    needy: int = 0
    completed: int = 0


async def ancestors(hub: Hub, view: CaseView) -> list[CaseView]:
    """From the root down, or from below the first that cannot be read."""
    found: list[CaseView] = []
    with suppress(NotFound, Damaged):
        while view.parent_id:
            view = await hub.case(view.parent_id).view()
            found.insert(0, view)
    return found


async def sub_cases(hub: Hub, view: CaseView) -> SubCases:
    newest = await hub.summaries(parent=view.id, limit=_MOST_ROWS)
    if not newest:
        return SubCases([])
    needy = await hub.summaries(parent=view.id, attention=True, limit=_MOST_ROWS)
    return SubCases(
        sorted({each.id: each for each in (*newest, *needy)}.values(), key=_place),
        total=await hub.count(parent=view.id),
        needy=await hub.count(parent=view.id, attention=True),
        completed=await hub.count(parent=view.id, status=Status.COMPLETED),
    )


def _place(row: CaseSummary) -> tuple[bool, str, str]:
    """Numbers in a key are padded, so that `line 9` comes before `line 10`."""
    key = re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), row.parent_key or "")
    return not row.attention, row.parent_binding or "", key
