"""Queries on sessions and turns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from psycopg.types.json import Json, Jsonb

from keepwell.db import vectors
from keepwell.db.transaction import Row, Transaction
from keepwell.domain.embedding import Embedding
from keepwell.domain.text import Span
from keepwell.domain.turn import Message, Role, Turn

TURN_COLUMNS = """
t.id::text, t.scope_id, t.session_id, t.position, t.message_id, t.role, t.name, t.agent, t.text,
t.said_at, t.path, t.own_spans
"""
_IN_SESSION = """
FROM keepwell.turns t JOIN keepwell.scopes s USING (tenant_id, scope_id)
WHERE tenant_id = %(tenant)s AND s.labels = %(scope)s AND t.session_id = %(session)s
  AND coalesce(t.expires_at > statement_timestamp(), true)
"""
_INSERT_TURN = """
INSERT INTO keepwell.turns (
    tenant_id, scope_id, session_id, position, message_id, digest, role, name, agent, text, fields,
    own_spans, path, said_at, expires_at, encoder, passages, embeddings
) VALUES (
    %(tenant)s, %(scope_id)s, %(session)s, %(position)s, %(message_id)s, %(digest)s, %(role)s,
    %(name)s, %(agent)s, %(text)s, %(fields)s, %(own_spans)s, %(path)s,
    coalesce(%(said_at)s, clock_timestamp()), %(expires_at)s, %(encoder)s, %(passages)s,
    %(embeddings)s
)
"""


@dataclass(frozen=True, slots=True)
class NewTurn:
    """A message and what has been worked out from it."""

    message: Message
    digest: bytes
    own_spans: list[Span]
    embedding: Embedding | None


def is_temporary(tx: Transaction, session: str) -> bool | None:
    """Whether the session in the handle's own scope is temporary; None if there is none."""
    temporary: bool | None = tx.value(
        "SELECT temporary FROM keepwell.sessions JOIN keepwell.scopes s USING (tenant_id, scope_id)"
        " WHERE tenant_id = %(tenant)s AND s.labels = %(scope)s AND session_id = %(session)s",
        scope=Jsonb(tx.scope),
        session=session,
    )
    return temporary


def lock(tx: Transaction, scope_id: int, session: str, temporary: bool) -> bool:
    """Make the session if need be and hold it until commit. Says whether it is temporary."""
    return bool(
        tx.value(
            "INSERT INTO keepwell.sessions AS s (tenant_id, scope_id, session_id, temporary)"
            " VALUES (%(tenant)s, %(scope_id)s, %(session)s, %(temporary)s)"
            " ON CONFLICT (tenant_id, scope_id, session_id)"
            " DO UPDATE SET last_position = s.last_position RETURNING temporary",
            scope_id=scope_id,
            session=session,
            temporary=temporary,
        )
    )


def stored_digests(tx: Transaction, scope_id: int, digests: list[bytes]) -> set[bytes]:
    rows = tx.rows(
        "SELECT digest FROM keepwell.turns WHERE tenant_id = %(tenant)s"
        " AND scope_id = ANY (%(scope_ids)s) AND digest = ANY (%(digests)s)",
        scope_ids=[scope_id, *(scope.id for scope in tx.visible if scope.labels == tx.scope)],
        digests=digests,
    )
    return {row["digest"] for row in rows}


def buried_digests(tx: Transaction, digests: list[bytes]) -> set[bytes]:
    rows = tx.rows("SELECT keepwell.buried(%(digests)s) AS digest", digests=digests)
    return {row["digest"] for row in rows}


def insert_turns(
    tx: Transaction,
    scope_id: int,
    session: str,
    turns: Sequence[NewTurn],
    expires_at: datetime | None,
) -> None:
    """Add `turns` to the end of a session that this transaction has locked."""
    first = tx.value(
        # After a project merge, the session may have begun in another scope with these labels.
        "UPDATE keepwell.sessions SET last_position = %(count)s + ("
        "   SELECT max(last_position) FROM keepwell.sessions JOIN keepwell.scopes s"
        "   USING (tenant_id, scope_id)"
        "   WHERE tenant_id = %(tenant)s AND s.labels = %(scope)s AND session_id = %(session)s)"
        " WHERE (tenant_id, scope_id, session_id) = (%(tenant)s, %(scope_id)s, %(session)s)"
        " RETURNING last_position - %(count)s + 1",
        count=len(turns),
        scope=Jsonb(tx.scope),
        scope_id=scope_id,
        session=session,
    )
    shared = {"scope_id": scope_id, "session": session, "expires_at": expires_at}
    tx.run_many(
        _INSERT_TURN,
        ({**shared, **_values(turn), "position": at} for at, turn in enumerate(turns, first)),
    )


