import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache

import keepwell
from keepwell.inference.choice import choose_encoder
from keepwell.inference.onnx import DEFAULT_MODEL, DEFAULT_REVISION

from support import texts, user_says


def word_counts(text, width):
    places = [zlib.crc32(word.encode()) % width for word in text.lower().split()]
    return np.bincount(places, minlength=width).astype(float)


class Hashing:
    """As wide as the default encoder. It fails once it has answered `calls` times."""

    identity = "hashing"

    def __init__(self, calls=1000):
        self.calls = calls

    def encode(self, texts):
        self.calls -= 1
        if self.calls < 0:
            raise keepwell.Unavailable("It broke.")
        return np.stack([self.encode_query(text) for text in texts])

    def encode_query(self, query):
        return word_counts(query, 384)


@pytest.fixture
def reopened(server, api_key, mem):
    stores = []

    def reopen(encoder):
        stores.append(keepwell.connect(server.url(), api_key=api_key, encoder=encoder))
        return stores[-1].scope(**mem.scope)

    yield reopen
    for store in stores:
        store.close()


@pytest.fixture
def endpoint():
    """Takes ten texts at most, and none that is blank or holds the word "overlong"."""
    asked, widths = [], [1536]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            given = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            asked.extend([*given, *self.headers.values()])
            rows = [
                {"index": number, "embedding": word_counts(text, widths[-1]).tolist()}
                for number, text in enumerate(given)
            ]
            is_fine = all(text.strip() and "overlong" not in text for text in given)
            self.send_response(413 if len(given) > 10 else 200 if is_fine else 400)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"data": rows[::-1]}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/v1#wide", asked, widths
        server.shutdown()


def test_another_encoder_of_equal_width_gives_a_clear_error_and_mixes_nothing(mem, reopened):
    mem.remember("We release on Tuesdays")
    other = reopened(Hashing())
    for call in (
        lambda: other.recall("release"),
        lambda: other.remember("The logo is green"),
        lambda: other.session("s").append(user_says("Lunch is at noon")),
    ):
        with pytest.raises(keepwell.InvalidInput, match="keepwell reindex"):
            call()
    assert texts(mem.recall("release")) == ["We release on Tuesdays"]


def test_an_interrupted_reindex_carries_on_and_adds_no_revision(mem, reopened):
    record = mem.remember("We release on Tuesdays").record
    mem.session("s").append(user_says("Lunch is at noon", "The logo is green"))
    with pytest.raises(keepwell.Unavailable):
        reopened(Hashing(calls=2)).reindex()
    other = reopened(Hashing())
    with pytest.raises(keepwell.InvalidInput, match="reindex"):
        other.recall("logo")
    assert (other.reindex(), other.reindex()) == (2, 0)
    assert other.recall("logo")[0].text == "The logo is green"
    assert len(other.history(record.id)) == 1


def test_an_agents_key_cannot_reindex(as_role, mem):
    with pytest.raises(keepwell.AccessDenied):
        as_role("agent").scope(**mem.scope).reindex()


def test_without_a_model_writes_are_kept_and_recall_says_that_it_is_lexical(
    mem, reopened, tmp_path, caplog, cli
):
    broken = reopened(tmp_path / "no-such-model")
    broken.remember("We release on Tuesdays")
    broken.session("s").append(user_says("Lunch is at noon"))
    hit = broken.recall("lunch")[0]
    assert (hit.text, "lexical_only" in hit.why) == ("Lunch is at noon", True)
    context = broken.context("when do we release?")
    assert texts(context.hits) == ["We release on Tuesdays"]
    assert "lexical" in context.notices[0]
    assert caplog.text.count("lexical") == 1
    assert mem.context("lunch").notices[0].startswith("2 turns or records have no vector")
    assert cli("reindex", "--json").json == {"encoded": 2}
    assert mem.recall("midday meal")[0].text == "Lunch is at noon"


def test_an_endpoint_with_1536_dimensions_works_and_is_sent_no_secret(reopened, endpoint):
    url, asked, _ = endpoint
    mem = reopened(url)
    mem.session("s").append(user_says("lunch is at noon", "the logo is green"))
    mem.remember("we release on tuesdays")
    hit = mem.recall("green logo password=hunter2hunter2")[0]
    assert hit.text == "the logo is green"
    assert hit.why["meaning"] > 1
    assert "hunter2" not in " ".join(asked)


