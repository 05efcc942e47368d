"""`keepwell judge` and `keepwell recheck`."""

import os
import shutil
import sys
from dataclasses import asdict
from typing import Annotated

import typer

from keepwell.cli.judging import usable_judge
from keepwell.cli.options import AsJson, ScopeOptions, Yes, scoped
from keepwell.cli.output import agrees, complain, print_json, print_record, print_skipped, say
from keepwell.domain.consolidation import RecheckReport
from keepwell.domain.errors import InvalidInput
from keepwell.domain.text import count
from keepwell.judge import settings
from keepwell.judge.settings import COMMAND, NONE, PROGRAMS, VARIABLES, JudgeSettings
from keepwell.judge.status import disclosure, judge_status

app = typer.Typer()


@app.command("judge")
def judge_command(
    name: Annotated[
        str | None, typer.Argument(help="claude-code, codex, an OpenAI-compatible URL, or none.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="The model. A URL needs one.")] = None,
    command: Annotated[
        str | None, typer.Option(help="In place of a name: reads a prompt, prints the reply.")
    ] = None,
    daily_tokens: Annotated[int | None, typer.Option(min=1, help="The cap for one day.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Show or name the model that picks what is worth keeping from what you type.

    An endpoint's key is taken from KEEPWELL_JUDGE_KEY, and saved where only you can read it.
    """
    if name is not None and command is not None:
        raise InvalidInput("Give a judge's name or --command, not both.")
    judge = name if command is None else COMMAND + command
    if (judge, model, daily_tokens) != (None, None, None):
        _change(judge, model, daily_tokens, ask=not yes and sys.stdin.isatty())
    status = judge_status()
    if as_json:
        print_json(status)
        return
    say(f"Judge: {status.summary}.")
    if status.fault:
        say(status.fault, "yellow")
    if status.judge != NONE:
        return
    if os.getenv("KEEPWELL_LLM_URL") or os.getenv("KEEPWELL_LLM_COMMAND"):
        say(
            "KEEPWELL_LLM_* still sends turns to an LLM extractor. Unset it to stop that.", "yellow"
        )
    elif judge is None:
        say("Name claude-code, codex, or a URL with --model.", "dim")


def _change(judge: str | None, model: str | None, daily_tokens: int | None, *, ask: bool) -> None:
    saved = settings.saved_settings()
    chosen = saved if judge in (None, saved.judge) else JudgeSettings(judge=judge)
    if model and not chosen.is_on:
        raise InvalidInput("--model needs a judge. Name claude-code, codex or a URL.")
    changes: dict[str, object] = {
        "model": model or chosen.model,
        "daily_tokens": daily_tokens or saved.daily_tokens,
    }
    if judge in PROGRAMS:
        changes["program"] = shutil.which(PROGRAMS[judge])
    elif judge and judge.lower().startswith("http"):
        changes["key"] = os.getenv(VARIABLES["key"], "").strip() or chosen.key
    chosen = chosen.model_copy(update=changes)
    if judge is not None and chosen.is_on:
        chosen.build_model()
        print(disclosure(chosen), file=sys.stderr)
        if ask and not agrees("Use this judge?"):
            return
    settings.save_settings(chosen)
    settings.ledger_for(chosen).note_fault(None)
    if os.getenv(VARIABLES["judge"], "").strip() not in ("", chosen.judge):
        complain(f"warning: {VARIABLES['judge']} is set here, and overrides what was saved.")


@app.command()
@scoped
def recheck(
    where: ScopeOptions,
    judge: Annotated[bool, typer.Option(help="Ask the judge too, if one is named.")] = True,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Judge extracted records again, preview the doubtful ones, then move them to review.

    It is one run that can be undone. What a person approved, edited, confirmed, pinned or gave
    to `remember` is never moved.
    """
    with where.everywhere() as memory:
        report = memory.recheck(usable_judge() if judge else None)
        if not as_json:
            _print_preview(report)
        ids = [record.id for record in report.doubtful]
        is_agreed = ids and (yes or (not as_json and agrees("Move them to review?")))
        sent = memory.send_to_review(ids if is_agreed else [])
    if as_json:
        print_json(asdict(report) | asdict(sent))
    elif sent.run_id:
        print_skipped(sent.skipped)
        say(f"Moved {count(len(sent.moved), 'record')} to `keepwell review`.")
        say(f"To take it back: keepwell undo {sent.run_id}", "bold")
    elif ids:
        print_skipped(sent.skipped)
        say("Nothing was changed. --yes moves them without asking.")


def _print_preview(report: RecheckReport) -> None:
    for record in report.doubtful:
        print_record(record)
    how = f"with the judge ({report.usage})" if report.usage else "without a judge"
    say(
        f"Checked {count(report.checked, 'extracted record')} {how}:"
        f" {len(report.doubtful):,} would not be kept today."
    )
    if report.doubtful and not report.usage:
        say("Some of these may be good. A judge tells them apart: see `keepwell judge`.", "dim")