def messages(tx: Transaction, session: str, last: int | None) -> list[dict[str, Any]]:
    rows = tx.rows(
        f"SELECT scope_id, fields, text {_IN_SESSION} ORDER BY t.position DESC LIMIT %(last)s",
        scope=Jsonb(tx.scope),
        session=session,
        last=last,
    )
    return [_as_given(row) for row in reversed(rows)]


def turns(tx: Transaction, session: str) -> list[Turn]:
    query = f"SELECT {TURN_COLUMNS} {_IN_SESSION} ORDER BY t.position"
    return [to_turn(tx, row) for row in tx.rows(query, scope=Jsonb(tx.scope), session=session)]


def last_user_turns(tx: Transaction, session: str, limit: int) -> list[Turn]:
    """Latest first."""
    rows = tx.rows(
        f"SELECT {TURN_COLUMNS} FROM keepwell.turns t WHERE t.tenant_id = %(tenant)s"
        " AND t.scope_id = ANY (%(scope_ids)s) AND t.session_id = %(session)s AND t.role = 'user'"
        " ORDER BY t.position DESC LIMIT %(limit)s",
        scope_ids=[scope.id for scope in tx.visible if scope.labels == tx.scope],
        session=session,
        limit=limit,
    )
    return [to_turn(tx, row) for row in rows]


def cited_turn(tx: Transaction, session: str, message_id: str) -> tuple[Turn, bool] | None:
    """The visible turn with these ids, and whether its session is temporary."""
    rows = tx.rows(
        f"SELECT {TURN_COLUMNS}, t.expires_at IS NOT NULL AS temporary FROM keepwell.turns t"
        " WHERE tenant_id = %(tenant)s AND session_id = %(session)s AND message_id = %(message)s"
        " ORDER BY t.position DESC LIMIT 1",
        session=session,
        message=message_id,
    )
    return (to_turn(tx, rows[0]), rows[0]["temporary"]) if rows else None


def pop(tx: Transaction, session: str) -> dict[str, Any] | None:
    query = "SELECT * FROM keepwell.pop_turn(%(session)s)"
    rows = tx.rows(query, session=session)
    return _as_given(rows[0]) if rows else None


def delete(tx: Transaction, session: str) -> int:
    query = "SELECT keepwell.delete_session(%(session)s)"
    return int(tx.value(query, session=session))


def to_turn(tx: Transaction, row: Row) -> Turn:
    """The turn in a row of `TURN_COLUMNS`."""
    return Turn(
        id=row["id"],
        scope=tx.labels_of(row["scope_id"]),
        session_id=row["session_id"],
        position=row["position"],
        message_id=row["message_id"],
        role=Role(row["role"]),
        name=row["name"],
        agent=row["agent"],
        text=row["text"],
        said_at=row["said_at"],
        path=row["path"],
        own_spans=vectors.pair_up(row["own_spans"]),
    )


def _values(turn: NewTurn) -> dict[str, object]:
    message, embedding = turn.message, turn.embedding
    fields, encoded = message.fields, embedding.vectors if embedding else ()
    if fields.get("content") == message.text:
        fields = {**fields, "content": True}  # The text is stored once.
    return {
        "message_id": message.id,
        "digest": turn.digest,
        "role": message.role.value,
        "name": message.name,
        "agent": message.agent,
        "text": message.text,
        "fields": Json(fields),
        "own_spans": _array(vectors.flatten(turn.own_spans)),
        "path": message.path,
        "said_at": message.said_at,
        "encoder": embedding and embedding.encoder,
        "passages": _array(vectors.flatten(embedding.passages) if embedding else []),
        "embeddings": _array(f'"{vectors.literal(vector)}"' for vector in encoded),
    }


def _array(elements: Iterable[object]) -> str:
    """An array literal, which is far quicker to send than a list."""
    return "{" + ",".join(map(str, elements)) + "}"


def _as_given(row: Row) -> dict[str, Any]:
    fields: dict[str, Any] = row["fields"]
    return {**fields, "content": row["text"]} if fields.get("content") is True else fields
