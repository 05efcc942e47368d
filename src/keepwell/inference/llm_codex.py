"""A model behind Codex in headless mode, with tools, hooks and saved history off."""

import json
import os
import re
import tomllib
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tomlkit

from keepwell.domain.errors import Unavailable
from keepwell.inference.llm import TOO_LONG, BadReply, Completion, CountingModel, tokens_in
from keepwell.inference.program import Program, ProgramResult

DEFAULT_MODEL = "gpt-6-luna"

_FEATURES = """
hooks plugins apps shell_tool unified_exec view_image image_generation multi_agent goals memories
sleep_tool tool_suggest browser_use computer_use shell_snapshot model_catalog_lookup
model_catalog_in_context unbounded_connection_retries
"""
_SETTINGS = {
    "project_doc_max_bytes": 0,
    "web_search": "disabled",
    "approval_policy": "never",
    "model_reasoning_effort": "low",
    "skills.include_instructions": False,
    "skills.bundled.enabled": False,
    "include_permissions_instructions": False,
    "include_environment_context": False,
    "include_collaboration_mode_instructions": False,
    "include_apps_instructions": False,
    "agents.enabled": False,
    "tools.experimental_request_user_input.enabled": False,
}
# No setting removes the tools that a model's entry in the catalogue brings.
_WITHOUT_TOOLS: dict[str, Any] = {
    "tool_mode": None,
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
    "default_service_tier": None,  # The priority tier costs more.
}
# All that is taken from the user's configuration: where requests go, and what may be reported.
_CARRIED_OVER = """
model_provider model_providers openai_base_url chatgpt_base_url forced_login_method
forced_chatgpt_workspace_id analytics feedback check_for_update_on_startup
"""
_STATUS = re.compile(r"status:? (\d{3})")
_TOO_OLD = (
    "This version of Codex cannot be run without tools and hooks, so nothing was sent."
    " Update Codex and Keepwell, or choose another judge."
)


class CodexModel(CountingModel):
    """Runs `codex exec` once for each request, under the user's own sign-in and provider."""

    def __init__(
        self, model: str | None = None, *, program: str = "codex", timeout: float = 120
    ) -> None:
        self._program = Program(program, timeout)
        self._model = model
        self._home = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()

    def answer(self, instructions: str, data: str, schema: dict[str, Any]) -> Completion:
        config = self._users_config()
        is_openai = config.get("model_provider", "openai") == "openai"
        model = self._model or (None if is_openai else config.get("model")) or DEFAULT_MODEL
        carried = {name: config[name] for name in _CARRIED_OVER.split() if name in config}
        # In the user's own home, Codex would send their AGENTS.md.
        with TemporaryDirectory() as folder:
            home = Path(folder)
            (home / "auth.json").symlink_to(self._home / "auth.json")  # A refresh goes through.
            for name, text in {
                "config.toml": tomlkit.dumps(carried),
                "instructions.md": instructions,
                "schema.json": json.dumps(schema),
                "models.json": json.dumps({"models": [self._entry_for(model)]}),
            }.items():
                (home / name).write_text(text, encoding="utf-8")
            ran = self._program.run(_arguments(model, home), data, settings={"CODEX_HOME": folder})
        return _completion(ran)

    def _users_config(self) -> dict[str, Any]:
        path = self._home / "config.toml"
        try:
            config = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except FileNotFoundError:
            return {}
        except (OSError, ValueError) as error:
            raise Unavailable(f"{path} cannot be read ({error}). Fix it.") from error
        return {**config, **config.get("profiles", {}).get(config.get("profile"), {})}

    def _entry_for(self, model: str) -> dict[str, Any]:
        """A model that Codex does not list, such as a local one, gets the plainest entry."""
        entry = min(self._catalogue, key=lambda m: (m["slug"] != model, bool(m.get("tool_mode"))))
        return {**entry, **_WITHOUT_TOOLS, "slug": model}

    @cached_property
    def _catalogue(self) -> list[dict[str, Any]]:
        with TemporaryDirectory() as home:
            ran = self._program.run(
                ["debug", "models", "--bundled"], settings={"CODEX_HOME": home}, max_bytes=2**25
            )
        with suppress(ValueError, LookupError, TypeError):
            if models := [entry for entry in json.loads(ran.output)["models"] if entry["slug"]]:
                return models
        raise Unavailable(_TOO_OLD)


def _arguments(model: str, home: Path) -> list[str]:
    """Given as arguments, a feature or setting that this version lacks stops it."""
    settings = {
        **_SETTINGS,
        "model_instructions_file": str(home / "instructions.md"),
        "model_catalog_json": str(home / "models.json"),
    }
    return [
        "exec",
        "--json",
        "--skip-git-repo-check",
        "--ephemeral",
        "--ignore-rules",
        "--sandbox=read-only",
        f"--model={model}",
        f"--output-schema={home / 'schema.json'}",
        *(f"--disable={feature}" for feature in _FEATURES.split()),
        *(f"--config={name}={json.dumps(value)}" for name, value in settings.items()),
        "-",
    ]


def _completion(ran: ProgramResult) -> Completion:
    text = ""
    for line in ran.output.split("\n"):
        try:
            event = json.loads(line)
        except ValueError:
            continue
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(said)}}:
                text = said
            case {"type": "turn.completed"}:
                usage = event.get("usage")
                return Completion(
                    text, tokens_in(usage, "input_tokens"), tokens_in(usage, "output_tokens")
                )
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                raise _failure(message)
    if re.search("unknown (feature|config)|unexpected argument", ran.errors, re.IGNORECASE):
        raise Unavailable(_TOO_OLD)
    raise Unavailable(
        f"Codex ended with status {ran.status} and no result. Check that `codex exec hi` works."
    )


def _failure(message: str) -> Unavailable:
    """The message itself is left out, because a server's error can repeat the request."""
    status = found[1] if (found := _STATUS.search(message)) else None
    if TOO_LONG.search(message):
        return BadReply("The request is too long for the model.")
    if status in ("401", "403"):
        return Unavailable("Codex is not signed in with a stored file. Run `codex login`.")
    if status == "429" or "usage limit" in message:
        return Unavailable("Codex has reached a usage limit. Wait for it to reset.")
    if "environment variable" in message:
        return Unavailable("The key that Codex's provider needs is not set here. Export it.")
    cause = f" (status {status})" if status else ""
    return Unavailable(
        f"Codex got no answer from its model{cause}. Try again later, or name another with --model."
    )
