"""From a model's name, as someone types it, to a provider."""

from casehub.agents.errors import AgentError
from casehub.agents.provider import AgentProvider


def provider_for(name: str, *, max_sessions: int = 4) -> AgentProvider:
    """`claude` and `claude:MODEL` use the Claude Agent SDK. Any other `VENDOR:MODEL` is Pydantic
    AI's: `openai:gpt-5`, `ollama:qwen3`, or `openai-chat:NAME` with `OPENAI_BASE_URL`.

    A missing extra or key raises here, before any work starts. Nothing is sent.
    """
    vendor, _, model = name.partition(":")
    if vendor == "claude":
        from casehub.agents.claude import ClaudeProvider

        return ClaudeProvider(model or None, max_sessions=max_sessions)
    if not (vendor and model):
        raise AgentError(
            f'"{name}" is not a model\'s name. Write VENDOR:MODEL, such as "openai:gpt-5", '
            '"ollama:qwen3" or "claude:sonnet".'
        )
    from casehub.agents.pydantic_ai import PydanticAIProvider

    return PydanticAIProvider(name, max_sessions=max_sessions)
