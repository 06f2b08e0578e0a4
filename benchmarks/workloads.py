"""W and Loop on casehub, through its public interface.

Each peer's module has the same shape: `open_system(address)` gives an object whose `w(request)`
returns the decision and whose `loop(context, steps)` returns the count, once that is on disk.
"""

from contextlib import asynccontextmanager

from benchmarks import steps
from casehub import open_hub, worker
from casehub.definition import parse_definition

W = parse_definition("""
namespace: benchmarks
name: w
version: "1"
spec:
  capabilities:
    - {name: intake, inputProjection: "{request}", outputProjection: "{intake: .}"}
    - {name: legal, inputProjection: "{intake}", outputProjection: "{legal: .}"}
    - {name: risk, inputProjection: "{intake}", outputProjection: "{risk: .}"}
    - {name: finance, inputProjection: "{intake}", outputProjection: "{finance: .}"}
    - {name: decide, inputProjection: "{legal, risk, finance}", outputProjection: "{decision: .}"}
  bindings:
    - {name: intake, capability: intake, when: .intake == null}
    - {name: legal, capability: legal, when: .intake != null and .legal == null}
    - {name: risk, capability: risk, when: .intake != null and .risk == null}
    - {name: finance, capability: finance, when: .intake != null and .finance == null}
    - name: decide
      capability: decide
      when: .legal != null and .risk != null and .finance != null and .decision == null
  completion: {doneWhen: .decision != null}
""")

LOOP = parse_definition("""
namespace: benchmarks
name: loop
version: "1"
spec:
  limits: {maxFirings: 1000000}
  capabilities:
    - {name: increment, inputProjection: "{count}", outputProjection: "{count}"}
  bindings:
    - {name: increment, capability: increment, when: .count < .steps}
  completion: {doneWhen: .count == .steps}
""")


@worker("intake")
async def intake(input):
    return await steps.intake(input["request"])


async def review(input):
    return await steps.review(input["intake"])


@worker("decide")
async def decide(input):
    return await steps.decide([input[name] for name in steps.REVIEWS])


@worker("increment")
async def increment(input):
    return {"count": steps.increment(input["count"])}


WORKERS = [intake, *(worker(name, name=name)(review) for name in steps.REVIEWS), decide, increment]


class Casehub:
    def __init__(self, hub):
        self.hub = hub

    async def w(self, request):
        return (await self._run("w", {"request": request}))["decision"]

    async def loop(self, context, steps):
        return (await self._run("loop", {"context": context, "count": 0, "steps": steps}))["count"]

    async def _run(self, name, input):
        case = await self.hub.start(name, input)
        view = await case.wait()
        if view.status != "COMPLETED":
            raise RuntimeError(f"A case of {name} is {view.status}: {view.fault}")
        return view.working


@asynccontextmanager
async def open_system(address):
    """`address` is a path or a PostgreSQL URL."""
    async with open_hub(address, definitions=[W, LOOP], workers=WORKERS) as hub:
        yield Casehub(hub)
