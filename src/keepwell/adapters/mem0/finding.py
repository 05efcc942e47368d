"""Finding one user's rows: records, and in a search also what the user said."""

import math
from collections.abc import Iterator

from keepwell.adapters.mem0 import rows
from keepwell.adapters.mem0.filters import Test
from keepwell.adapters.mem0.rows import SESSION_PREFIX, Row
from keepwell.domain.errors import NotFound
from keepwell.domain.hit import Hit
from keepwell.domain.turn import Role, Turn
from keepwell.language.analysis import Certainty, analyze
from keepwell.memory import Memory
from keepwell.store import Store


def listed(store: Store, user: str) -> Iterator[Row]:
    return map(rows.row, filter(rows.is_ours, _all_of(store, user).records()))


def ranked(store: Store, user: str, query: str, passes: Test, top_k: int) -> list[tuple[Row, Hit]]:
    """The best `top_k` rows that pass, each with its score."""
    limit = max(top_k, 1)
    while True:
        hits = _all_of(store, user).recall(query, limit=limit)
        found: dict[str, tuple[Row, Hit]] = {}
        for hit in hits:
            for row in filter(passes, _rows_for(store, user, hit)):
                found.setdefault(
                    row["id"], (row | {"score": (1 + math.tanh(hit.score / 2)) / 2}, hit)
                )
        if len(found) >= top_k or len(hits) < limit:
            return list(found.values())[:top_k]
        limit *= 4


def statement(store: Store, user: str, turn_id: str) -> Turn | None:
    """The turn with this id, if `add` stored it and the user states something in it."""
    try:
        around = _all_of(store, user).turn_in_context(turn_id, around=1)
    except NotFound:
        return None
    [turn] = [one for one in around if one.id == turn_id]
    if turn.role is not Role.USER or not turn.session_id.startswith(SESSION_PREFIX):
        return None
    only_asks = all(clause.certainty is Certainty.ASKED for clause in analyze(turn.text))
    return None if only_asks else turn


def turn_row(store: Store, turn: Turn) -> Row:
    [message] = store.scope(**turn.scope).session(turn.session_id).messages(last=1)
    return rows.turn_row(turn, message.get("metadata") or {})


def _rows_for(store: Store, user: str, hit: Hit) -> list[Row]:
    """A hit's record; or the records made from its turn, which are what `add` reported."""
    if hit.record:
        return [rows.row(hit.record)] if rows.is_ours(hit.record) else []
    if hit.role is not Role.USER or not (turn := statement(store, user, hit.id)):
        return []
    found = [
        rows.row(record)
        for record in _all_of(store, user).records(session=turn.session_id)
        if rows.is_ours(record) and any(source.turn_id == turn.id for source in record.sources)
    ]
    if "words" in hit.why or not found:
        # The hit's text lacks whatever a person has since taken back.
        found.insert(0, turn_row(store, turn) | {"memory": hit.text})
    return found


def _all_of(store: Store, user: str) -> Memory:
    return store.scope(user=user).inspect()
