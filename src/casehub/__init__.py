"""A durable case engine, with a memory that learns."""

from typing import TYPE_CHECKING

from casehub.lazy import lazy_exports, lazy_names

if TYPE_CHECKING:
    from casehub.case.explain.explanation import Explanation
    from casehub.case.model.state import Status
    from casehub.definition import Definition, load_definition
    from casehub.errors import (
        CasehubError,
        Conflict,
        DefinitionError,
        InvalidInput,
        MemoryUnavailable,
        NotFound,
        PermissionDenied,
        StorageError,
    )
    from casehub.hub.case import BlockingCase, Case
    from casehub.hub.copy import copy_hub
    from casehub.hub.hub import BlockingHub, Hub
    from casehub.hub.open import open_hub, open_hub_blocking
    from casehub.hub.work_context import WorkContext
    from casehub.identity import LOCAL, Principal
    from casehub.jobs.observer import Observer, observer
    from casehub.jobs.worker import Decline, GiveUp, RetryAfter, Worker, worker
    from casehub.learning import CbrCaseEntry, TrustScore
    from casehub.limits import Limits
    from casehub.plans.plan import CasePlan
    from casehub.queries.events import (
        CaseEnded,
        Event,
        PlanItemCompleted,
        PlanItemDeclined,
        PlanItemFailed,
    )
    from casehub.queries.filters import CaseFilter
    from casehub.queries.stats.results import BindingStats, MilestoneStats, Stats, WeekStats
    from casehub.queries.views import (
        BulkResult,
        CaseSummary,
        CaseView,
        Comment,
        FaultGroup,
        Migration,
        Pruning,
        Receipt,
        RosterEntry,
        Task,
    )
    from casehub.replay.results import Comparison, Replay
else:
    __dir__ = lazy_names(__name__)
    __getattr__ = lazy_exports(
        __name__,
        {
            "casehub.case.explain.explanation": "Explanation",
            "casehub.case.model.state": "Status",
            "casehub.definition": "Definition load_definition",
            "casehub.errors": (
                "CasehubError Conflict DefinitionError InvalidInput MemoryUnavailable "
                "NotFound PermissionDenied StorageError"
            ),
            "casehub.identity": "LOCAL Principal",
            "casehub.learning": "CbrCaseEntry TrustScore",
            "casehub.limits": "Limits",
            "casehub.plans.plan": "CasePlan",
            "casehub.hub.case": "BlockingCase Case",
            "casehub.queries.events": (
                "CaseEnded Event PlanItemCompleted PlanItemDeclined PlanItemFailed"
            ),
            "casehub.hub.copy": "copy_hub",
            "casehub.hub.hub": "BlockingHub Hub",
            "casehub.jobs.observer": "Observer observer",
            "casehub.hub.open": "open_hub open_hub_blocking",
            "casehub.queries.filters": "CaseFilter",
            "casehub.queries.stats.results": "BindingStats MilestoneStats Stats WeekStats",
            "casehub.queries.views": (
                "BulkResult CaseSummary CaseView Comment FaultGroup "
                "Migration Pruning Receipt RosterEntry Task"
            ),
            "casehub.jobs.worker": "Decline GiveUp RetryAfter Worker worker",
            "casehub.replay.results": "Comparison Replay",
            "casehub.hub.work_context": "WorkContext",
        },
    )

__all__ = [
    "LOCAL",
    "BindingStats",
    "BlockingCase",
    "BlockingHub",
    "BulkResult",
    "Case",
    "CaseEnded",
    "CaseFilter",
    "CasePlan",
    "CaseSummary",
    "CaseView",
    "CasehubError",
    "CbrCaseEntry",
    "Comment",
    "Comparison",
    "Conflict",
    "Decline",
    "Definition",
    "DefinitionError",
    "Event",
    "Explanation",
    "FaultGroup",
    "GiveUp",
    "Hub",
    "InvalidInput",
    "Limits",
    "MemoryUnavailable",
    "Migration",
    "MilestoneStats",
    "NotFound",
    "Observer",
    "PermissionDenied",
    "PlanItemCompleted",
    "PlanItemDeclined",
    "PlanItemFailed",
    "Principal",
    "Pruning",
    "Receipt",
    "Replay",
    "RetryAfter",
    "RosterEntry",
    "Stats",
    "Status",
    "StorageError",
    "Task",
    "TrustScore",
    "WeekStats",
    "WorkContext",
    "Worker",
    "copy_hub",
    "load_definition",
    "observer",
    "open_hub",
    "open_hub_blocking",
    "worker",
]
