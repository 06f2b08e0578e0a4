"""A tool call that requires approval, as a task."""

import asyncio
from dataclasses import dataclass
from typing import Any

from pydantic_ai import DeferredToolRequests, DeferredToolResults, RunContext, ToolDenied
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.messages import ToolCallPart

from casehub import WorkContext
from casehub.jobs.work.waits import LEFT_OUT
from casehub.values import Json, encode

_ARGUMENTS_IN_TITLE = 100
_FORM = {
    "REJECTED": {
        "type": "object",
        "properties": {"reason": {"type": "string", "description": "what the model is told"}},
    }
}


@dataclass
class ApprovalTasks(AbstractCapability[Any]):
    work: WorkContext
    approvers: tuple[str, ...]

    def get_ordering(self) -> CapabilityOrdering:
        """Last, so that people are asked only what the agent's own handlers leave open."""
        return CapabilityOrdering(position="innermost")

    async def handle_deferred_tool_calls(
        self, ctx: RunContext[Any], *, requests: DeferredToolRequests
    ) -> DeferredToolResults | None:
        # Questions with one title are told apart by their order, which must be the same each run.
        calls = sorted(requests.approvals, key=lambda call: call.tool_call_id)
        if not calls:
            return None
        answers = await asyncio.gather(*(self._ask(call, requests) for call in calls))
        by_id = {call.tool_call_id: answer for call, answer in zip(calls, answers, strict=True)}
        return requests.build_results(
            approvals={id: _verdict(answer) for id, answer in by_id.items()},
            answered_by={id: answer["completedBy"] for id, answer in by_id.items()},
        )

    async def _ask(self, call: ToolCallPart, requests: DeferredToolRequests) -> dict[str, Json]:
        # The person sees what the tool will get, with its defaults, and not just what was sent.
        arguments = requests.validated_args.get(call.tool_call_id, call.args_as_dict())
        return await self.work.ask(
            _title(call),
            shows={"tool": call.tool_name, "arguments": arguments},
            outcomes=["APPROVED", "REJECTED"],
            form=_FORM,
            groups=self.approvers or LEFT_OUT,
        )


def _title(call: ToolCallPart) -> str:
    sent = ", ".join(
        f"{key}={encode(value).decode()}" for key, value in call.args_as_dict().items()
    )
    shown = sent if len(sent) <= _ARGUMENTS_IN_TITLE else f"{sent[:_ARGUMENTS_IN_TITLE]}…"
    return f"Allow {call.tool_name}({shown})?"


def _verdict(answer: dict[str, Json]) -> bool | ToolDenied:
    if answer["outcome"] == "APPROVED":
        return True
    return ToolDenied(f"A person refused this call: {answer.get('reason') or 'no reason given.'}")
