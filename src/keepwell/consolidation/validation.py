"""Checking an extractor's candidates against the turns that they cite."""

from collections.abc import Sequence

from keepwell.consolidation.extraction import Extracted, Extraction, Tier
from keepwell.consolidation.extractor import Candidate, Extractor
from keepwell.consolidation.statements import is_for_now, is_negated, is_sure
from keepwell.domain.errors import InvalidInput
from keepwell.domain.record import Origin
from keepwell.domain.text import Span
from keepwell.domain.turn import Role, Turn
from keepwell.language.analysis import analyze
from keepwell.language.authorship import is_automated
from keepwell.language.words import content_words
from keepwell.writing.claim import statement


def read_with(extractor: Extractor, turns: Sequence[Turn]) -> Extraction:
    """What `extractor` finds. It is never shown a summary, a tool's output or a heartbeat."""
    shown = {
        turn.id: turn
        for turn in turns
        if turn.role in (Role.USER, Role.ASSISTANT) and turn.text and not is_automated(turn.text)
    }
    reading = Extraction()
    for candidate in extractor.extract(list(shown.values())) if shown else ():
        try:
            reading.findings.append(_checked(candidate, shown))
        except InvalidInput as fault:
            reading.refused.append(str(fault))
    return reading


def _checked(candidate: object, shown: dict[str, Turn]) -> Extracted:
    if not isinstance(candidate, Candidate):
        raise InvalidInput(f"An extractor gives Candidates, not a {type(candidate).__name__}.")
    turn = shown.get(candidate.turn.id) if isinstance(candidate.turn, Turn) else None
    if turn is None:
        raise InvalidInput("A candidate cites a turn that the extractor was not given.")
    if not isinstance(candidate.kind, str):
        raise InvalidInput("A candidate's kind is not text.")
    text, span = statement(candidate.text), _located(candidate.quote, turn)
    doubt = _doubt(text, candidate.quote, turn)
    return Extracted(
        turn=turn,
        span=span,
        text=text,
        kind=candidate.kind,
        tier=Tier.PROPOSED if doubt else Tier.LASTING,
        why=doubt or "an extractor inferred it from the user's words",
        origin=Origin.MODEL_INFERRED,
    )


def _located(quote: object, turn: Turn) -> Span:
    if not isinstance(quote, str) or not quote.strip() or quote not in turn.text:
        raise InvalidInput(f"A candidate's quote is not in message {turn.message_id}.")
    start = turn.text.find(quote)
    while start >= 0:
        end = start + len(quote)
        own = "".join(turn.text[max(a, start) : min(b, end)] for a, b in turn.own_spans)
        if turn.role is not Role.USER or "".join(own.split()) == "".join(quote.split()):
            return start, end
        start = turn.text.find(quote, end)
    raise InvalidInput(f"A candidate quotes pasted or quoted text in message {turn.message_id}.")


def _doubt(text: str, quote: str, turn: Turn) -> str | None:
    if turn.role is not Role.USER:
        return "it rests on the assistant's words"
    claimed = content_words(text) - {"user"} - content_words(turn.speaker)
    if len(claimed & content_words(quote)) * 3 < len(claimed):
        return "its quote says little of this"
    if is_negated(text) != is_negated(quote):
        return "only one of it and its quote is a denial"
    if is_for_now(analyze(quote)) or not is_sure(analyze(quote)):
        return "its quote is a guess, or holds only for now"
    return None
