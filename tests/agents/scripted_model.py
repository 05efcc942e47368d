"""A model server on loopback that gives scripted answers and keeps every request.

It speaks Anthropic Messages, OpenAI Responses and Gemini, all streamed. To add a protocol, write a
function that yields its events and list it in `STREAMS`.
"""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from urllib.parse import urlsplit

INPUT_TOKENS, OUTPUT_TOKENS = 321, 45


@dataclass
class Answer:
    """Says `text`, calls `tool` with `arguments`, fails with `status`, or hangs."""

    text: str = "Done."
    tool: str | None = None
    arguments: dict = field(default_factory=dict)
    status: int = 200
    hang: bool = False


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        """All that was sent, to search in."""
        return json.dumps(self.body, ensure_ascii=False)


class ScriptedModel(ThreadingHTTPServer):
    """Gives the answers in `script` in turn, and then the last one again and again.

    An entry is an `Answer`, or a function from the `Request` to one.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = [Answer()]
        self.requests = []
        self.closing = Event()

    def __enter__(self):
        Thread(target=self.serve_forever, args=[0.01]).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def answer(self, request):
        self.requests.append(request)
        entry = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        return entry(request) if callable(entry) else entry


def anthropic_events(answer, number):
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 0}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted"}
    if answer.tool:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": answer.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(answer.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": answer.text}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": "tool_use" if answer.tool else "end_turn"},
        "usage": {"output_tokens": OUTPUT_TOKENS},
    }
    yield {"type": "message_stop"}


def responses_events(answer, number):
    if answer.tool:
        call = {"call_id": f"call_{number}", "arguments": json.dumps(answer.arguments)}
        item = {"type": "function_call", "name": answer.tool, **call}
    else:
        content = [{"type": "output_text", "text": answer.text}]
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
    usage = {
        "input_tokens": INPUT_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


def gemini_events(answer, _):
    call = {"functionCall": {"name": answer.tool, "args": answer.arguments}}
    content = {"role": "model", "parts": [call if answer.tool else {"text": answer.text}]}
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    yield {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}


# By the end of the path.
STREAMS = {
    "/messages": anthropic_events,
    "/responses": responses_events,
    ":streamGenerateContent": gemini_events,
}
FIXED_REPLIES = {
    "/count_tokens": {"input_tokens": INPUT_TOKENS},
    ":countTokens": {"totalTokens": INPUT_TOKENS},
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        path = urlsplit(self.path).path
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        events = _by_ending(STREAMS, path)
        if events is None:
            fixed = _by_ending(FIXED_REPLIES, path)
            self._send(200 if fixed else 404, "application/json", json.dumps(fixed or {}))
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.answer(Request(path, headers, json.loads(body)))
        if answer.hang:
            self.server.closing.wait()
        elif answer.status != 200:
            error = {"type": "error", "error": {"type": "api_error", "message": answer.text}}
            self._send(answer.status, "application/json", json.dumps(error))
        else:
            stream = map(_framed, events(answer, len(self.server.requests)))
            self._send(200, "text/event-stream", "".join(stream))

    def do_GET(self):
        self._send(404, "application/json", "{}")

    def _send(self, status, content_type, text):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _by_ending(table, path):
    return next((value for ending, value in table.items() if path.endswith(ending)), None)


def _framed(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
