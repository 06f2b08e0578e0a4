"""One scripted model, behind each provider's real client library.

It echoes its prompt in two pieces. "hold" stops between them until released, "fail" breaks there,
and "think" thinks first.
"""

import asyncio
import json
from contextlib import aclosing, suppress

import httpx2
from claude_agent_sdk import Transport
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from casehub.agents.claude import ClaudeProvider
from casehub.agents.langchain import LangChainProvider
from casehub.agents.pydantic_ai import PydanticAIProvider


class Model:
    def __init__(self):
        self.released = asyncio.Event()
        self.requests = []

    async def answer(self, messages):
        """`messages` are (role, text), and so are the pieces of the answer."""
        self.requests.append(list(messages))
        prompt = messages[-1][1]
        if prompt == "think":
            yield "thinking", "Hmm."
        yield "text", "You said "
        if prompt == "hold":
            await self.released.wait()
        if prompt == "fail":
            raise ConnectionError("the model broke")
        yield "text", prompt


def openai_model(deltas, name="scripted"):
    """The real OpenAI client. `deltas(request)` gives what its server streams."""

    def event(**fields):
        chunk = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": name}
        return f"data: {json.dumps(chunk | fields)}\n\n".encode()

    async def stream(request):
        try:
            async for delta in deltas(request):
                yield event(choices=[{"index": 0, "delta": delta}])
        except ConnectionError as error:
            yield event(error={"message": str(error)})
            return
        yield event(choices=[{"index": 0, "delta": {}, "finish_reason": "stop"}])
        yield event(
            choices=[], usage={"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}
        )
        yield b"data: [DONE]\n\n"

    def serve(request):
        headers = {"content-type": "text/event-stream"}
        return httpx2.Response(200, headers=headers, content=stream(json.loads(request.content)))

    client = AsyncOpenAI(
        api_key="unused",
        base_url="http://model.invalid/v1",
        http_client=httpx2.AsyncClient(transport=httpx2.MockTransport(serve)),
    )
    return OpenAIChatModel(name, provider=OpenAIProvider(openai_client=client))


def pydantic_ai_provider(model, **options):
    async def deltas(request):
        messages = [(message["role"], message["content"]) for message in request["messages"]]
        async for kind, text in model.answer(messages):
            yield {"content" if kind == "text" else "reasoning_content": text}

    return PydanticAIProvider(openai_model(deltas), **options)


class ChatModel(BaseChatModel):
    model: Model

    @property
    def _llm_type(self):
        return "scripted"

    def _generate(self, messages, stop=None, run_manager=None):
        raise NotImplementedError

    async def _astream(self, messages, stop=None, run_manager=None):
        roles = {"system": "system", "human": "user"}
        asked = [(roles.get(message.type, "assistant"), message.text) for message in messages]
        async for kind, text in self.model.answer(asked):
            key = "text" if kind == "text" else "reasoning"
            yield ChatGenerationChunk(message=AIMessageChunk([{"type": key, key: text}]))
        usage = {"input_tokens": 7, "output_tokens": 3, "total_tokens": 10}
        last = AIMessageChunk([], usage_metadata=usage)
        yield ChatGenerationChunk(message=last, generation_info={"finish_reason": "stop"})


def langchain_provider(model, **options):
    return LangChainProvider(ChatModel(model=model), **options)


class ClaudeProgram(Transport):
    """Speaks as the Claude Agent SDK's command-line program does when all goes well.

    test_claude_program.py runs the program itself, for what goes wrong.
    """

    def __init__(self, model, options):
        self.options = options
        self.received = []
        self.closed = False
        self._model = model
        self._messages = [("system", options.system_prompt)]
        self._out = asyncio.Queue()
        self._turn = None
        self._spent = 0

    async def connect(self):
        pass

    async def end_input(self):
        pass

    def is_ready(self):
        return not self.closed

    async def close(self):
        self.closed = True
        await self._stop_turn()

    async def read_messages(self):
        while message := await self._out.get():
            yield message

    async def write(self, data):
        message = json.loads(data)
        self.received.append(message)
        if message["type"] == "user":
            self._turn = asyncio.create_task(self.answer(message["message"]["content"]))
            return
        asks_for_servers = message["request"]["subtype"] == "mcp_status"
        response = {"mcpServers": self.servers()} if asks_for_servers else {}
        reply = {"subtype": "success", "request_id": message["request_id"], "response": response}
        self.send("control_response", response=reply)
        if message["request"]["subtype"] == "interrupt" and await self._stop_turn():
            self.send_delta("text", "a last word")
            self.send_result(is_error=True, subtype="error_during_execution")

    def servers(self):
        return [{"name": name, "status": "connected"} for name in self.options.mcp_servers]

    async def answer(self, prompt):
        self.send("system", subtype="init", mcp_servers=self.servers())
        self.send("stream_event", event={"type": "message_start"})
        self._messages.append(("user", prompt))
        said = ""
        try:
            async with aclosing(self._model.answer(self._messages)) as pieces:
                async for kind, text in pieces:
                    self.send_delta(kind, text)
                    said += text if kind == "text" else ""
        except ConnectionError as error:
            self.send_result(is_error=True, result=str(error))
            return
        self._messages.append(("assistant", said))
        content = [{"type": "text", "text": said}]
        self.send("assistant", message={"model": "scripted", "content": content})
        end = {"stop_reason": "end_turn"}
        self.send("stream_event", event={"type": "message_delta", "delta": end})
        self.send("stream_event", event={"type": "message_stop"})
        self.send_result(result=said, **end)

    def send(self, kind, **fields):
        self._out.put_nowait({"type": kind, "uuid": "1", "session_id": "1", **fields})

    def send_delta(self, kind, text):
        delta = {"type": f"{kind}_delta", kind: text}
        self.send("stream_event", event={"type": "content_block_delta", "delta": delta})

    def send_result(self, **fields):
        self._spent += 0.25
        result = {
            "subtype": "success",
            "is_error": False,
            "duration_ms": 1,
            "duration_api_ms": 1,
            "num_turns": 1,
            "total_cost_usd": self._spent,
            "usage": {"input_tokens": 2, "cache_read_input_tokens": 5, "output_tokens": 3},
        }
        self.send("result", **result | fields)

    def exit(self):
        self._out.put_nowait(None)

    async def _stop_turn(self):
        if not (self._turn and self._turn.cancel()):
            return False
        with suppress(asyncio.CancelledError):
            await self._turn
        return True


def claude_provider(model, **options):
    return ClaudeProvider(transport=lambda settings: ClaudeProgram(model, settings), **options)


PROVIDERS = {
    "pydantic-ai": pydantic_ai_provider,
    "claude": claude_provider,
    "langchain": langchain_provider,
}
