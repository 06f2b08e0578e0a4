"""`/metrics`, in Prometheus's text format. A token sees its own tenant's numbers.

Gauges are counted in the database, so they cover every process. Counters and histograms come from
OpenTelemetry and cover this one. Those that name no tenant mix all of them, and go only to the
operators of the tenant that runs the server.
"""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from fastapi import APIRouter, Response
from opentelemetry import metrics
from opentelemetry.exporter.prometheus import PrometheusMetricReader
from opentelemetry.sdk.metrics import MeterProvider
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric

from casehub import Status
from casehub.identity import OPERATOR
from casehub.server.access import Caller, TheCaller

router = APIRouter(include_in_schema=False)


@cache
def collect_measurements() -> None:
    """Have OpenTelemetry keep what is measured. A process that has set it up is left alone."""
    if not isinstance(metrics.get_meter_provider(), MeterProvider):
        metrics.set_meter_provider(MeterProvider(metric_readers=[PrometheusMetricReader()]))


@dataclass
class _Scrape:
    families: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families


@router.get("/metrics")
async def scrape(caller: TheCaller) -> Response:
    families = [*await _gauges(caller), *_measurements(caller)]
    return Response(generate_latest(_Scrape(families)), media_type=CONTENT_TYPE_LATEST)


async def _gauges(caller: Caller) -> list[Metric]:
    hub, tenant = caller.hub, caller.tenant
    cases = GaugeMetricFamily("casehub_cases", "Cases by status.", labels=["tenant", "status"])
    for status in Status:
        cases.add_metric([tenant, status], await hub.count(status=status))
    stalled = GaugeMetricFamily(
        "casehub_cases_stalled", "Cases that wait for nothing known.", labels=["tenant"]
    )
    stalled.add_metric([tenant], await hub.count(stalled=True))
    jobs = GaugeMetricFamily(
        "casehub_jobs", "Jobs that are not done.", labels=["tenant", "address", "state"]
    )
    for address, counts in (await hub.count_jobs()).items():
        for state, count in counts._asdict().items():
            jobs.add_metric([tenant, address, state], count)
    return [cases, stalled, jobs]


def _measurements(caller: Caller) -> Iterator[Metric]:
    tenants = {caller.tenant, None} if caller.is_host(OPERATOR) else {caller.tenant}
    for family in REGISTRY.collect():
        visible = copy.copy(family)
        visible.samples = [each for each in family.samples if each.labels.get("tenant") in tenants]
        if visible.samples:
            yield visible
