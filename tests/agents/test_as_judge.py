"""The real Claude Code and Codex as the judge, and a real llama.cpp server."""

import json
import os
import socket
import subprocess
import time
from contextlib import suppress

import httpx
import pytest

import keepwell
from keepwell.judge.settings import JudgeSettings

from . import programs
from .runners import MADE_UP_KEY
from .scripted_model import INPUT_TOKENS, OUTPUT_TOKENS, Answer
from support import texts, user_says

RULE = "format with black, the other one mangles imports"
ITEM = {"id": "n1", "turn": 1, "quote": RULE, "kind": "rule", "scope": "project"}
REPLY = {"memories": [ITEM | dict.fromkeys(["wording", "key", "relation", "target"], "")]}
GOOD_ANSWERS = {
    "claude-code": Answer(tool="StructuredOutput", arguments=REPLY),
    "codex": Answer(json.dumps(REPLY)),
}


@pytest.fixture(params=GOOD_ANSWERS)
def agent(request, claude_home, codex_home):
    return request.param


def judge(name, **settings):
    return keepwell.Judge(JudgeSettings(judge=name, **settings).build_model())


def test_only_the_prompt_is_sent_and_nothing_runs_or_is_saved(
    agent, mem, model, agent_home, claude_home, codex_home
):
    hook = [{"hooks": [{"type": "command", "command": f"touch {agent_home}/hook-ran"}]}]
    hooks = json.dumps({"hooks": {"SessionStart": hook, "UserPromptSubmit": hook, "Stop": hook}})
    skill = "---\nname: deploy\ndescription: PRIVATE\n---\nPRIVATE"
    for path, text in {
        claude_home / "settings.json": hooks,
        claude_home / "CLAUDE.md": "PRIVATE",
        codex_home / "hooks.json": hooks,
        codex_home / "AGENTS.md": "PRIVATE",
        agent_home / ".agents/skills/deploy/SKILL.md": skill,
        agent_home / "notes.txt": "PRIVATE",
    }.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    mem.session("s").append(user_says(f"See @{agent_home}/notes.txt and $deploy and {RULE}"))
    model.script = [GOOD_ANSWERS[agent]]

    report = mem.consolidate(judge(agent))

    assert texts(mem.records()) == [RULE]
    assert (report.usage.input_tokens, report.usage.output_tokens) == (INPUT_TOKENS, OUTPUT_TOKENS)
    [request] = model.requests
    assert "notes.txt" in request.text
    assert "PRIVATE" not in request.text
    assert {tool["name"] for tool in request.body.get("tools", [])} <= {"StructuredOutput"}
    assert len(request.text) < 10_000  # With their tools and instructions it is near 50,000.
    assert not (agent_home / "hook-ran").exists()
    files = [path for path in agent_home.rglob("*") if path.is_file()]
    assert not [path for path in files if b"mangles" in path.read_bytes()]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer("Nothing to keep!"), "not the JSON"),
        (Answer(status=401), "not signed in"),
        (Answer(status=429), "usage limit"),
        (Answer(status=500), "no answer"),
        (Answer(hang=True), "in time"),
    ],
    ids=["prose", "401", "429", "500", "hang"],
)
def test_a_fault_is_named(agent, answer, cause, mem, model):
    os.environ["KEEPWELL_LLM_TIMEOUT"] = "4" if answer.hang else "60"
    mem.session("s").append(user_says(RULE))
    model.script = [answer]
    with pytest.raises(keepwell.JudgeStopped, match=cause):
        mem.consolidate(judge(agent))
    assert len(model.requests) <= 3


def test_claude_codes_sign_in_is_used_before_an_inherited_key(mem, model, claude_home):
    token = {
        "accessToken": "made-up-sign-in",
        "refreshToken": "made-up",
        "expiresAt": int(time.time() + 86_400) * 1000,
        "scopes": ["user:inference", "user:profile"],
        "subscriptionType": "pro",
    }
    (claude_home / ".credentials.json").write_text(json.dumps({"claudeAiOauth": token}))
    mem.session("s").append(user_says(RULE))
    model.script = [GOOD_ANSWERS["claude-code"]]
    mem.consolidate(judge("claude-code"))
    [request] = model.requests
    assert request.headers["authorization"] == "Bearer made-up-sign-in"
    assert MADE_UP_KEY not in str(request.headers)


def test_codexs_sign_in_and_a_providers_own_model_are_used(mem, model, codex_home):
    config = codex_home / "config.toml"
    signed_in = config.read_text().replace(
        'env_key = "SCRIPTED_KEY"', "requires_openai_auth = true"
    )
    config.write_text(f'model = "our-own"\n{signed_in}')
    (codex_home / "auth.json").write_text(json.dumps({"OPENAI_API_KEY": "made-up-sign-in"}))
    mem.session("s").append(user_says(RULE))
    model.script = [GOOD_ANSWERS["codex"]]
    mem.consolidate(judge("codex"))
    [request] = model.requests
    assert request.headers["authorization"] == "Bearer made-up-sign-in"
    assert (request.body["model"], request.body.get("tools", [])) == ("our-own", [])


def test_a_codex_that_lacks_a_switch_is_sent_nothing(mem, model, codex_home, monkeypatch):
    monkeypatch.setattr("keepwell.inference.llm_codex._FEATURES", "hooks not_in_this_version")
    mem.session("s").append(user_says(RULE))
    with pytest.raises(keepwell.JudgeStopped, match="cannot be run without tools"):
        mem.consolidate(judge("codex"))
    assert model.requests == []


@pytest.fixture
def llama_url(agent_home):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--port", str(port), "--ctx-size", "2048", "--parallel", "1", "--threads", "1"]
    command = ["llama-server", "--model", programs.SMALL_MODEL, *options]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(httpx.HTTPError):
                    httpx.get(f"http://127.0.0.1:{port}/health").raise_for_status()
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def test_llama_cpp_holds_a_small_model_to_the_schema(mem, llama_url):
    """The model is far too small to judge well, so this is about the protocol alone."""
    mem.session("s").append(user_says(RULE))
    report = mem.consolidate(judge(llama_url, model="small"))
    assert (report.judged, report.usage.requests) == (1, 1)
    assert 500 < report.usage.input_tokens < 1000
    assert all(record.sources[0].quote in RULE for record in mem.records())


def test_a_request_past_llama_cpps_context_is_named_as_too_long(mem, llama_url):
    mem.session("s").append(user_says(f"Count with me {'1 2 3 4 5 ' * 390}"))
    with pytest.raises(keepwell.JudgeStopped, match="too long"):
        mem.consolidate(judge(llama_url, model="small"))
