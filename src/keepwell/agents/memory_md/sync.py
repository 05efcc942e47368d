"""Taking a person's edits out of the file, and putting the present rules and pins into it."""

import os
import subprocess
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from keepwell.agents.memory_md import part
from keepwell.agents.memory_md.part import MAX_BYTES, MAX_LINES, LineEdit
from keepwell.agents.user_files import read_text, write_text
from keepwell.domain.errors import InvalidInput, PolicyError
from keepwell.domain.record import Origin, Receipt, Record
from keepwell.domain.scope import GLOBAL, covers
from keepwell.domain.text import count
from keepwell.memory import Memory

_CORE_KINDS = ("instruction", "decision", "non-goal", "process", "preference")
_ABOUT_A_PERSON = ("identity", "preference", "person")
_LEAST_LINES, _LEAST_BYTES = 16, 1000


@dataclass(slots=True)
class SyncReport:
    """How many records are in the file, had no room, or were `withheld` as personal."""

    path: Path
    written: int = 0
    left_out: int = 0
    withheld: int = 0
    proposals: list[Receipt] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def notes(self) -> list[str]:
        """What to tell the user."""
        notes = [f"{self.path} holds {count(self.written, 'record')}."]
        if self.left_out:
            notes.append(f"{self.left_out:,} more had no room; the file says how to find them.")
        notes += [f"Edit {receipt.outcome}: {receipt.record.text}" for receipt in self.proposals]
        if self.proposals:
            notes.append("Run `keepwell review` to put edits in force.")
        return notes + self.warnings


def sync(memory: Memory, path: Path, *, personal: bool = False) -> SyncReport:
    """Propose the edits in the marked part, then write it anew. No other part changes."""
    text = read_text(path)
    parts = part.split(text, path)
    report = SyncReport(path, proposals=_propose(memory, part.edits_in(parts.marked), path))

    core = _core(list(memory.records()))
    fit = core if personal else _fit_for(path, core, report)
    report.withheld = len(core) - len(fit)
    newline = "\r\n" if "\r\n" in text else "\n"
    before = parts.before + newline * (bool(parts.before) and not parts.before.endswith("\n"))
    rest = before + parts.after
    lines = MAX_LINES - len(rest.splitlines())
    size = MAX_BYTES - len(rest.encode(errors="surrogateescape"))
    if lines < _LEAST_LINES or size < _LEAST_BYTES:
        lines, size = MAX_LINES, MAX_BYTES
        report.warnings.append(
            f"With its own text, {path} is over {MAX_LINES} lines or 25 KB, which is all that"
            " Claude Code loads of a MEMORY.md. Shorten that text."
        )
    marked, report.written = part.render(fit, lines, size, newline)
    report.left_out = len(fit) - report.written
    if read_text(path) != text:
        raise InvalidInput(f"{path} changed while it was being read. Run the command again.")
    write_text(path, before + marked + parts.after)
    return report


def remove(path: Path, open_memory: Callable[[], AbstractContextManager[Memory]]) -> bool:
    """Take the marked part out, after proposing any edits in it. Says whether there was one."""
    parts = part.split(read_text(path), path)
    if edits := part.edits_in(parts.marked):
        with open_memory() as memory:
            _propose(memory, edits, path)
    return write_text(path, parts.before + parts.after)


def _core(records: list[Record]) -> list[Record]:
    """Pins, then rules by kind, newest first. A model's unreviewed claim is no core rule."""
    keyed = [record for record in records if record.key]
    core = [
        record
        for record in records
        if record.pinned
        or (record.kind in _CORE_KINDS and record.authority > Origin.MODEL_INFERRED.authority)
        if not any(_overrides(other, record) for other in keyed)
    ]
    core.sort(key=lambda record: record.valid_from, reverse=True)
    return sorted(core, key=lambda r: -1 if r.pinned else _CORE_KINDS.index(r.kind))


def _overrides(narrow: Record, wide: Record) -> bool:
    is_narrower = narrow.scope != wide.scope and covers(wide.scope, narrow.scope)
    return narrow.key == wide.key and is_narrower and narrow.authority >= wide.authority


def _fit_for(path: Path, records: list[Record], report: SyncReport) -> list[Record]:
    """The records that may go where git has the file, or may soon have it."""
    path = path.resolve()
    if _git(path, "ls-files", "--error-unmatch") == 0:
        fit = [record for record in records if "user" not in record.scope]
        advice = f"git tracks {path}, so only memory that is shared beyond you went in."
    elif _git(path, "check-ignore", "--quiet") == 1:
        fit = [
            record
            for record in records
            if "user" not in record.scope
            or ("project" in record.scope and record.kind not in _ABOUT_A_PERSON)
        ]
        advice = f"git does not ignore {path}, so it has this project's notes but none about you."
    else:
        return records
    if any("user" in record.scope for record in records):
        report.warnings.append(f"{advice} For all of it, use an ignored file or pass --personal.")
    return fit


def _git(path: Path, *arguments: str) -> int | None:
    folder = next(parent for parent in path.parents if parent.is_dir())
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        command = ["git", "-C", str(folder), *arguments, "--", str(path)]
        return subprocess.run(command, capture_output=True, env=environment).returncode
    except FileNotFoundError:  # Without git, nothing is tracked.
        return None


def _propose(memory: Memory, edits: list[LineEdit], path: Path) -> list[Receipt]:
    """Whatever edits the file may be a model, so no edit counts as the user's word."""
    by_ref = {part.ref_of(record): record for record in memory.records()} if edits else {}
    receipts = []
    for edit in edits:
        record = by_ref.get(edit.ref or "")
        try:
            if edit.text and record:
                receipt = memory.propose(
                    edit.text,
                    kind=record.kind,
                    key=record.key,
                    pinned=record.pinned,
                    supersedes=record.id,
                    within=list(record.scope) or GLOBAL,
                )
            elif edit.text:
                receipt = memory.propose(edit.text, kind="instruction", pinned=edit.pinned)
            elif record:
                receipt = memory.propose_retraction(record.id, f"removed from {path.name}")
            else:
                continue
        except (PolicyError, InvalidInput) as error:
            message = f"An edit in {path} cannot be proposed, so the file is as you left it."
            raise type(error)(f"{message} {error}") from error
        receipts.append(receipt)
    return receipts
