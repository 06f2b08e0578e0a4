"""`WorkContext`: what a worker may know about its call."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from casehub.case.model.panels import Panels
from casehub.hub.hub import Hub
from casehub.jobs.calls import WorkCall
from casehub.limits import Limits
from casehub.values import admit, copy


class WorkContext:
    """A worker that takes a second argument is given one."""

    def __init__(self, call: WorkCall, hub_for: Callable[[WorkCall], Hub], limits: Limits) -> None:
        self.case_id = call.case_id
        self.tenant = call.tenant
        self.binding = call.item.binding
        self.attempt = call.item.attempt
        """From 1, for this worker."""
        self.idempotency_key = f"{call.case_id}-{call.item.id}"
        """The same on every attempt of a plan item, across crashes, reroutes and `retry`."""
        self._call = call
        self._hub_for = hub_for
        self._limits = limits

    @cached_property
    def hub(self) -> Hub:
        """Acts as an operator of the case's tenant."""
        return self._hub_for(self._call)

    def panels(self) -> dict[str, dict[str, Any]]:
        """A copy of every panel, as it was when the binding fired."""
        panels: Panels = copy(self._call.panels)
        return panels

    def record_usage(self, usage: dict[str, Any]) -> None:
        """Log what the work cost, such as tokens, with its result."""
        self._call.usage, _ = admit(usage, "The usage", self._limits)
