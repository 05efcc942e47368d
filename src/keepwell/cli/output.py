"""Printing. Stored text stays text: no markup is read in it and no control code is passed on."""

import json
import re
import sys
from collections.abc import Sequence

from pydantic_core import to_jsonable_python
from rich.console import Console
from rich.text import Text

from keepwell.domain.hit import Hit
from keepwell.domain.lifecycle import Stage, Status
from keepwell.domain.record import Receipt, Record, Source
from keepwell.domain.run import Skipped
from keepwell.domain.scope import describe
from keepwell.domain.turn import Role

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """`text` without the codes that would steer a terminal."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def say(text: str, style: str = "") -> None:
    Console(soft_wrap=True).print(Text(harmless(text), style))


def complain(message: str) -> None:
    """One line on standard error."""
    print(harmless(" ".join(message.split("\n"))), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(to_jsonable_python(value), indent=2))


def print_hits(hits: Sequence[Hit]) -> None:
    if not hits:
        say("Nothing is remembered in this scope. Check --user and --project.")
    for number, hit in enumerate(hits, 1):
        say(f"{number}. {' '.join(hit.text.split())}", "bold")
        if hit.record:
            say(f"   {about(hit.record)}", "cyan")
        say(f"   {' · '.join([cite(hit.sources[0]), *_turn_flags(hit)])}", "dim")


def _turn_flags(hit: Hit) -> list[str]:
    if hit.role is None:
        return []
    kind = "summary" if hit.role is Role.SUMMARY else f"{hit.role} turn"
    return [kind, *["stale"] * hit.stale, *["may be out of date"] * bool(hit.outdated_by)]


def print_receipt(receipt: Receipt, as_json: bool) -> None:
    if as_json:
        print_json(receipt)
        return
    say(f"{receipt.outcome}: {receipt.record.text}", "bold")
    say(f"  {about(receipt.record)}", "cyan")
    say(f"  {'; '.join(receipt.reasons)} (policy version {receipt.policy_version})", "dim")


def about(record: Record) -> str:
    """A record's kind, origin, flags, scope and id on one line."""
    flags = [record.status] * (record.status is not Status.ACTIVE) + ["pinned"] * record.pinned
    return " · ".join([record.kind, record.origin, *flags, describe(record.scope), record.id])


def cite(source: Source) -> str:
    """Who said it, when and where."""
    parts = [
        source.speaker,
        f"{source.said_at:%Y-%m-%d %H:%M %Z}" if source.said_at else None,
        source.path or source.url or (source.session_id and f"session {source.session_id}"),
    ]
    return " · ".join(filter(None, parts))


def print_record(record: Record) -> None:
    say(record.text, "bold")
    stage = "" if record.stage is Stage.DURABLE else f"{record.stage} · "
    say(f"  {stage}{about(record)}", "cyan")


def print_skipped(skipped: Sequence[Skipped]) -> None:
    for one in skipped:
        say(f"Left as it is: {one.id}: {one.reason}", "yellow")


def ask(question: str) -> str | None:
    """One line from standard input, or None at its end."""
    print(question, end=" ", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    if not line:
        print(file=sys.stderr)
    return line.strip() if line else None


def agrees(question: str) -> bool:
    return (ask(f"{question} [y/N]") or "").lower() in ("y", "yes")
