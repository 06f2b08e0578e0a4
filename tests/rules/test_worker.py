import asyncio
from dataclasses import dataclass

from casehub import Principal, open_hub
from casehub.definition import parse_definition
from casehub.rules import WorkingMemoryBridge, rules_worker
from tests.rules import policy

DEFINITION = """
dsl: "0.1"
namespace: payments
name: screening
version: "1"
spec:
  capabilities:
    - {name: screen, inputProjection: "{}", outputProjection: "%s"}
  bindings:
    - {name: screen, when: .screening == null, capability: screen}
  completion: {doneWhen: .screening != null}
"""


def hub_with(worker, projection="{screening: .}"):
    definition = parse_definition(DEFINITION % projection)
    return open_hub(":memory:", definitions=[definition], workers=[worker])


async def screen(hub, context):
    case = await hub.start("screening", context["working"], semantic=context["semantic"])
    return await case.wait(timeout=60)


async def test_cases_of_several_tenants_at_once_each_get_their_own_conclusions(language):
    contexts = [policy.context(seed) | {"episodic": {"memory": []}} for seed in range(24)]
    async with hub_with(rules_worker("screen", policy.engine(language), policy.BRIDGE)) as hub:
        tenants = [
            hub.acting_as(Principal("app", tenant=tenant, roles={"operator"})) for tenant in "abc"
        ]
        views = await asyncio.gather(*map(screen, tenants * 8, contexts))
    assert [view.working["screening"] for view in views] == list(map(policy.expected, contexts))


async def test_a_value_that_does_not_fit_faults_the_case_with_its_path():
    context = policy.context(0)
    context["working"]["payment"]["amount"] = "900"
    async with hub_with(rules_worker("screen", policy.engine("clp"), policy.BRIDGE)) as hub:
        view = await screen(hub, context)
    assert view.status == "FAULTED"
    assert ".payment.amount is '900'" in str(view.fault)


async def test_rules_cannot_write_the_semantic_or_the_episodic_panel(engine_of):
    @dataclass
    class Limit:
        amount: int

    engine = engine_of(
        clp="(defrule lift ?limit <- (Limit (amount 5)) => (modify ?limit (amount 99)))",
        drl="rule lift when $l : Limit(amount == 5) then modify($l) { setAmount(99) } end",
    )
    bridge = WorkingMemoryBridge({Limit: ".semantic"}, conclusions=[Limit])
    projection = ".conclusions.Limit[0] | {screening: ., semantic: ., episodic: .}"
    async with hub_with(rules_worker("screen", engine, bridge), projection) as hub:
        view = await screen(hub, {"working": {}, "semantic": {"amount": 5}})
    assert (view.working["screening"], view.semantic) == ({"amount": 99}, {"amount": 5})
    assert "amount" not in view.episodic
