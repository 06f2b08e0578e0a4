"""Digests of whole floats, and an index of letters with strokes, as the first release stores them.

Made once, with that release installed: python -m tests.releases.spellings
"""

from casehub import open_hub
from casehub.definition import parse_definition
from casehub.memory import MemoryInput
from tests.releases.story import keep, shown

ORDER = """
name: order
spec:
  bindings:
    - name: review
      when: .review == null
      evidence: .order
      humanTask: {inputMapping: "{order}", outputMapping: "{review: .}"}
    - name: ship
      when: .review != null and .ship == null
      humanTask: {inputMapping: "{order}", outputMapping: "{ship: .}"}
"""
TEXTS = ["Moved to Łódź.", "Bjørn zahlt die Rechnungen.", "Nothing but ASCII."]


async def tell(db):
    async with open_hub(db, definitions=[parse_definition(ORDER)]) as hub:
        case = await hub.start("order", {"order": {"amount": 900.0, "count": 2}}, key="start")
        await case.signal("note", [1.0, 2], key="note")
        [review] = await hub.tasks()
        await hub.complete_task(review.id, "APPROVED")
        [ship] = await hub.tasks()
        for text in TEXTS:
            memory = MemoryInput(entity_id="ana", domain="notes", tenant_id="default", text=text)
            await hub.memory.store(memory)
        return {"case": case.id, "task": ship.id, "views": await shown(hub)}


if __name__ == "__main__":
    keep("format-1-spellings", tell)
