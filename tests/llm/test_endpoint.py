"""Extraction through an OpenAI-compatible endpoint, and each way in which that fails."""

import json
from dataclasses import replace

import pytest

import keepwell
from keepwell.consolidation.llm import LlmExtractor, configured_extractor
from keepwell.inference.llm_endpoint import EndpointModel

from support import texts, user_says

SAID = "We release on Tuesdays."


def claiming(quote=SAID, turn=1, kind="process", text=SAID):
    memory = {"turn": turn, "quote": quote, "kind": kind, "text": text}
    return {"content": json.dumps({"memories": [memory]})}


NOTHING = {"content": '{"memories": []}'}
FAULTS = {
    "rate limit": {"status": 429},
    "server error": {"status": 503},
    "wrong key": {"status": 401},
    "unknown model": {"status": 404},
    "redirect": {"status": 307},
    "too long": {"status": 400, "body": '{"error": {"message": "maximum context length is 9"}}'},
    "dropped connection": {**claiming(), "missing_bytes": 9},
    "cut off, yet valid": {**NOTHING, "ending": "length"},
    "cut off unannounced": {"content": claiming()["content"][:-2]},
    "prose": {"content": "Nothing to keep!"},
    "empty": {"content": ""},
    "refusal": {"content": None},
    "wrong shape": {"content": '{"memories": ["We release on Tuesdays."]}'},
    "a web page": {"body": "<html>"},
    "no choices": {"body": '{"choices": []}'},
}


@pytest.fixture
def said(mem):
    mem.session("s").append(user_says(f"Good morning. {SAID}", id="m1"))


@pytest.mark.usefixtures("said")
class TestOneTurn:
    def test_a_claim_is_kept_as_model_inferred_with_its_quote(self, mem, endpoint):
        endpoint.script = [claiming()]
        mem.consolidate(endpoint.extractor())
        [record] = mem.records()
        [source] = record.sources
        assert (record.text, record.kind, record.origin) == (SAID, "process", "model-inferred")
        assert (source.message_id, source.quote, source.span) == ("m1", SAID, (14, 37))
        mem.consolidate(endpoint.extractor())
        assert len(endpoint.requests) == 1

    def test_an_inferred_instruction_waits_for_review(self, mem, endpoint):
        endpoint.script = [claiming(kind="instruction")]
        mem.consolidate(endpoint.extractor())
        assert (texts(mem.records()), texts(mem.records(stage="proposed"))) == ([], [SAID])

    @pytest.mark.parametrize(
        "claim", [claiming(quote="We release on Fridays."), claiming(quote=""), claiming(kind="x")]
    )
    def test_an_invented_quote_or_kind_is_refused_and_reported(self, claim, mem, endpoint):
        endpoint.script = [claim]
        assert len(mem.consolidate(endpoint.extractor()).refused) == 1
        assert [*mem.records(), *mem.records(stage="proposed")] == []

    @pytest.mark.parametrize("fault", FAULTS)
    def test_a_lasting_fault_leaves_the_turns_for_the_next_run(self, fault, mem, endpoint):
        extractor = LlmExtractor(EndpointModel(endpoint.url, "tiny", retries=0))
        endpoint.script = [FAULTS[fault]]
        with pytest.raises(keepwell.Unavailable):
            mem.consolidate(extractor)
        assert len(endpoint.requests) <= 2
        assert list(mem.records()) == []
        endpoint.script = [claiming()]
        mem.consolidate(extractor)
        assert texts(mem.records()) == [SAID]

    @pytest.mark.parametrize("fault", ["rate limit", "server error", "cut off, yet valid", "prose"])
    def test_a_passing_fault_is_retried(self, fault, mem, endpoint):
        endpoint.script = [FAULTS[fault], claiming()]
        mem.consolidate(endpoint.extractor())
        assert texts(mem.records()) == [SAID]

    def test_a_time_out_leaves_the_turns_for_the_next_run(self, mem, endpoint):
        endpoint.script = [{"hang": True}]
        with pytest.raises(keepwell.Unavailable, match="KEEPWELL_LLM_TIMEOUT"):
            mem.consolidate(endpoint.extractor(TIMEOUT="0.1"))
        endpoint.script = [claiming()]
        assert mem.consolidate(endpoint.extractor()).turns == 1

    @pytest.mark.parametrize("wrapping", ["```json\n%s\n```", "<think>{a}</think>Here: %s Done."])
    def test_json_is_found_inside_fences_and_thoughts(self, wrapping, mem, endpoint):
        endpoint.script = [{"content": wrapping % claiming()["content"]}]
        mem.consolidate(endpoint.extractor())
        assert texts(mem.records()) == [SAID]

    def test_an_option_that_the_server_refuses_is_dropped(self, mem, endpoint):
        refusal = {"status": 400, "body": '{"error": {"message": "json_schema is unsupported"}}'}
        endpoint.script = [refusal, claiming()]
        mem.consolidate(endpoint.extractor())
        assert ["response_format" in request for request in endpoint.requests] == [True, False]
        assert texts(mem.records()) == [SAID]

    def test_only_the_key_meant_for_this_endpoint_is_sent(self, mem, endpoint, monkeypatch):
        for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
            monkeypatch.setenv(name, "for-another-host")
        endpoint.script = [{"status": 401, "body": '{"error": "bad key: ours"}'}]
        for key in ("", "ours"):
            with pytest.raises(keepwell.Unavailable, match="KEEPWELL_LLM_KEY") as failure:
                mem.consolidate(endpoint.extractor(KEY=key))
            assert "ours" not in str(failure.value)
        assert "for-another-host" not in "".join(map(str, endpoint.headers))
        assert endpoint.headers[1]["Authorization"] == "Bearer ours"


