"""`CasehubDurability`: a worker's steps, as one of Pydantic AI's durable engines."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from pydantic_ai.durable_exec import (
    JSON_CODEC,
    BaseDurabilityCapability,
    DurabilityEngineSpec,
    DurableOperationBackend,
    ExternalEventError,
    ExternalEventWaiter,
    conversation_id_from_run_id,
    durable_unit_scope,
)
from pydantic_ai.tools import AgentDepsT

from casehub.agents.journal import Journal
from casehub.agents.pydantic_ai.operations import StepBackend
from casehub.jobs.work.steps import Misuse
from casehub.values import Json


@dataclass(init=False)
class CasehubDurability(BaseDurabilityCapability[AgentDepsT]):
    """Makes each model request and tool call of an agent a step, under `durable_worker`.

    Anywhere else the agent runs as it would without this, and nothing is recorded.
    """

    engine_spec = DurabilityEngineSpec(
        engine_name="casehub",
        durable_unit_noun="step",
        durable_container_noun="worker",
        codec=JSON_CODEC,
        serialization_failure=lambda error: Misuse(f"Its result is not JSON: {error}"),
        unsupported_runtime_toolset_kinds=frozenset({"function", "mcp", "dynamic"}),
    )

    @property
    def in_durable_context(self) -> bool:
        return Journal.current() is not None

    def get_durable_operation_backend(self) -> DurableOperationBackend[Any]:
        return StepBackend(self.name)

    def get_default_run_id(self) -> str | None:
        journal = Journal.current()
        return journal.new_run_id(self.name) if journal else None

    def get_default_conversation_id(self, run_id: str) -> str | None:
        return conversation_id_from_run_id(run_id) if self.in_durable_context else None

    def external_event_waiter(self) -> ExternalEventWaiter | None:
        journal = Journal.current()
        return _MessageWaiter(journal, self.name) if journal else None


@dataclass
class _MessageWaiter(ExternalEventWaiter):
    """An external event is a message, and its resume token is the reference for `hub.send`."""

    journal: Journal
    agent: str

    async def wait(
        self, name: str, *, ask: Callable[[str], Awaitable[Json]], timeout: timedelta | None
    ) -> Json:
        work = self.journal.work

        async def hand_out_token() -> Json:
            with durable_unit_scope():
                return {"token": work.idempotency_key, "answer": await ask(work.idempotency_key)}

        asked = await self.journal.step(f"{self.agent}: ask for {name}", hand_out_token)
        if asked["answer"] is not None:
            return asked["answer"]
        try:
            return await work.receive(asked["token"], timeout=timeout)
        except TimeoutError as error:
            raise ExternalEventError(str(error)) from error
