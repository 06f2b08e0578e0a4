"""Each of Pydantic AI's durable operations, such as a request or a tool call, as a step."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.durable_exec import (
    JSON_CODEC,
    BoundDurableOperation,
    DurableOperation,
    DurableOperationBackend,
    JournalOperationNamer,
    ModelRequestId,
    ToolsetCallToolId,
    durable_unit_scope,
    record_durable_unit,
)
from pydantic_ai.messages import ModelResponse
from pydantic_ai.usage import RunUsage

from casehub.agents.journal import Journal
from casehub.agents.pydantic_ai.requests import require_whole
from casehub.jobs.work.steps import as_misuse
from casehub.values import Json

_Operation = DurableOperation[Any, Any, Any]


@dataclass
class StepBackend(DurableOperationBackend[dict[str, Any]]):
    """Steps have no settings, and need no registering."""

    agent: str

    def bind(self, operation: _Operation) -> BoundDurableOperation[Any, Any, Any]:
        return _StepOperation(self.agent, operation)

    def config_for_tool(
        self, operation: _Operation, *, tool: object | None, tool_name: str
    ) -> dict[str, Any]:
        return {}

    def registrations(self) -> Sequence[Callable[..., object]]:
        return ()


class _StepOperation:
    def __init__(self, agent: str, operation: _Operation) -> None:
        self._agent = agent
        self.operation = operation

    async def __call__(self, params: Any, *, config: object | None = None) -> Any:
        journal = Journal.current()
        if journal is None:
            return await self.operation.handler(params)
        name = self._step_name(journal, params)
        executed = False

        async def execute() -> Json:
            nonlocal executed
            executed = True
            with durable_unit_scope():
                result, used = await self._perform(params)
            with as_misuse(f'Step "{name}": '):
                record = {"result": self.operation.result_codec.dump(result)}
            return record | ({"usage": JSON_CODEC.dump(RunUsage, used)} if used else {})

        record = await journal.step(name, execute)
        record_durable_unit(executed=executed)
        if "usage" in record:
            params.ctx.usage.incr(JSON_CODEC.load(RunUsage, record["usage"]))
        return self.operation.result_codec.load(record["result"])

    async def _perform(self, params: Any) -> tuple[Any, RunUsage | None]:
        """The result, and what a tool has added to the usage, as by running another agent."""
        match self.operation.operation_id:
            case ToolsetCallToolId():
                # Tools run side by side, so each counts on a copy.
                before, after = deepcopy(params.ctx.usage), deepcopy(params.ctx.usage)
                own = replace(params, ctx=replace(params.ctx, usage=after))
                result = await self.operation.handler(own)
                return result, None if after == before else after - before
            case ModelRequestId(streaming=streaming):
                result = await self.operation.handler(params)
                # Half an answer, once recorded, would be given to every further attempt.
                response = result if isinstance(result, ModelResponse) else result.response
                require_whole(response, streamed=streaming)
                return result, None
        return await self.operation.handler(params), None

    def _step_name(self, journal: Journal, params: Any) -> str:
        """Stored with cases that wait, so it must stay as it is.

        It says where in the run the operation belongs, since calls that run side by side may begin
        in another order next time. It names no model: whichever one answered stands for them all.
        """
        match identity := self.operation.operation_id:
            case ModelRequestId():
                what = "model request"
            case ToolsetCallToolId():
                what = f"tool {params.name}"
            case _:
                what = JournalOperationNamer("").operation_name(identity).removeprefix("__")
        ctx: RunContext[Any] | None = getattr(params, "ctx", getattr(params, "run_context", None))
        if ctx is None:
            return f"{self._agent}: {what}"
        call = f", call {ctx.tool_call_id}" if ctx.tool_call_id else ""
        return f"{journal.run_label(self._agent, ctx.run_id)}: {what}, turn {ctx.run_step}{call}"
