"""The steps of Mem0's quickstart, run on the real package and on ours with one scripted model."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from keepwell import OnnxEncoder
from keepwell.adapters.mem0 import Memory

HOBBY = "I spend most weekends climbing"
CHAT = [
    {"role": "user", "content": f"Hello there. {HOBBY}."},
    {"role": "assistant", "content": "Good to know!"},
]
ANA = {"user_id": "ana"}


class ScriptedProvider(BaseHTTPRequestHandler):
    encoder = OnnxEncoder()

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = self.vectors(request) if "input" in request else self.completion(request)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def vectors(self, request):
        found = self.encoder.encode(request["input"]).tolist()
        return {"data": [{"index": at, "embedding": one} for at, one in enumerate(found)]}

    def completion(self, request):
        data = request["messages"][-1]["content"]
        if '{"known"' in data:
            [[turn]] = json.loads(data[data.index('{"known"') :])["conversations"]
            kept = {"turn": turn["turn"], "quote": HOBBY, "kind": "fact", "scope": "user"}
            reply = {"memories": [kept]}
        else:
            reply = {"memory": [{"id": "0", "text": HOBBY}]}
        message = {"role": "assistant", "content": json.dumps(reply)}
        return {"choices": [{"message": message, "finish_reason": "stop"}]}

    def log_message(self, *_):
        pass


@pytest.fixture
def config(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedProvider) as server:
        Thread(target=server.serve_forever).start()
        provider = {
            "api_key": "made-up",
            "openai_base_url": f"http://127.0.0.1:{server.server_port}",
        }
        vectors = {"path": str(tmp_path / "vectors"), "embedding_model_dims": 384}
        yield {
            "llm": {"provider": "openai", "config": provider | {"model": "scripted"}},
            "embedder": {"provider": "openai", "config": provider},
            "vector_store": {"provider": "qdrant", "config": vectors},
            "history_db_path": str(tmp_path / "history.db"),
        }
        server.shutdown()


def outcomes(memory):
    def texts(answer):
        return [row["memory"].rstrip(".") for row in answer["results"]]

    [added] = memory.add(CHAT, metadata={"topic": "sport"}, **ANA)["results"]
    yield added["event"], memory.get(added["id"])["metadata"]["topic"]
    yield texts(memory.search("What do you know about me?", filters=ANA, threshold=0))
    yield texts(memory.search("weekend hobbies", filters=ANA, top_k=3))
    yield texts(memory.search("weekend hobbies", filters={"user_id": "bo"}))
    yield memory.update(added["id"], "I gave up climbing")
    yield texts(memory.get_all(filters=ANA))
    yield memory.delete(added["id"]), memory.get(added["id"])
    yield [step["event"] for step in memory.history(added["id"])]
    memory.add("Has a cat", run_id="r1", infer=False, **ANA)
    yield texts(memory.get_all(filters={"run_id": "r1"}))
    yield memory.delete_all(run_id="r1"), texts(memory.get_all(filters=ANA))


def test_the_quickstart_has_the_same_outcomes(store, config, tmp_path, monkeypatch):
    monkeypatch.setenv("MEM0_TELEMETRY", "False")
    monkeypatch.setenv("MEM0_DIR", str(tmp_path))
    import mem0

    with mem0.Memory.from_config(config) as real:
        assert list(outcomes(Memory(store, config))) == list(outcomes(real))


def test_with_no_model_a_users_introduction_is_still_found(store):
    memory = Memory(store)
    memory.add([{"role": "user", "content": "Hi, I'm Ana. I love chess and cycling."}], **ANA)
    found = memory.search("What do you know about me?", filters=ANA)["results"]
    assert any("chess" in row["memory"] for row in found)
