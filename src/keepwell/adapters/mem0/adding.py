"""What `add` keeps of some messages."""

import re
from uuid import uuid4

from keepwell.adapters.mem0.rows import SESSION_PREFIX, TAGGED, Row
from keepwell.domain.lifecycle import Stage
from keepwell.domain.marker import without_injected
from keepwell.domain.record import Record
from keepwell.formats.messages import text_of
from keepwell.judge.judge import Judge
from keepwell.memory import Memory

_NOTE = re.compile(r".{1,300}(?<![?？])")


def inferred(
    memory: Memory, messages: list[Row], metadata: Row, judge: Judge | None, *, is_note: bool
) -> list[Record]:
    """Store the messages as a conversation, and give the new records that rest on it."""
    session = f"{SESSION_PREFIX}{uuid4()}"
    memory.session(session).append([{**message, "metadata": metadata} for message in messages])
    report = memory.consolidate(judge)
    # Not from the report: a parallel call may have been the one that read these turns.
    citing = list(memory.records(stage=[Stage.DURABLE, Stage.PROPOSED], session=session))
    written = [record for record in citing if record.sources[0].session_id == session]
    if is_note and not (report.repeated or report.withdrawn or any(r.holds for r in citing)):
        # Callers pass notes such as "Likes cricket", which no one would say in a conversation.
        text = messages[0]["content"]
        source = memory.session(session).turns()[0].source()
        written = [memory.propose(text, sources=[source], metadata=metadata).record]
    return [_tagged(memory, record, metadata) for record in written]


def as_given(memory: Memory, message: Row, metadata: Row) -> Record:
    write = memory.remember if message.get("role") == "user" else memory.propose
    speaker = {"role": message.get("role"), "actor_id": message.get("name")}
    text = without_injected(text_of(message.get("content")))
    return write(text, metadata=metadata | speaker).record


def is_note(messages: object) -> bool:
    """Whether this is one short line that asks nothing and that Keepwell did not inject."""
    text = messages.strip() if isinstance(messages, str) else ""
    return bool(_NOTE.fullmatch(text)) and without_injected(text) == text


def _tagged(memory: Memory, record: Record, metadata: Row) -> Record:
    if record.metadata | metadata == record.metadata:
        return record
    return memory.edit(record.id, metadata=record.metadata | metadata, reason=TAGGED).record
