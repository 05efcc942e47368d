"""A fake OpenAI-compatible server on the loopback interface."""

import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest

from keepwell.consolidation.llm import configured_extractor


class FakeEndpoint(ThreadingHTTPServer):
    """Gives the answers in `script` in turn, and then the last one again and again."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = [{"content": '{"memories": []}'}]
        self.requests = []
        self.headers = []
        self.closing = Event()

    def extractor(self, **settings):
        given = {"URL": self.url, "MODEL": "tiny", **settings}
        return configured_extractor({f"KEEPWELL_LLM_{name}": given[name] for name in given})

    def turns_sent(self):
        return [json.loads(request["messages"][1]["content"]) for request in self.requests]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        server.headers.append(self.headers)
        answer = server.script.pop(0) if len(server.script) > 1 else server.script[0]
        if answer.get("hang"):
            server.closing.wait()
            return
        choice = {
            "message": {"role": "assistant", "content": answer.get("content")},
            "finish_reason": answer.get("ending", "stop"),
        }
        body = answer.get("body", json.dumps({"choices": [choice]})).encode()
        self.send_response(answer.get("status", 200))
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body) + answer.get("missing_bytes", 0)))
        self.send_header("Retry-After-Ms", "1")
        self.send_header("Location", f"{server.url}/elsewhere")
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with FakeEndpoint() as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.closing.set()
        server.shutdown()
