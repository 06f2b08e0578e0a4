"""A durable case engine, with a memory that learns."""

from typing import TYPE_CHECKING

from casehub.lazy import lazy_exports

if TYPE_CHECKING:
    from casehub.case.explanation import Explanation
    from casehub.case.state import Status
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
    from casehub.identity import LOCAL, Principal
    from casehub.learning import CbrCaseEntry, TrustScore
    from casehub.limits import Limits
    from casehub.runtime.case import Case
    from casehub.runtime.events import (
        CaseEnded,
        Event,
        PlanItemCompleted,
        PlanItemDeclined,
        PlanItemFailed,
    )
    from casehub.runtime.hub import Hub
    from casehub.runtime.observers import Observer, observer
    from casehub.runtime.opening import open_hub
    from casehub.runtime.views import CaseView, Migration, Pruning, Receipt, RosterEntry, Task
    from casehub.runtime.workers import Decline, WorkContext, Worker, worker
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "casehub.case.explanation": ("Explanation"),
            "casehub.case.state": ("Status"),
            "casehub.definition": ("Definition load_definition"),
            "casehub.errors": (
                "CasehubError Conflict DefinitionError InvalidInput MemoryUnavailable "
                "NotFound PermissionDenied StorageError"
            ),
            "casehub.identity": ("LOCAL Principal"),
            "casehub.learning": ("CbrCaseEntry TrustScore"),
            "casehub.limits": ("Limits"),
            "casehub.runtime.case": ("Case"),
            "casehub.runtime.events": (
                "CaseEnded Event PlanItemCompleted PlanItemDeclined PlanItemFailed"
            ),
            "casehub.runtime.hub": ("Hub"),
            "casehub.runtime.observers": ("Observer observer"),
            "casehub.runtime.opening": ("open_hub"),
            "casehub.runtime.views": ("CaseView Migration Pruning Receipt RosterEntry Task"),
            "casehub.runtime.workers": ("Decline WorkContext Worker worker"),
        },
    )

__all__ = [
    "LOCAL",
    "Case",
    "CaseEnded",
    "CaseView",
    "CasehubError",
    "CbrCaseEntry",
    "Conflict",
    "Decline",
    "Definition",
    "DefinitionError",
    "Event",
    "Explanation",
    "Hub",
    "InvalidInput",
    "Limits",
    "MemoryUnavailable",
    "Migration",
    "NotFound",
    "Observer",
    "PermissionDenied",
    "PlanItemCompleted",
    "PlanItemDeclined",
    "PlanItemFailed",
    "Principal",
    "Pruning",
    "Receipt",
    "RosterEntry",
    "Status",
    "StorageError",
    "Task",
    "TrustScore",
    "WorkContext",
    "Worker",
    "load_definition",
    "observer",
    "open_hub",
    "worker",
]
