"""A scripted model on loopback, which speaks OpenAI's two protocols and Anthropic's."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    """`end` is "whole", "length", "filtered", "dropped" (closed early, in good order), "reset", or
    "unexplained" (whole, but with no finish reason)."""

    text: str = "Yes."
    end: str = "whole"


@dataclass
class ToolCalls:
    tool: str
    arguments: list[dict]


@dataclass
class Rejection:
    status: int
    headers: dict[str, str] = field(default_factory=dict)
    code: str = "scripted"


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self._replies = [Answer()]

    def will(self, *replies):
        """Give these replies in order, and then the last one for ever."""
        self._replies = list(replies)

    def reply_to(self, request):
        self.requests.append(request)
        return self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]


@contextmanager
def model_server():
    with ModelServer() as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        protocol = _PROTOCOLS.get(self.path.partition("?")[0])
        reply = self.server.reply_to(request) if protocol else Rejection(404)
        with suppress(ConnectionError):
            if isinstance(reply, Rejection):
                self._reject(reply)
            else:
                events = protocol(reply, request["model"], f"reply{len(self.server.requests)}")
                self._stream(events, reset=getattr(reply, "end", None) == "reset")

    def log_message(self, *message):
        pass

    def _reject(self, rejection):
        error = {"type": rejection.code, "code": rejection.code, "message": "The script says no."}
        body = json.dumps({"type": "error", "error": error}).encode()
        self._send(rejection.status, {"content-type": "application/json"} | rejection.headers, body)

    def _stream(self, events, reset):
        body = "".join(map(_frame, events)).encode()
        # A body shorter than promised is a broken connection to the client.
        headers = {"content-type": "text/event-stream", "content-length": len(body) + reset}
        self._send(200, headers, body)

    def _send(self, status, headers, body):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def _frame(event):
    if event == "[DONE]":
        return "data: [DONE]\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _chat_completion(answer, model, id):
    chunk = {"id": id, "object": "chat.completion.chunk", "created": 1, "model": model}
    delta = {"role": "assistant", "content": answer.text}
    yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    reasons = {"whole": "stop", "length": "length", "filtered": "content_filter"}
    if reason := reasons.get(answer.end):
        yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}
    if answer.end not in ("dropped", "reset"):
        usage = {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}
        yield chunk | {"choices": [], "usage": usage}
        yield "[DONE]"


def _response(answer, model, id):
    response = {"id": id, "object": "response", "created_at": 1, "model": model, "output": []}
    item = {"id": "item", "type": "message", "role": "assistant", "content": []}
    place = {"item_id": "item", "output_index": 0, "content_index": 0}
    yield {"type": "response.created", "response": response | {"status": "in_progress"}}
    yield {"type": "response.output_item.added", "output_index": 0, "item": item}
    yield {"type": "response.output_text.delta", "delta": answer.text, "logprobs": [], **place}
    if answer.end in ("dropped", "reset"):
        return
    reason = {"length": "max_output_tokens", "filtered": "content_filter"}.get(answer.end)
    status = "incomplete" if reason else "completed"
    text = {"type": "output_text", "text": answer.text, "annotations": []}
    end = {
        "status": status,
        "incomplete_details": reason and {"reason": reason},
        "output": [item | {"status": status, "content": [text]}],
        "usage": {"input_tokens": 7, "output_tokens": 3, "total_tokens": 10},
    }
    yield {"type": f"response.{status}", "response": response | end}


def _message(reply, model, id):
    message = {"id": id, "type": "message", "role": "assistant", "model": model, "content": []}
    usage = {"input_tokens": 7, "output_tokens": 0}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    for index, (block, delta) in enumerate(_blocks(reply, id)):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reasons = {"whole": "end_turn", "length": "max_tokens", "filtered": "refusal"}
    if reason := "tool_use" if isinstance(reply, ToolCalls) else reasons.get(reply.end):
        end = {"stop_reason": reason}
        yield {"type": "message_delta", "delta": end, "usage": {"output_tokens": 3}}
        yield {"type": "message_stop"}


def _blocks(reply, id):
    if isinstance(reply, Answer):
        yield {"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}
        return
    for number, arguments in enumerate(reply.arguments):
        call = {"type": "tool_use", "id": f"{id}_{number}", "name": reply.tool, "input": {}}
        yield call, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}


_PROTOCOLS = {
    "/v1/chat/completions": _chat_completion,
    "/v1/responses": _response,
    "/v1/messages": _message,
}
