"""A stand-in for Claude Code, which writes a transcript and runs the real hook."""

import json
import os
import subprocess
import sys
import time
from datetime import UTC, datetime
from uuid import uuid4

import pytest
from huggingface_hub.constants import HF_HOME

from keepwell.db.embedded.companions import stop_companions
from keepwell.db.embedded.home import Home, cache_folder
from keepwell.sessions.project import project_of


@pytest.fixture(autouse=True)
def user_folder(tmp_path, monkeypatch):
    """No test may reach the developer's own agents. Only the caches stay where they are."""
    monkeypatch.setenv("HF_HOME", HF_HOME)
    monkeypatch.setenv("KEEPWELL_CACHE", str(cache_folder()))
    folder = tmp_path / "user"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder / ".claude"))
    monkeypatch.setenv("CODEX_HOME", str(folder / ".codex"))
    monkeypatch.setenv("OPENCLAW_HOME", str(folder))
    others = ("GEMINI_CLI_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "KEEPWELL_TEMPORARY")
    for name in ("OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH", *others):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(folder)
    return folder


class Chat:
    """One conversation. `settings` are the hook's environment."""

    def __init__(self, folder, settings, options=()):
        self.id = str(uuid4())
        self.folder = folder
        self.settings = settings
        self.messages = []  # What the user has been shown.
        self.command = [sys.executable, "-m", "keepwell", "hook", "claude-code", *options]
        self.transcript = folder.parent / "user/.claude/projects/p" / f"{self.id}.jsonl"
        self.transcript.parent.mkdir(parents=True, exist_ok=True)

    @property
    def environment(self):
        return {**os.environ, **{name: str(value) for name, value in self.settings.items()}}

    def payload(self, event, **fields):
        common = {"session_id": self.id, "transcript_path": str(self.transcript)}
        return json.dumps({**common, "cwd": str(self.folder), "hook_event_name": event, **fields})

    def hook(self, event, **fields):
        done = subprocess.run(
            self.command,
            input=self.payload(event, **fields),
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert (done.returncode, done.stderr) == (0, "")
        output = json.loads(done.stdout or "{}")
        if fields.get("prompt", "").startswith("/keepwell:"):
            return output
        assert output.keys() <= {"systemMessage", "hookSpecificOutput"}
        self.messages += filter(None, [output.get("systemMessage")])
        specific = output.pop("hookSpecificOutput", {"hookEventName": event})
        assert specific.pop("hookEventName") == event
        assert specific.get("permissionDecision") in (None, "deny", "ask")
        return {**output, **specific}

    def write(self, role, content, **fields):
        entry = {
            "type": role,
            "uuid": str(uuid4()),
            "sessionId": self.id,
            "cwd": str(self.folder),
            "timestamp": datetime.now(UTC).isoformat(),
            "message": {"role": role, "content": content},
        }
        with self.transcript.open("a") as file:
            print(json.dumps({**entry, **fields}), file=file)

    def start(self, source="startup"):
        return self.hook("SessionStart", source=source).get("additionalContext", "")

    def say(self, prompt, answer="Done."):
        """A whole turn. Gives what was injected with the prompt."""
        injected = self.hook("UserPromptSubmit", prompt=prompt).get("additionalContext", "")
        self.write("user", prompt)
        self.write("assistant", answer)
        assert self.hook("Stop", stop_hook_active=False).keys() <= {"systemMessage"}
        return injected

    def order(self, command):
        """Gives Keepwell's answer to one of its commands, which must not reach the model."""
        output = self.hook("UserPromptSubmit", prompt=f"/keepwell:{command}")
        assert output.pop("decision") == "block"
        [answer] = output.values()
        return answer

    def compact(self, summary):
        self.hook("PreCompact", trigger="auto")
        self.write("user", summary, isCompactSummary=True)
        return self.start("compact")

    def run(self, command):
        return self.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "kite"
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


@pytest.fixture
def mem(store, project):
    return store.scope(user="ana", project=project_of(project))


@pytest.fixture(scope="module")
def shared_home(server):
    yield server.home.path
    stop_companions(server.home)


@pytest.fixture
def new_chat(shared_home, api_key, project):
    """Conversations on one warm service. They wait long, so that a loaded machine passes."""

    def make(*options, folder=project, **settings):
        usual = {"KEEPWELL_HOME": shared_home, "KEEPWELL_API_KEY": api_key, "KEEPWELL_USER": "ana"}
        return Chat(folder, {**usual, "KEEPWELL_HOOK_WAIT": 60, **settings}, options)

    return make


@pytest.fixture
def chat(new_chat):
    return new_chat()


@pytest.fixture
def lone_chat(new_chat, homes, server):
    """A conversation with a service of its own, in a long and odd home, and the real time limit."""
    home = Home(homes / ("a home, with 'quotes' & ünïcode " * 4))
    yield new_chat(KEEPWELL_HOME=home.path, KEEPWELL_URL=server.url(), KEEPWELL_HOOK_WAIT="")
    stop_companions(home)


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 90
        while not (result := condition()):
            assert time.monotonic() < deadline, "It never happened."
            time.sleep(0.1)
        return result

    return wait
