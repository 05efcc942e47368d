"""A user's "that's wrong": the record that the answer rested on, and the value that is right."""

import re

from keepwell.consolidation.extraction import Dispute, Extracted, Tier
from keepwell.consolidation.statements import is_for_now, is_negated, is_sure
from keepwell.db import links, record_writes, shadows
from keepwell.db.transaction import Transaction
from keepwell.domain.record import Record
from keepwell.inference.encoder import Encoder
from keepwell.inference.passages import embed_statement
from keepwell.language.analysis import analyze
from keepwell.language.lexicon import cue, forms
from keepwell.language.words import content_words, stems

_NOMINEES = 20
_ECHOED_SHARE = 0.6
_SHORT_ANSWER_CHARS = 500
[_BARE_VALUE] = forms("dialogue.bare_value")
_VALUE_TYPES = forms("dialogue.value_types")


def rested_on(tx: Transaction, dispute: Dispute) -> Record | None:
    """The record that the answer repeats. A long answer says much, so the user has to point."""
    answer, asked = content_words(dispute.answer.text), content_words(dispute.question)
    objection = content_words(dispute.turn.text)
    is_short = len(dispute.answer.text) <= _SHORT_ANSWER_CHARS

    def echoed(record: Record) -> float:
        words = content_words(record.text)
        if not words & answer or not (is_short or words & objection):
            return 0
        if words & answer <= asked and not words <= asked:  # It only repeats the question.
            return 0
        return len(words & (answer | asked)) / len(words)

    nearest = links.nearest(tx, dispute.answer_embedding, 0, waiting=False, limit=_NOMINEES)
    known = [record for record, _ in nearest if _was_known(record, dispute)]
    best = max(shadows.unshadowed(tx, known, None), key=echoed, default=None)
    if best and echoed(best) >= _ECHOED_SHARE and record_writes.may_edit(tx, best.scope):
        return best
    return None


def right_value(dispute: Dispute, wrong: Record, encoder: Encoder) -> Extracted | None:
    """The statement that should stand in place of `wrong`, if the user gave enough for one."""
    if dispute.remedy is None:
        return None
    said = dispute.turn.text[slice(*dispute.remedy)]
    if not is_sure(analyze(said)) or is_for_now(analyze(said)):
        return None
    bare = _BARE_VALUE.fullmatch(said.rstrip(".! "))
    text = _with_value(wrong.text, bare, dispute) if bare and bare["old"] else None
    if text is None and _restates(said, wrong.text, dispute.outright):
        text = said
    elif text is None and bare:
        text = _with_value(wrong.text, bare, dispute)
    if text is None or content_words(text) == content_words(wrong.text):
        return None
    return Extracted(
        turn=dispute.turn,
        span=dispute.remedy,
        text=text,
        kind=wrong.kind,
        tier=Tier.LASTING,
        why="the user corrected an answer",
        embedding=embed_statement(encoder, text),
    )


def _was_known(record: Record, dispute: Dispute) -> bool:
    """An old transcript's objection says nothing about what was stated after it."""
    return record.valid_from <= dispute.turn.said_at


def _restates(said: str, wrong: str, outright: bool) -> bool:
    """Whether `said` is a whole statement about the same thing as `wrong`."""
    is_order = any(clause.is_order for clause in analyze(said))
    if is_order or len(said.split()) < 3 or cue("keeping.leaning").search(said):
        return False
    new, old = content_words(said), content_words(wrong)
    if said.lower().split()[:2] == wrong.lower().split()[:2] and len(old - new) <= 1:
        return True
    if is_negated(said) and old <= new:
        return True
    return bool(old - new) and len(new & old) * (3 if outright else 2) >= len(old)


def _with_value(wrong: str, bare: re.Match[str], dispute: Dispute) -> str | None:
    """`wrong` with "it's Thursday" put in, where just one part of it can be meant."""
    value = bare["value"]
    if cue("dialogue.no_value").search(value):
        return None
    if bare["old"] and (named := re.search(rf"\b{re.escape(bare['old'])}s?\b", wrong, re.I)):
        return wrong[: named.start()] + value + wrong[named.end() :]
    for pattern in _VALUE_TYPES:
        if (new := pattern.search(value)) and len(pattern.findall(wrong)) == 1:
            # "Actually I'm off Friday" has a weekday too, but it speaks of something else.
            topic = content_words(f"{wrong} {dispute.question} {new[0]}")
            topic |= stems("dialogue.around_a_value")
            return pattern.sub(new[0], wrong) if content_words(value) <= topic else None
    if not dispute.outright or not dispute.question or bare.start("value") == 0:
        return None
    # What the answer took from the record, beyond the words of the question, is its value.
    news = content_words(dispute.answer.text) - content_words(dispute.question)
    words = list(re.finditer(r"\w+(?:[-./]\w+)*", wrong))
    at = [index for index, word in enumerate(words) if content_words(word[0]) & news]
    if not at or at[-1] - at[0] >= min(len(at), len(value.split()) + 1):
        return None
    return wrong[: words[at[0]].start()] + value + wrong[words[at[-1]].end() :]
