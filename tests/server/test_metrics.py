from prometheus_client.parser import text_string_to_metric_families

from casehub import Principal
from tests.server.payments import payment
from tests.server.running import OPERATOR, STRANGER, VIEWER, running


async def scrape(server, principal):
    text = (await (await server.client_of(principal)).get("/metrics")).text
    return [each for family in text_string_to_metric_families(text) for each in family.samples]


def values(samples, name, label):
    return {each.labels[label]: each.value for each in samples if each.name == name and each.value}


async def test_gauges_count_the_callers_cases_by_status(stored_server):
    server = stored_server
    await server.paid_case()
    await server.waiting_case()
    await server.hub.start("fraud-check", payment(amount=None))
    await (await server.hub.acting_as(STRANGER).start("fraud-check", payment())).settle()

    ours, theirs = await scrape(server, VIEWER), await scrape(server, STRANGER)

    assert values(ours, "casehub_cases", "status") == {"COMPLETED": 1, "WAITING": 2}
    assert values(ours, "casehub_cases_stalled", "tenant") == {"default": 1}
    assert values(theirs, "casehub_cases", "status") == {"WAITING": 1}
    assert values(theirs, "casehub_cases_stalled", "tenant") == {}


async def test_gauges_count_the_callers_jobs(db):
    async with running(db):
        pass
    async with running(db, workers=[]) as server:
        await server.hub.start("fraud-check", payment())
        assert values(await scrape(server, VIEWER), "casehub_jobs", "state") == {"due": 1}
        assert values(await scrape(server, STRANGER), "casehub_jobs", "state") == {}


async def test_the_servers_own_operators_see_commands_jobs_and_memory_timings(server):
    await server.paid_case()
    assert {each.name for each in await scrape(server, OPERATOR)} >= {
        "casehub_commands_total",
        "casehub_job_duration_seconds_count",
        "casehub_memory_duration_seconds_count",
    }


async def test_no_series_of_another_tenant_or_of_all_reaches_a_token(server):
    odd = Principal("sam", tenant='a "quoted\\" tenant', roles={"admin"})
    await server.paid_case()
    await (await server.hub.acting_as(odd).start("fraud-check", payment())).settle()
    theirs = await scrape(server, odd)
    assert {each.labels.get("tenant") for each in theirs} == {odd.tenant}
    assert "casehub_commands_total" in {each.name for each in theirs}
    assert odd.tenant not in {each.labels.get("tenant") for each in await scrape(server, OPERATOR)}
