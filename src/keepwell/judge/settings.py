"""Which judge the owner of this home has named. With none named, nothing is sent anywhere."""

import os
import shutil
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, PositiveInt, ValidationError

from keepwell.consolidation.llm import command_words, is_http, seconds
from keepwell.db.embedded.home import Home
from keepwell.domain.errors import InvalidInput, Unavailable
from keepwell.inference.llm import Completion, CountingModel, LanguageModel, completion_of
from keepwell.inference.llm_claude_code import ClaudeCodeModel
from keepwell.inference.llm_codex import CodexModel
from keepwell.inference.llm_command import CommandModel
from keepwell.judge.judge import Judge
from keepwell.judge.ledger import Ledger, write_privately

NONE = "none"
COMMAND = "command:"
PROGRAMS = {"claude-code": "claude", "codex": "codex"}
VARIABLES = {
    "judge": "KEEPWELL_JUDGE",
    "model": "KEEPWELL_JUDGE_MODEL",
    "key": "KEEPWELL_JUDGE_KEY",
    "daily_tokens": "KEEPWELL_JUDGE_DAILY_TOKENS",
}


class JudgeSettings(BaseModel, frozen=True):
    """`judge` is a name in `PROGRAMS`, a URL, `COMMAND` and a command line, or `NONE`.

    It is None until the owner has been asked. `program` is where the agent was found then, for a
    background service whose PATH lacks it.
    """

    judge: str | None = None
    model: str | None = None
    key: str | None = Field(default=None, repr=False)
    program: str | None = None
    daily_tokens: PositiveInt = 300_000

    @property
    def is_on(self) -> bool:
        return self.judge not in (None, NONE)

    @property
    def name(self) -> str:
        """What records and runs call it. A URL or a command line could hold a key."""
        if self.judge and is_http(self.judge):
            return self.model or "endpoint"
        return "command" if self.judge and self.judge.startswith(COMMAND) else self.judge or NONE

    def build_model(self) -> LanguageModel:
        """Raises `InvalidInput` if these settings name none that can be used."""
        judge = self.judge or NONE
        timeout = seconds(os.environ.get("KEEPWELL_LLM_TIMEOUT", "").strip())
        if name := PROGRAMS.get(judge):
            program = shutil.which(name) or self.program
            if not program or not shutil.which(program):
                raise InvalidInput(f"`{name}` is not on PATH. Install it, or name another judge.")
            agent = ClaudeCodeModel if judge == "claude-code" else CodexModel
            return agent(self.model, program=program, timeout=timeout)
        if judge.startswith(COMMAND):
            words = command_words(judge.removeprefix(COMMAND), "The judge's command")
            return CommandModel(words, timeout=timeout)
        if not is_http(judge):
            raise InvalidInput(
                "A judge is claude-code, codex, none, or a URL like http://localhost:8080/v1."
            )
        if not self.model:
            raise InvalidInput("An endpoint needs the name of its model. Add --model NAME.")
        if self.key and not (self.key.isascii() and self.key.isprintable()):
            raise InvalidInput(
                "KEEPWELL_JUDGE_KEY holds a character that no key has. Copy it again."
            )
        # Here, since the client takes long to load and most runs need none.
        from keepwell.inference.llm_endpoint import EndpointModel, SettingNames

        names = SettingNames("the URL in `keepwell judge`", "the model", VARIABLES["key"])
        return EndpointModel(judge, self.model, api_key=self.key, timeout=timeout, names=names)


def saved_settings() -> JudgeSettings:
    path = _file("settings.json")
    try:
        return JudgeSettings.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return JudgeSettings()
    except (OSError, ValueError) as error:
        raise InvalidInput(
            f"{path} cannot be read. Delete it, and name the judge again."
        ) from error


def current_settings() -> JudgeSettings:
    """Those saved in the home, under any in the environment."""
    given = {f: value for f, name in VARIABLES.items() if (value := os.getenv(name, "").strip())}
    saved = saved_settings()
    if given.get("judge", saved.judge) != saved.judge:  # The saved key is for another host.
        saved = JudgeSettings(daily_tokens=saved.daily_tokens)
    try:
        return JudgeSettings.model_validate(saved.model_dump() | given)
    except ValidationError:
        raise InvalidInput(f"{VARIABLES['daily_tokens']} is a whole number above 0.") from None


def save_settings(settings: JudgeSettings) -> None:
    write_privately(_file("settings.json"), settings.model_dump_json(indent=2))


def ledger_for(settings: JudgeSettings) -> Ledger:
    return Ledger(_file("usage.json"), settings.daily_tokens)


def configured_judge() -> Judge | None:
    """The judge that `keepwell judge` or `KEEPWELL_JUDGE` names, under its daily cap, if any."""
    settings = current_settings()
    if not settings.is_on:
        return None
    return Judge(_NamedModel(settings), name=settings.name, ledger=ledger_for(settings))


class _NamedModel(CountingModel):
    """Checks before each request that its owner still agrees, since a run can be long."""

    def __init__(self, settings: JudgeSettings) -> None:
        self._settings = settings

    def answer(self, instructions: str, data: str, schema: dict[str, Any]) -> Completion:
        if current_settings().judge != self._settings.judge:
            raise Unavailable("The judge was changed while it ran.")
        return completion_of(self._model, instructions, data, schema)

    @cached_property
    def _model(self) -> LanguageModel:
        try:
            return self._settings.build_model()
        except InvalidInput as error:  # It was fine when it was named, so this is a fault.
            raise Unavailable(str(error)) from error


def _file(name: str) -> Path:
    return Home().path / "judge" / name
