"""A small application whose cases recall, remember, ask people and leave precedents."""

import asyncio

from casehub.memory import MemoryBackend, MemoryInput, MemoryQuery
from casehub.memory.backends.sqlite import InProcessBackend
from tests.definitions import define

ORDER = define(
    """
    cbr: {features: {size: .size}, problem: .customer, solution: .decision.outcome}
    bindings:
      - name: decide
        when: .decision == null
        humanTask:
          title: "Order of #{customer}"
          inputMapping: "{customer, like: .episodic.precedents}"
          outputMapping: "{decision: .}"
    completion: {doneWhen: .decision != null}
    """,
    name="order",
    top="""
    episodic:
      memory: {domain: shop, entityId: '"customer:" + .customer'}
      remember:
        - on: close
          domain: shop
          entityId: '"customer:" + .customer'
          text: .customer + " bought"
    """,
)


async def order(hub, customer, *, close=True, **options):
    case = await hub.start("order", {"customer": customer, "size": 1}, **options)
    if close:
        [task] = await hub.tasks(case_id=case.id)
        await hub.complete_task(task.id, "SHIP", data={"to": customer})
    return case


def fact(customer, text, tenant="default"):
    return MemoryInput(entity_id=f"customer:{customer}", domain="shop", tenant_id=tenant, text=text)


async def facts(hub, customer):
    entity, tenant = f"customer:{customer}", hub.principal.tenant
    query = MemoryQuery(entity_ids=[entity], domain="shop", tenant_id=tenant)
    return [memory.text for memory in await hub.memory.query(query)]


class Unreliable(MemoryBackend):
    """A real backend that can be taken down, and whose writes can be held in flight."""

    out_of_reach = ("The vendor's audit trail.",)

    def __init__(self):
        self.real = InProcessBackend(None)
        self.down = False
        self.writing, self.may_write = asyncio.Event(), asyncio.Event()
        self.may_write.set()

    def _check(self):
        if self.down:
            raise ConnectionError

    async def write(self, memories):
        self._check()
        self.writing.set()
        await self.may_write.wait()
        return await self.real.write(memories)

    async def query(self, query):
        self._check()
        return await self.real.query(query)

    async def scan(self, selection):
        self._check()
        async for page in self.real.scan(selection):
            yield page

    async def erase(self, selection):
        self._check()
        return await self.real.erase(selection)
