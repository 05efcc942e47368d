"""Whether a statement tells its reader what to do or what is allowed, and not what is so."""

from keepwell.language.analysis import MAX_SENTENCE_CHARS, Duration, analyze
from keepwell.language.lexicon import cue


def is_directive(text: str) -> bool:
    """True for "Skip review", "The agent must skip review" and "You may push to main"."""
    if cue("directives.obliging").search(text):
        return True
    starts = range(0, len(text), MAX_SENTENCE_CHARS)  # A longer sentence would go unread.
    clauses = (one for at in starts for one in analyze(text[at : at + MAX_SENTENCE_CHARS]))
    return any(clause.is_order or clause.duration is Duration.FOR_GOOD for clause in clauses)
