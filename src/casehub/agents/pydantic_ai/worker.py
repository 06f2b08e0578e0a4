"""`durable_worker`: a worker that runs an agent of your own, and goes on where it stopped."""

from collections.abc import Callable, Iterable
from typing import Any

from pydantic_ai import Agent
from pydantic_ai.durable_exec import is_non_retryable, replay_scope
from pydantic_ai.usage import RunUsage, UsageLimits

from casehub import InvalidInput, WorkContext, Worker, worker
from casehub.agents.errors import Refused
from casehub.agents.failures import Patience
from casehub.agents.journal import Journal
from casehub.agents.pydantic_ai.approvals import ApprovalTasks
from casehub.agents.pydantic_ai.durability import CasehubDurability
from casehub.agents.pydantic_ai.requests import RequestRetries
from casehub.jobs.conversion import adapter_for
from casehub.jobs.work.waits import LEFT_OUT
from casehub.values import Json, check_name, encode


def durable_worker(
    capability: str,
    agent: Agent[Any, Any],
    *,
    approvers: Iterable[str] = LEFT_OUT,
    deps: Callable[[Any, WorkContext], object] | None = None,
    usage_limits: UsageLimits | None = None,
    name: str | None = None,
    timeout: float = 300,
    attempts: int = 3,
    backoff: float = 0.5,
    concurrency: int | None = None,
    rate: str | None = None,
) -> Worker[..., Json]:
    """The input is the agent's prompt, as JSON unless it is text, and its output is the result.

    `agent` needs the capability `CasehubDurability()`. A tool call that requires approval becomes
    a task for the groups `approvers`. `deps(input, work)` makes the agent's dependencies.
    """
    _require_durable(agent, capability)
    if deps is not None and not callable(deps):
        raise InvalidInput(
            f'The deps of "{capability}" must be a function of (input, work), not {deps!r:.80}.'
        )
    groups = tuple(
        check_name(group, f'each of the approvers of "{capability}"')
        for group in ([approvers] if isinstance(approvers, str) else approvers)
    )
    if approvers is not LEFT_OUT and not groups:
        raise InvalidInput(
            f'The approvers of "{capability}" are an empty list. To allow anyone, leave it out.'
        )

    async def run_agent(input: Json, work: WorkContext) -> Json:
        added = [RequestRetries(Patience(timeout)), ApprovalTasks(work, groups)]
        try:
            with Journal(work).recording(), replay_scope():
                result = await agent.run(
                    input if isinstance(input, str) else encode(input).decode(),
                    deps=deps(input, work) if deps else None,
                    usage_limits=usage_limits,
                    capabilities=added,
                )
        except Exception as error:
            if not is_non_retryable(error):
                raise
            # Another attempt would be given the same recorded answers.
            raise Refused(f"The agent stopped with {type(error).__name__}: {error}") from error
        # This run has been given all that the earlier ones recorded, so it counts each part once.
        work.record_usage(_usage(result.usage))
        return adapter_for(Any).dump_valid(result.output)

    return worker(
        capability,
        name=name or f"{capability}-agent",
        timeout=timeout,
        attempts=attempts,
        backoff=backoff,
        concurrency=concurrency,
        rate=rate,
    )(run_agent)


def _require_durable(agent: object, capability: str) -> None:
    if not isinstance(agent, Agent):
        raise InvalidInput(
            f'The agent of "{capability}" must be a pydantic_ai.Agent, not {agent!r:.80}.'
        )
    if CasehubDurability.from_agent(agent) is None:
        raise InvalidInput(
            f'The agent of "{capability}" would record nothing. Make it with a name and with '
            "capabilities=[CasehubDurability()]."
        )


def _usage(used: RunUsage) -> dict[str, Json]:
    return {
        "turns": used.requests,
        "tool_calls": used.tool_calls,
        "input_tokens": used.input_tokens,
        "output_tokens": used.output_tokens,
        "cost": None if used.cost is None else float(used.cost),
    }
