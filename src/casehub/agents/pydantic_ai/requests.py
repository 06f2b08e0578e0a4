"""What is made of a model request that fails, or whose answer is not whole."""

import asyncio
from dataclasses import dataclass

from pydantic_ai import RunContext, messages
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import (
    FallbackExceptionGroup,
    ModelAPIError,
    ModelHTTPError,
    ModelQuotaExceededError,
    ModelRequestRejectedError,
    RetryModelRequest,
)
from pydantic_ai.models import Model, ModelRequestContext
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel

from casehub.agents.errors import AgentError, Refused, Throttled
from casehub.agents.failures import DROPPED, Patience, describe, request_failure, require_finished


def require_whole(response: messages.ModelResponse, *, streamed: bool) -> None:
    reason_sent = (response.provider_details or {}).get("finish_reason")
    require_finished(response.finish_reason, reason_sent)
    # Pydantic AI takes a chat stream that just ends for a finished one. A few servers never
    # send a reason, so the count of tokens, which comes last, will do as well.
    ended = reason_sent or response.usage.output_tokens or not response.provider_url
    if response.state == "incomplete" or (streamed and not ended and response.state != "suspended"):
        raise AgentError(DROPPED)


@dataclass
class RequestRetries(AbstractCapability[object]):
    """Retries in place of the vendor's client.

    That client would sit out a pause of minutes, and say nothing of why.
    """

    patience: Patience
    retries: int = 0
    failures: int = 0

    def get_ordering(self) -> CapabilityOrdering:
        """An agent's own capabilities, such as a fallback to another model, see an error first."""
        return CapabilityOrdering(position="outermost")

    async def prepare_model_request(
        self, ctx: RunContext[object], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Only now is it known which model, with which settings, is to be asked."""
        settings = request_context.model_settings or {}
        self.retries = settings.get("max_retries", _client_retries(request_context.model))
        if self.retries:
            request_context.model_settings = {**settings, "max_retries": 0}
        return request_context

    async def after_model_request(
        self,
        ctx: RunContext[object],
        *,
        request_context: ModelRequestContext,
        response: messages.ModelResponse,
    ) -> messages.ModelResponse:
        self.failures = 0
        return response

    async def on_model_request_error(
        self, ctx: RunContext[object], *, request_context: ModelRequestContext, error: Exception
    ) -> messages.ModelResponse:
        if not isinstance(error, ModelAPIError | FallbackExceptionGroup):
            raise error
        failure = _failure(error)
        self.failures += 1
        pause = failure.seconds if isinstance(failure, Throttled) else 2**self.failures / 4
        again = self.failures <= self.retries and not isinstance(failure, Refused)
        # The reader already has the start of an answer that failed midway.
        if not again or getattr(error, "in_stream", False) or not self.patience.spend(pause):
            raise failure from error
        await asyncio.sleep(pause)
        raise RetryModelRequest


def _failure(error: Exception) -> AgentError:
    match error:
        case FallbackExceptionGroup():
            failures = [_failure(each) for each in error.exceptions]
            hopeful = [each for each in failures if not isinstance(each, Refused)]
            if not hopeful:
                return Refused(describe(error))
            pauses = [each.seconds for each in hopeful if isinstance(each, Throttled)]
            return request_failure(describe(error), None, min(pauses, default=None))
        case ModelRequestRejectedError() | ModelQuotaExceededError():
            return Refused(describe(error))
        case ModelAPIError():
            status = error.status_code if isinstance(error, ModelHTTPError) else None
            return request_failure(describe(error), status, error.retry_after)
    return AgentError(describe(error))


def _client_retries(model: Model) -> int:
    """How often the vendor's client would repeat a failed request."""
    if isinstance(model, WrapperModel):
        return _client_retries(model.wrapped)
    if isinstance(model, FallbackModel):
        return max(map(_client_retries, model.models))
    of_client = getattr(getattr(model, "client", None), "max_retries", 0)
    return (model.settings or {}).get("max_retries", of_client)
