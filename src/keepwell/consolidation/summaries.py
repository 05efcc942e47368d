"""Summaries of a session. They are derived from its turns, and nothing is derived from them."""

from keepwell.db import consolidation
from keepwell.db.transaction import Transaction
from keepwell.domain import marker
from keepwell.domain.consolidation import Summary
from keepwell.domain.turn import Role, Turn

_OPENING_CHARS = 300


def given(tx: Transaction, turns: list[Turn]) -> list[Summary]:
    """The summaries that a harness put in the session. Each covers all that came before it."""
    summaries = [turn for turn in turns if turn.role is Role.SUMMARY]
    reversals = consolidation.reversed_by(tx, [turn.id for turn in summaries])
    return [
        Summary(
            session_id=summary.session_id,
            message_id=summary.message_id,
            text=summary.text,
            covers=_primary_ids([turn for turn in turns if turn.position < summary.position]),
            stale=summary.id in reversals,
            reversed_by=reversals.get(summary.id),
        )
        for summary in summaries
    ]


def made(tx: Transaction, session_id: str, turns: list[Turn]) -> Summary:
    """How the user opened the session, and what it settled that still holds.

    It is made afresh each time and never stored, so it cannot go stale or outlive its turns.
    It has the marker of injected memory, so that it is not learned again if it is fed back.
    """
    ids = [turn.id for turn in turns]
    cited = consolidation.records_citing(tx, ids)
    ended = {s.turn_id for record in cited if not record.holds for s in record.sources}
    ended |= consolidation.reversed_by(tx, ids).keys()
    lines = [f"- [{record.kind}] {record.text}" for record in cited if record.holds]
    opening = next((turn for turn in turns if turn.own_spans), None)
    if opening and opening.id not in ended:
        words = " ".join(opening.text[start:end] for start, end in opening.own_spans)
        lines.insert(0, f"- [opening request] {words[:_OPENING_CHARS]}")
    covers = _primary_ids(turns)
    heading = f"Summary of {len(covers)} messages (derived, not a source):"
    text = "\n".join([marker.OPEN, heading, *map(marker.inert, lines), marker.CLOSE])
    return Summary(session_id=session_id, message_id=None, text=text, covers=covers)


def _primary_ids(turns: list[Turn]) -> tuple[str, ...]:
    return tuple(turn.message_id for turn in turns if turn.role is not Role.SUMMARY)
