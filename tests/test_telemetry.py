"""OpenTelemetry's providers can be set only once in a process, so this runs in one of its own."""

import json
import subprocess
import sys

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
