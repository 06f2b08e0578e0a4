"""One tenant's backlog does not hold up another's work."""

import asyncio

import pytest

from casehub import Principal, worker
from tests.definitions import case_with, work
from tests.hub.stage import held, soon

CASE = case_with(work("a"), done=".a")


def operator_of(tenant, hub):
    return hub.acting_as(Principal("ana", tenant=tenant, roles={"operator"}))


async def test_tenants_take_turns_at_a_busy_worker(stage):
    one = held("a", concurrency=1)
    await stage.start(CASE, None, one)
    call = await one.call()
    for tenant, count in ("big", 10), ("small", 2):
        for _ in range(count):
            await operator_of(tenant, stage.hub).start("case")
    served = []
    for _ in range(4):
        call.result.set_result(True)
        call = await one.call()
        served.append(call.work.tenant)
    assert served == ["big", "small", "big", "small"]


@pytest.mark.parametrize("after", [{}, {"after": "PT1H"}], ids=["work", "timers"])
async def test_a_stored_backlog_does_not_go_before_another_tenants_later_job(stage, after):
    served, many = [], 1000

    @worker("a", concurrency=50)
    async def a(input, work):
        served.append(work.tenant)
        return True

    await stage.open(case_with(work("a", **after), done=".a"), workers=[a])
    hub = await stage.restart(workers=[])
    await asyncio.gather(*(operator_of("big", hub).start("case") for _ in range(many)))
    await stage.advance(seconds=1)
    urgent = await operator_of("small", hub).start("case")
    await stage.close()
    await stage.advance(hours=2)
    hub = await stage.restart(workers=[a])
    await soon(operator_of("small", hub).case(urgent.id).wait())
    assert served.index("small") < many / 2
