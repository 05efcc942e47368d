"""The judge's state, and what its owner is told before they agree to one."""

from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlsplit

from keepwell.domain.usage import TokenUsage
from keepwell.judge.settings import COMMAND, JudgeSettings, current_settings, ledger_for
from keepwell.secrets import mask


@dataclass(frozen=True, slots=True, kw_only=True)
class JudgeStatus:
    """`judge` is "none" if none is named. `fault` is why turns are waiting, if they are."""

    judge: str
    model: str | None
    daily_tokens: int
    today: TokenUsage
    last_run: datetime | None
    fault: str | None
    summary: str


def judge_status() -> JudgeStatus:
    """It reads only the home's files, so it works while the store is down."""
    settings = current_settings()
    entry = ledger_for(settings).read()
    judge = mask(settings.judge or "none")
    if settings.is_on:
        last = f"last ran {entry.last_run.astimezone():%Y-%m-%d %H:%M}" if entry.last_run else None
        summary = (
            f"{judge}{f' ({settings.model})' if settings.model else ''};"
            f" {entry.usage.tokens:,} of {settings.daily_tokens:,} tokens used today;"
            f" {last or 'it has not run yet'}"
        )
    else:
        summary = "none, so little is kept unless you ask. `keepwell judge` names one"
    return JudgeStatus(
        judge=judge,
        model=settings.model,
        daily_tokens=settings.daily_tokens,
        today=entry.usage,
        last_run=entry.last_run,
        fault=entry.fault if settings.is_on else None,
        summary=summary,
    )


def disclosure(settings: JudgeSettings) -> str:
    """What is sent, where it goes, and roughly what it costs."""
    return (
        "A judge is a model that picks the rules and facts worth keeping from your conversations.\n"
        "  Sent:  what you type, in stored conversations too, without secrets and pasted text as\n"
        "         far as they are recognised; the last lines of each reply; related records.\n"
        "         Never files or tool output.\n"
        f"  To:    {_destination(settings)}\n"
        "  Cost:  about 200 tokens for each prompt of yours, and 1,500 for each conversation.\n"
        f"         It stops for the day at {settings.daily_tokens:,} tokens."
    )


def _destination(settings: JudgeSettings) -> str:
    judge = settings.judge or ""
    if judge == "claude-code":
        return (
            "Anthropic, or the provider that Claude Code is set up with. It counts against\n"
            "         your plan, or is billed to your API key if you are not signed in."
        )
    if judge == "codex":
        return (
            "OpenAI, or the provider that Codex is set up with. It counts against your plan\n"
            "         or API key."
        )
    if judge.startswith(COMMAND):
        return "your command, and wherever it sends it. Turn its tools and history off."
    return f"{urlsplit(judge).hostname}, at the prices of {settings.model}."