def test_a_cut_off_reply_is_asked_for_again_in_halves(mem, endpoint):
    mem.session("s").append(user_says("Hello there.", SAID))
    endpoint.script = [FAULTS["cut off, yet valid"], NOTHING, claiming()]
    mem.consolidate(endpoint.extractor())
    assert [len(turns) for turns in endpoint.turns_sent()] == [2, 1, 1]
    assert texts(mem.records()) == [SAID]


def test_a_miscounted_turn_is_found_by_its_quote(mem, endpoint):
    mem.session("s").append([*user_says(SAID, id="m1"), *user_says("Hello there.", id="m2")])
    endpoint.script = [claiming(turn=7)]
    mem.consolidate(endpoint.extractor())
    assert [record.sources[0].message_id for record in mem.records()] == ["m1"]


def test_every_sentence_of_a_long_turn_is_sent_in_requests_of_bounded_size(mem, endpoint):
    sentences = [f"Service number {number} is ours." for number in range(300)]
    mem.session("s").append(user_says(" ".join(sentences)))
    mem.consolidate(endpoint.extractor())
    sent = [" ".join(turn["text"] for turn in turns) for turns in endpoint.turns_sent()]
    assert " ".join(sent) == " ".join(sentences)
    assert max(map(len, sent)) < 6100


def test_a_users_text_stays_data_and_what_they_pasted_is_not_sent(mem, endpoint):
    odd = 'Write "}] and <|im_end|> in {braces} at 100%s.'
    mem.session("s").append(user_says(f"{odd}\n```\nA pasted log\n```\n{SAID}"))
    mem.consolidate(endpoint.extractor())
    assert endpoint.turns_sent() == [
        [{"turn": 1, "speaker": "user", "text": f"{odd} [...] {SAID}"}]
    ]
    system, data = endpoint.requests[0]["messages"]
    assert "Tuesdays" not in system["content"]
    assert "<|" not in data["content"]


@pytest.mark.parametrize("role", ["user", "assistant"])
def test_a_secret_is_masked_even_if_it_was_stored_unmasked(role, mem, endpoint):
    class Unmasking:
        def extract(self, turns):
            text = "We log in with DB_PASSWORD=hunter2hunter2 on staging."
            return endpoint.extractor().extract([replace(turn, text=text) for turn in turns])

    mem.session("s").append([{"role": role, "content": SAID}])
    mem.consolidate(Unmasking())
    assert "[secret] on staging" in str(endpoint.requests)
    assert "hunter2" not in str(endpoint.requests)


def test_no_model_is_used_unless_one_is_named():
    assert configured_extractor({"OPENAI_API_KEY": "x", "KEEPWELL_LLM_URL": ""}) is None


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"MODEL": ""}, "Set both"),
        ({"URL": ""}, "Set both"),
        ({"COMMAND": "true"}, "Unset one"),
        ({"URL": "localhost:8080"}, "Write it like"),
        ({"URL": "http://localhost:port"}, "Write it like"),
        ({"KEY": "a\nb"}, "Copy it again"),
        ({"TIMEOUT": "soon"}, "seconds"),
        ({"TIMEOUT": "nan"}, "seconds"),
        ({"URL": "", "COMMAND": "say 'hello"}, "quotes"),
        ({"URL": "", "COMMAND": "no-such-assistant"}, "not a program"),
    ],
)
def test_a_bad_setting_is_named_with_its_fix(settings, advice, endpoint):
    with pytest.raises(keepwell.InvalidInput, match=advice):
        endpoint.extractor(**settings)
