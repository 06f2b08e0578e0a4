"""Spans and metrics for cases and jobs. They cost next to nothing until an SDK is set up.

They carry ids and names, and never case data or error text. Each case has a trace of its own,
whose id is derived from the case's, so that every process knows it and nothing is stored.
"""

import hashlib
import time
from collections.abc import Awaitable, Callable
from functools import lru_cache

from opentelemetry import metrics, trace
from opentelemetry.context import Context

from casehub.case.model.jobs import Job
from casehub.case.rules.draft import Draft
from casehub.definition import Definition

_meter = metrics.get_meter("casehub")
_commands = _meter.create_counter("casehub.commands", description="Commands that were stored.")
_job_duration = _meter.create_histogram(
    "casehub.job.duration",
    unit="s",
    description="How long a job takes, the commit of its outcome included.",
    explicit_bucket_boundaries_advisory=[0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300],
)
_tracer = trace.get_tracer("casehub")


def is_on() -> bool:
    """Whether an SDK has been set up. Asking is slow, so the answer is kept for a second."""
    return _has_sdk(int(time.monotonic()))


@lru_cache(maxsize=1)
def _has_sdk(second: int) -> bool:
    providers = trace.get_tracer_provider(), metrics.get_meter_provider()
    return any("Proxy" not in type(provider).__name__ for provider in providers)


def starting(tenant: str, case_id: str, definition: Definition) -> None:
    """Link the case's trace to that of whoever starts it: a request, a worker or a parent."""
    starter = trace.get_current_span().get_span_context()
    links = [trace.Link(starter)] if starter.is_valid else []
    attributes = _of_case(tenant, case_id, definition)
    _tracer.start_span(
        "casehub.start", _trace_of(case_id), links=links, attributes=attributes
    ).end()


def committed(draft: Draft, commands: int) -> None:
    """A case outlives processes, so its span is made whole when it ends."""
    state = draft.state
    _commands.add(commands, {"tenant": state.tenant})
    if state.ended and not draft.before.ended:
        attributes = {
            **_of_case(state.tenant, state.case_id, draft.definition),
            "casehub.case.status": state.ended.value,
        }
        span = _tracer.start_span(
            "casehub.case",
            _trace_of(state.case_id),
            attributes=attributes,
            start_time=state.created_at * 1000,
        )
        span.end(end_time=state.updated_at * 1000)


async def job(job: Job, run: Callable[[Job], Awaitable[None]]) -> None:
    started = time.perf_counter()
    attributes = {
        "casehub.tenant": job.tenant,
        "casehub.case.id": job.case_id,
        "casehub.job.kind": job.kind,
        "casehub.job.address": " ".join(job.address.split()),
    }
    try:
        with _tracer.start_as_current_span(
            "casehub.job",
            _trace_of(job.case_id),
            attributes=attributes,
            record_exception=False,
            set_status_on_exception=False,
        ):
            await run(job)
    finally:
        _job_duration.record(
            time.perf_counter() - started, {"kind": job.kind, "tenant": job.tenant}
        )


def look_for_sdk() -> None:
    """Notice at once what has been set up by now."""
    _has_sdk.cache_clear()


def _of_case(tenant: str, case_id: str, definition: Definition) -> dict[str, str]:
    return {
        "casehub.tenant": tenant,
        "casehub.case.id": case_id,
        "casehub.case.definition": definition.qualified_name,
    }


def _trace_of(case_id: str) -> Context:
    hashed = hashlib.sha256(case_id.encode()).digest()
    trace_id, span_id = int.from_bytes(hashed[:16]), int.from_bytes(hashed[16:24])
    flags = trace.TraceFlags(trace.TraceFlags.SAMPLED if _is_sampled(trace_id) else 0)
    root = trace.SpanContext(trace_id, span_id, is_remote=False, trace_flags=flags)
    return trace.set_span_in_context(trace.NonRecordingSpan(root), Context())


def _is_sampled(trace_id: int) -> bool:
    """The host's sampler decides as it would for a root span. One by ratio goes by the id alone."""
    sampler = getattr(trace.get_tracer_provider(), "sampler", None)
    if sampler is None:
        return True
    return bool(sampler.should_sample(Context(), trace_id, "casehub.case").decision.is_sampled())
