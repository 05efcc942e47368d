"""Each real agent's settings for the scripted model, and the command for one conversation."""

import json
import os
import subprocess
from dataclasses import dataclass
from uuid import uuid4

from .scripted_model import Answer

MADE_UP_KEY = "made-up-key-for-a-scripted-server"


@dataclass
class Runner:
    """`shell` is the agent's tool for commands, and `shell_field` that tool's argument."""

    command: list
    shell: str
    shell_field: str = "command"

    def say(self, prompt, folder):
        command = [word.replace("NEW_ID", str(uuid4())) for word in self.command]
        done = subprocess.run(
            [*command, prompt],
            cwd=folder,
            env={**os.environ, "PWD": str(folder)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def runs(self, line):
        return Answer(tool=self.shell, arguments={self.shell_field: line})


def claude_code(home, url, _project):
    (folder := home / ".claude").mkdir()
    os.environ.update(
        CLAUDE_CONFIG_DIR=str(folder),
        ANTHROPIC_BASE_URL=url,
        ANTHROPIC_API_KEY=MADE_UP_KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        DISABLE_TELEMETRY="1",
        DISABLE_AUTOUPDATER="1",
        DISABLE_ERROR_REPORTING="1",
    )
    return Runner(["claude", "--allowedTools", "Bash,Write", "-p"], "Bash")


def codex(home, url, _project):
    (folder := home / ".codex").mkdir()
    (folder / "config.toml").write_text(
        f"""\
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.scripted]
name = "Scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
    )
    os.environ.update(CODEX_HOME=str(folder), SCRIPTED_KEY=MADE_UP_KEY)
    command = ["codex", "exec", "-m", "gpt-5.5", "-s", "danger-full-access"]
    return Runner(command, "exec_command", "cmd")


def gemini(home, url, project):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
    }
    _write(home / ".gemini/settings.json", settings)
    _write(home / ".gemini/trustedFolders.json", {str(project): "TRUST_FOLDER"})
    os.environ.update(GEMINI_API_KEY=MADE_UP_KEY, GOOGLE_GEMINI_BASE_URL=url)
    return Runner(["gemini", "-m", "gemini-2.5-flash", "--yolo", "-p"], "run_shell_command")


def openclaw(home, url, _project):
    model = {"id": "scripted", "name": "Scripted", "contextWindow": 200_000, "maxTokens": 1000}
    provider = {"baseUrl": url, "api": "anthropic-messages", "apiKey": MADE_UP_KEY}
    settings = {
        "update": {"checkOnStart": False},
        "models": {"providers": {"scripted": {**provider, "models": [model]}}},
        "agents": {"defaults": {"model": {"primary": "scripted/scripted"}}},
    }
    _write(home / ".openclaw/openclaw.json", settings)
    os.environ.update(OPENCLAW_STATE_DIR=str(home / ".openclaw"), OPENCLAW_NO_AUTO_UPDATE="1")
    command = ["openclaw", "agent", "--local", "--agent", "main", "--session-id", "NEW_ID", "-m"]
    return Runner(command, "exec")


def opencode(home, url, _project):
    settings = {
        "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": MADE_UP_KEY}}},
        "model": "anthropic/claude-sonnet-4-5",
    }
    _write(home / ".config/opencode/opencode.json", settings)
    for name in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
        os.environ[f"OPENCODE_DISABLE_{name}"] = "1"
    os.environ["npm_config_offline"] = "true"  # noqa: SIM112
    return Runner(["opencode", "run"], "bash")


SET_UPS = {
    "claude-code": claude_code,
    "codex": codex,
    "gemini": gemini,
    "openclaw": openclaw,
    "opencode": opencode,
}


def _write(path, settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings))
