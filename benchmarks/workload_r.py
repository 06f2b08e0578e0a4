"""R on casehub: W as people really write it.

The workers are plain functions of dataclasses. Each case has a start key, recalls and remembers
about one of 1,000 customers, and is awaited with `settle`, which includes the memory's write.
"""

import threading
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import count

from benchmarks import steps
from benchmarks.measuring import expect
from benchmarks.workloads import W
from casehub import open_hub, worker
from casehub.definition import parse_definition

CUSTOMERS = 1000

R = parse_definition(
    W.source.replace("name: w\n", "name: r\n")
    + """
episodic:
  memory: {domain: orders, entityId: .customer}
  remember:
    - {domain: orders, entityId: .customer, text: '"Order \\(.decision.number) was decided."'}
"""
)

_counting = threading.Lock()


@dataclass
class Request:
    number: int
    text: str


@dataclass
class Finding:
    number: int
    depth: int
    note: str


@dataclass
class ForIntake:
    request: Request


@dataclass
class ForReview:
    intake: Finding


@dataclass
class ForDecision:
    legal: Finding
    risk: Finding
    finance: Finding


@worker("intake")
def intake(input: ForIntake) -> Finding:
    _count("intake")
    return Finding(input.request.number, 1, steps.NOTE)


def review(input: ForReview) -> Finding:
    _count("review")
    return Finding(input.intake.number, input.intake.depth + 1, steps.NOTE)


@worker("decide")
def decide(input: ForDecision) -> Finding:
    _count("decide")
    reviews = input.legal, input.risk, input.finance
    [number] = {each.number for each in reviews}
    return Finding(number, sum(each.depth for each in reviews) + 1, steps.NOTE)


def _count(step):
    with _counting:
        steps.calls[step] += 1


WORKERS = [intake, *(worker(name, name=name)(review) for name in steps.REVIEWS), decide]


class Casehub:
    def __init__(self, hub):
        self.hub = hub
        self.numbers = count()

    async def w(self, request):
        number = next(self.numbers)
        input = {"request": request, "customer": f"customer:{number % CUSTOMERS}"}
        view = await (await self.hub.start("r", input, key=f"order-{number}")).settle()
        expect("R's status", (view.status, view.episodic["memoryStatus"]), ("COMPLETED", "ok"))
        return view.working["decision"]


@asynccontextmanager
async def open_system(address):
    """`address` is a path or a PostgreSQL URL."""
    async with open_hub(address, definitions=[R], workers=WORKERS) as hub:
        system = Casehub(hub)
        yield system
        remembered = [memory async for memory in hub.memory.export(tenant_id="default")]
        expect("The memories", len(remembered), next(system.numbers))
