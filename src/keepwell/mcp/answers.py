"""What a tool tells the model. Stored text is always inside the marker, so it is not relearned."""

from collections.abc import Iterable, Sequence

from keepwell.domain import marker
from keepwell.domain.block import Block
from keepwell.domain.hit import Context, Hit
from keepwell.domain.journal import JournalEntry
from keepwell.domain.lifecycle import Stage, Status
from keepwell.domain.overview import SessionInfo
from keepwell.domain.precedent import Precedent
from keepwell.domain.record import Outcome, Receipt, Record, Revision, Source
from keepwell.domain.scope import describe
from keepwell.journal import wording
from keepwell.precedents import decisions
from keepwell.recall.context import record_line

_MAX_QUOTE_CHARS = 800
_ENTRY_TOKENS = 500
_MAX_LISTED = 10
_UNREMARKABLE = (Stage.DURABLE, Status.ACTIVE)


def briefing(context: Context, decided: Sequence[Record]) -> str:
    shown = {item.id for section in context.sections for item in section.items}
    lines = [record_line(record) for record in decided if record.id not in shown]
    parts = [context.text, _marked([decisions.HEADING, *lines]) if lines else ""]
    notices = [f"Tell the user: {notice}" for notice in context.notices]
    return "\n".join(["\n".join(filter(None, parts)) or "Nothing is remembered yet.", *notices])


def journal(entries: Sequence[JournalEntry]) -> str:
    if not entries:
        return "No conversation matches."
    described = [wording.describe(entry, _ENTRY_TOKENS) or "" for entry in entries]
    return "\n".join([marker.OPEN, "Summaries of transcripts:", *described, marker.CLOSE])


def conversations(found: Sequence[SessionInfo]) -> str:
    lines = [f"- [{one.ended_at:%Y-%m-%d}, session {one.id}] {one.title}" for one in found]
    return _marked(lines) if found else "No conversation is stored."


def recalled(hits: Sequence[Hit]) -> str:
    return _marked(map(_hit_line, hits)) if hits else "Nothing is remembered about that."


def precedents(found: Sequence[Precedent]) -> str:
    if not found:
        return "No standing decision or rule bears on that."
    lines = []
    for precedent in found:
        lines.append(_hit_line(precedent))
        if precedent.conflicts:
            lines.append(
                f"CONFLICT: the action appears to go against that. {precedent.reason or ''}"
            )
    return _marked(lines)


def outcome(receipt: Receipt) -> str:
    record = receipt.record
    if record.stage in (Stage.PROPOSED, Stage.OBSERVED):
        meaning = "It is not in force until a person approves it, with `keepwell review`."
    elif not record.holds:
        meaning = "It is not in force."
    elif receipt.outcome is Outcome.CONFLICTED:
        meaning = "It is in force, and flagged as at odds with another record."
    else:
        meaning = f"It is in force, as {record.origin}."
    # A reason can quote another record.
    return f"{receipt.outcome}: record {record.id}. {meaning}\n{_marked(receipt.reasons)}"


def explained(record: Record, history: Sequence[Revision]) -> str:
    lines = [_record_line(record), f"Applies to: {describe(record.scope)}"]
    if record.superseded_by:
        lines.append(f"Replaced by record {record.superseded_by}")
    lines += [f"Replaces record {earlier}" for earlier in record.supersedes]
    lines += [_source_line(source) for source in record.sources[:_MAX_LISTED]]
    lines += [
        f"{step.at:%Y-%m-%d}: {step.action} by {step.actor} ({step.role}). {step.reason}"
        for step in history[-_MAX_LISTED:]
    ]
    return _marked(lines)


def blocks(attached: Sequence[Block]) -> str:
    if not attached:
        return "No block is attached. A person can make one."
    lines = []
    for block in attached:
        about = [block.label, block.description, size(block), "read-only" * block.read_only]
        lines.append(marker.inert(f"[{', '.join(filter(None, about))}]"))
        # Spacing is kept where that is safe, since an edit has to quote the text exactly.
        lines += [
            f"| {marker.inert(line) if '<' in line else line}" for line in block.value.splitlines()
        ]
    return "\n".join([marker.OPEN, *lines, marker.CLOSE])


def size(block: Block) -> str:
    return f"{len(block.value):,} of {block.limit:,} characters"


def _marked(lines: Iterable[str]) -> str:
    return "\n".join([marker.OPEN, *map(marker.inert, lines), marker.CLOSE])


def _hit_line(hit: Hit) -> str:
    if hit.record:
        return _record_line(hit.record)
    if wording.is_entry(hit):
        return f"{hit.text} (a summary from the journal)"
    source = hit.sources[0]
    return f"- [{source.said_at:%Y-%m-%d}, {source.speaker} ({hit.role} turn) said] {hit.text}"


def _record_line(record: Record) -> str:
    flags = [flag for flag in (record.stage, record.status) if flag not in _UNREMARKABLE]
    about = [f"record {record.id}", f"{record.valid_from:%Y-%m-%d}", record.kind, record.origin]
    return f"- [{', '.join([*about, *flags])}] {record.text}"


def _source_line(source: Source) -> str:
    where = source.path or source.url or (source.session_id and f"session {source.session_id}")
    about = [source.speaker, f"{source.said_at:%Y-%m-%d}" if source.said_at else None, where]
    return f"Source [{', '.join(filter(None, about))}] {(source.quote or '')[:_MAX_QUOTE_CHARS]}"
