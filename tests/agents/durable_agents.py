"""A case that an agent answers, and a model that follows a script in any process."""

from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.usage import RequestUsage

from casehub.definition import parse_definition

DEFINITION = parse_definition("""
name: answer
spec:
  capabilities: [{name: answer, inputProjection: "{message}", outputProjection: "{answer: .}"}]
  bindings: [{name: answer, when: .answer == null, capability: answer}]
  completion: {doneWhen: .answer != null}
""")


def scripted(*turns, on_request=lambda turn: None):
    """Each turn is a list of (tool, arguments). The last answer repeats what the tools said."""

    def respond(messages, info):
        turn = sum(isinstance(message, ModelResponse) for message in messages)
        on_request(turn)
        if turn < len(turns):
            parts = [ToolCallPart(*call) for call in turns[turn]]
        else:
            said = [p for each in messages for p in each.parts if p.part_kind == "tool-return"]
            parts = [TextPart(" | ".join(str(part.content) for part in said) or "Nothing to do.")]
        return ModelResponse(parts, usage=RequestUsage(input_tokens=7, output_tokens=3))

    return FunctionModel(respond)


async def steps_of(case):
    return [event.data for event in await case.events() if event.type == "StepRecorded"]


async def usage_of(case):
    [completed] = [event for event in await case.events() if event.type == "PlanItemCompleted"]
    return completed.usage
