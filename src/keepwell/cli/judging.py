"""The judge as commands use it: choosing it, offering it once, and telling what it did."""

import os
import shutil
import sys

from keepwell.cli.output import ask, complain, say
from keepwell.consolidation.extractor import Extractor
from keepwell.consolidation.llm import configured_extractor, is_http
from keepwell.domain.consolidation import ConsolidationReport
from keepwell.domain.text import count
from keepwell.judge.judge import Judge
from keepwell.judge.settings import (
    NONE,
    PROGRAMS,
    configured_judge,
    current_settings,
    save_settings,
    saved_settings,
)
from keepwell.judge.status import disclosure


def usable_judge() -> Judge | None:
    """The judge that is named, unless the store is behind a server, which cannot be sent one."""
    judge = configured_judge()
    if judge and is_http(os.environ.get("KEEPWELL_URL", "")):
        complain("warning: this home's judge is not used with a server. Name one for its worker.")
        return None
    return judge


def judge_or_extractor() -> Judge | Extractor | None:
    return usable_judge() or configured_extractor()


def offer_judge(*agents: str) -> None:
    """Offer the first of these agents that can judge, unless the owner has already chosen."""
    found = {a: path for a in agents if a in PROGRAMS and (path := shutil.which(PROGRAMS[a]))}
    if current_settings().judge is not None:
        return
    if not found:
        say("With no judge, little is kept unless you ask. See `keepwell judge --help`.", "dim")
        return
    agent, program = next(iter(found.items()))
    offered = saved_settings().model_copy(update={"judge": agent, "program": program})
    say(disclosure(offered))
    # Piped input is not the owner's answer to a question that they have not seen.
    answer = ask(f"Let {agent} judge? [y/N]") if sys.stdin.isatty() else None
    if answer is not None and answer.lower() in ("y", "yes"):
        save_settings(offered)
        say(f"The judge is {agent}. `keepwell judge none` turns it off.")
        return
    if answer is not None:
        save_settings(offered.model_copy(update={"judge": NONE, "program": None}))
    say(f"Nothing is sent. `keepwell judge {agent}` turns it on.")


def print_judging(report: ConsolidationReport) -> None:
    if report.usage:
        say(f"The judge read {count(report.judged, 'prompt')}: {report.usage}.", "dim")
