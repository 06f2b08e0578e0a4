"""OpenTelemetry's providers can be set only once in a process, so this runs in one of its own."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = """
import asyncio, json
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from casehub import open_hub, worker
from casehub.definition import parse_definition

spans, reader, provider = InMemorySpanExporter(), InMemoryMetricReader(), TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(spans))
trace.set_tracer_provider(provider)
metrics.set_meter_provider(MeterProvider([reader]))

definition = parse_definition('''
name: case
spec:
  capabilities: [{name: step}]
  bindings: [{name: step, when: .done == null, capability: step}]
  completion: {doneWhen: .done}
''')

@worker("step", backoff=0)
def step(input, work):
    with trace.get_tracer("user").start_as_current_span("inner"):
        pass
    if work.attempt == 1:
        raise ValueError(input["secret"])
    return {"done": True}

async def main():
    async with open_hub(":memory:", definitions=[definition], workers=[step]) as hub:
        await (await hub.start("case", {"secret": "hunter2"})).wait()

asyncio.run(main())
print(json.dumps({
    "spans": [json.loads(span.to_json()) for span in spans.get_finished_spans()],
    "metrics": json.loads(reader.get_metrics_data().to_json()),
}))
"""


def test_cases_and_jobs_leave_spans_and_metrics_that_hold_no_case_data():
    ran = subprocess.run([sys.executable, "-c", PROGRAM], stdout=subprocess.PIPE, check=True)
    told = json.loads(ran.stdout)
    spans = {
        name: [span for span in told["spans"] if span["name"] == name]
        for name in ("casehub.case", "casehub.job", "inner")
    }
    [scope] = told["metrics"]["resource_metrics"][0]["scope_metrics"]
    points = {each["name"]: each["data"]["data_points"][0] for each in scope["metrics"]}

    assert [each["attributes"]["casehub.case.status"] for each in spans["casehub.case"]] == [
        "COMPLETED"
    ]
    assert {each["parent_id"] for each in spans["inner"]} == {
        each["context"]["span_id"] for each in spans["casehub.job"]
    }
    assert (points["casehub.commands"]["value"], points["casehub.job.duration"]["count"]) == (3, 2)
    assert b"hunter2" not in ran.stdout


TRACING = """
import asyncio, json
import httpx
from fastapi import FastAPI
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, sampling
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from casehub import Principal, open_hub
from casehub.server import create_app
from tests.definitions import case_with, sub_case, work
from tests.hub.stage import giving

spans, provider = InMemorySpanExporter(), TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(spans))
trace.set_tracer_provider(provider)
definitions = [
    case_with(sub_case("part", "child"), done=".step"),
    case_with(work("step"), name="child", done=".step"),
]

def drained():
    found = [json.loads(span.to_json()) for span in spans.get_finished_spans()]
    spans.clear()
    return found

async def main():
    told = {}
    async with open_hub(":memory:", definitions=definitions, workers=[giving("step")]) as hub:
        with trace.get_tracer("user").start_as_current_span("request"):
            case = await hub.start("case")
        await case.settle()
        told["family"] = drained()

        token = await hub.tokens.create(Principal("ana"))
        host = FastAPI()
        host.mount("/", create_app(hub))
        for name, app in {"alone": create_app(hub), "mounted": host}.items():
            async with httpx.AsyncClient(
                transport=httpx.ASGITransport(app),
                base_url="http://test",
                headers={"Authorization": f"Bearer {token}"},
            ) as client:
                await client.get("/signin?code=hunter2")
                counted = await client.get("/api/v1/memories/count?entity_id=hunter2")
                counted.raise_for_status()
            told[name] = drained()

        provider.sampler = sampling.DEFAULT_OFF
        await (await hub.start("case")).settle()
        told["unsampled"] = drained()
    print(json.dumps(told))

asyncio.run(main())
"""


@pytest.fixture(scope="module")
def traced():
    root = Path(__file__).parents[1]
    ran = subprocess.run(
        [sys.executable, "-c", TRACING], stdout=subprocess.PIPE, check=True, cwd=root
    )
    return json.loads(ran.stdout)


def test_a_cases_spans_share_a_trace_that_is_linked_to_its_starters(traced):
    traces = {}
    for span in traced["family"]:
        owner = span["attributes"].get("casehub.case.id", "request")
        traces.setdefault(owner, set()).add(span["context"]["trace_id"])
    parent, child = (span for span in traced["family"] if span["name"] == "casehub.start")

    def linked(span):
        return {link["context"]["trace_id"] for link in span["links"]}

    assert [len(ids) for ids in traces.values()] == [1, 1, 1]
    assert linked(parent) == traces["request"]
    assert linked(child) == {parent["context"]["trace_id"]} != {child["context"]["trace_id"]}


def test_the_hosts_sampler_decides_on_a_cases_trace(traced):
    assert traced["unsampled"] == []


@pytest.mark.parametrize("served", ["alone", "mounted"])
def test_no_span_holds_a_query_string(traced, served):
    assert "/signin" in str(traced[served])
    assert "hunter2" not in str(traced[served])