def test_an_endpoint_that_changes_its_width_is_refused_until_a_reindex(reopened, endpoint):
    url, _, widths = endpoint
    mem = reopened(url)
    mem.session("s").append(user_says("lunch is at noon"))
    mem.remember("the logo is green")
    widths.append(768)
    for write in (mem.remember, lambda text: mem.session("s").append(user_says(text))):
        with pytest.raises(keepwell.InvalidInput, match=r"1536 wide.*768 wide.*reindex"):
            write("the logo is round")
    assert mem.reindex() == 2
    assert mem.recall("green logo")[0].text == "the logo is green"


def test_a_blank_passage_does_not_cost_a_turn_its_vectors(reopened, endpoint):
    mem = reopened(endpoint[0])
    mem.session("s").append(user_says(f"lunch is at noon{' ' * 2000}and tea at five"))
    assert mem.context("lunch").notices == ()


def test_an_endpoint_that_takes_few_texts_encodes_them_all(reopened, endpoint):
    mem = reopened(endpoint[0])
    mem.session("s").append(user_says(*(f"locker{number} is mine" for number in range(70))))
    assert mem.context("locker57").notices == ()
    assert mem.recall("locker57")[0].why["meaning"] > 1


def test_a_text_that_an_endpoint_refuses_harms_no_other_call(reopened, endpoint):
    mem = reopened(endpoint[0])
    mem.remember("the logo is green")
    mem.remember("an overlong note")
    assert "lexical_only" not in mem.recall("green logo")[0].why


def test_an_endpoint_gets_e5s_prefixes_and_no_openai_account(reopened, endpoint, monkeypatch):
    url, asked, _ = endpoint
    monkeypatch.setenv("OPENAI_ORG_ID", "org-private")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj-private")
    mem = reopened(url.replace("#wide", "#intfloat/e5-small-v2"))
    mem.remember("the logo is green")
    mem.recall("logo")
    assert {"passage: the logo is green", "query: logo"} <= set(asked)
    assert "private" not in " ".join(asked)


@pytest.fixture
def folder():
    keepwell.OnnxEncoder().encode_query("fetch the model")
    found = try_to_load_from_cache(DEFAULT_MODEL, "tokenizer.json", revision=DEFAULT_REVISION)
    return Path(found).parent


def test_a_model_that_names_no_pooling_warns_until_one_is_chosen(folder, caplog):
    mean, first = (choose_encoder(f"{folder}#{pooling}") for pooling in ("mean", "cls"))
    assert mean.encode_query("lunch") @ first.encode_query("lunch") < 0.9
    assert caplog.text == ""
    unsaid = choose_encoder(str(folder))
    assert np.array_equal(unsaid.encode_query("lunch"), mean.encode_query("lunch"))
    assert unsaid.identity == mean.identity != first.identity
    assert "#cls or #mean" in caplog.text


def test_a_model_in_a_folder_is_named_by_the_environment(mem, reopened, monkeypatch, folder):
    monkeypatch.setenv("KEEPWELL_ENCODER", str(folder))
    local = reopened(None)
    local.session("s").append(user_says("Lunch is at noon", "The logo is green"))
    assert local.recall("midday meal")[0].text == "Lunch is at noon"
    with pytest.raises(keepwell.InvalidInput, match="onnx:"):
        mem.recall("midday meal")


def test_another_model_is_fetched_by_its_name(mem, reopened):
    named = reopened(f"{DEFAULT_MODEL}:onnx/model.onnx")
    named.session("s").append(user_says("Lunch is at noon", "The logo is green"))
    assert named.recall("midday meal")[0].text == "Lunch is at noon"
    with pytest.raises(keepwell.InvalidInput, match=r"onnx/model\.onnx"):
        mem.recall("midday meal")


@pytest.mark.parametrize("encoder", ["", 7, "http://127.0.0.1/v1"])
def test_a_bad_encoder_is_refused(reopened, encoder):
    with pytest.raises(keepwell.InvalidInput, match="encoder"):
        reopened(encoder)
