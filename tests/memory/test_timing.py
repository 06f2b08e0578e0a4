import json
import subprocess
import sys

# A process has one meter provider for life, so this one gets a process of its own.
PROGRAM = """
import contextlib, json
from opentelemetry import metrics
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from casehub.errors import CasehubError
from casehub.memory import MemoryInput, MemoryQuery, open_memory_blocking
from tests.memory.backends_of_others import failing

reader = InMemoryMetricReader()
metrics.set_meter_provider(MeterProvider([reader]))
down = failing(OSError())
for backend, tenant in [("none:", "default"), ("memory:", "other"), (down, "default")]:
    where = {"domain": "d", "tenant_id": tenant}
    fact = MemoryInput(entity_id="e", text="Text", **where)
    with open_memory_blocking(backend) as memory:
        for operation in [
            lambda: memory.store(fact),
            lambda: memory.store_all([fact]),
            lambda: memory.query(MemoryQuery(entity_ids=["e"], **where)),
            lambda: memory.erase("e", **where),
            lambda: memory.erase_by_id("1", tenant_id=tenant),
            lambda: memory.erase_entity("e", tenant_id=tenant),
            lambda: memory.erase_entity_across_tenants("e", tenant_ids=[tenant]),
        ]:
            with contextlib.suppress(CasehubError):
                operation()
[metric] = reader.get_metrics_data().resource_metrics[0].scope_metrics[0].metrics
print(json.dumps([metric.name, [[dict(p.attributes), p.count] for p in metric.data.data_points]]))
"""
ERASURES = ["erase", "erase_by_id", "erase_entity", "erase_entity_across_tenants"]


def test_each_operation_is_timed_once_with_its_outcome(pytestconfig):
    output = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=pytestconfig.rootpath)
    name, points = json.loads(output)
    seen = {(tags["backend"], tags["operation"]): (tags["outcome"], n) for tags, n in points}
    outcomes = {"none": "ok", "in-process": "denied", "scripted": "unavailable"}
    expected = {
        (backend, operation): (outcome, 1)
        for backend, outcome in outcomes.items()
        for operation in ["store", "store_all", "query", *ERASURES]
    }
    assert name == "casehub.memory.duration"
    assert seen == expected | {("in-process", "erase_entity_across_tenants"): ("ok", 1)}
