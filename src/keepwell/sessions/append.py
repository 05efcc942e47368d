"""Adding messages to a session, each at most once."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from datetime import timedelta

from keepwell.db import pauses, sessions
from keepwell.db.sessions import NewTurn
from keepwell.db.transaction import Transaction
from keepwell.domain.errors import InvalidInput, Unavailable
from keepwell.domain.text import digest
from keepwell.domain.turn import Appended, Message, Role, Turn
from keepwell.inference.encoder import Encoder
from keepwell.inference.passages import embed_passages
from keepwell.sessions import own_words

# Tool output is bulky and is looked for by its exact words, so it gets no vectors.
_NOT_ENCODED = (Role.TOOL, Role.SYSTEM)


def append(
    begin: Callable[[], AbstractContextManager[Transaction]],
    encoder: Encoder | None,
    session: str,
    temporary: bool,
    messages: Sequence[Message],
) -> Appended:
    """Store the messages that are new, all or none.

    It takes two transactions, so that only new text is encoded and no lock is held meanwhile.
    Turns that get no vectors are found by their words until `reindex` adds them.
    """
    turns, left_out, temporary = prepare(begin, encoder, session, temporary, messages)
    deleted, paused = left_out.deleted, left_out.paused
    if new := list(turns):
        with begin() as tx:
            scope_id = tx.open_scope("record", tx.scope)
            temporary = _stays(sessions.lock(tx, scope_id, session, temporary), temporary, session)
            new, deleted_since = _unseen(tx, scope_id, new)
            deleted += deleted_since
            lifetime = timedelta(hours=tx.policy.expiry.temporary_hours)
            expires_at = tx.now() + lifetime if temporary else None
            sessions.insert_turns(tx, scope_id, session, [turns[key] for key in new], expires_at)
    return Appended(len(new), len(messages) - len(new) - deleted - paused, deleted, paused)


def prepare(
    begin: Callable[[], AbstractContextManager[Transaction]],
    encoder: Encoder | None,
    session: str,
    temporary: bool,
    messages: Sequence[Message],
) -> tuple[dict[bytes, NewTurn], Appended, bool]:
    """The new turns by digest, how many messages are kept out, and if it is temporary."""
    by_digest = {digest(session, m.id, m.role, m.text): m for m in messages}
    with begin() as tx:
        scope_id = tx.open_scope("record", tx.scope)
        temporary = _stays(sessions.is_temporary(tx, session), temporary, session)
        new, deleted = _unseen(tx, scope_id, list(by_digest))
        unpaused = _outside_pauses(tx, {key: by_digest[key] for key in new})
        earlier = sessions.last_user_turns(tx, session, own_words.LOOK_BACK) if unpaused else []
    turns = _as_turns(unpaused, earlier, None if temporary else encoder)
    return turns, Appended(deleted=deleted, paused=len(new) - len(unpaused)), temporary


def _outside_pauses(tx: Transaction, messages: dict[bytes, Message]) -> dict[bytes, Message]:
    intervals = pauses.intervals(tx) if any(m.said_at for m in messages.values()) else []
    return {
        key: message
        for key, message in messages.items()
        if not (message.said_at and any(start <= message.said_at < end for start, end in intervals))
    }


def _stays(stored: bool | None, asked: bool, session: str) -> bool:
    """Whether the session is temporary, which its first message fixed."""
    if asked and stored is False:
        raise InvalidInput(
            f"Session {session!r} is already a lasting one. Give the temporary one another id."
        )
    return asked or bool(stored)


def _unseen(tx: Transaction, scope_id: int, digests: list[bytes]) -> tuple[list[bytes], int]:
    """The digests that are neither stored nor deleted, and how many were deleted."""
    stored = sessions.stored_digests(tx, scope_id, digests)
    buried = sessions.buried_digests(tx, [key for key in digests if key not in stored])
    return [key for key in digests if key not in stored and key not in buried], len(buried)


def _as_turns(
    messages: dict[bytes, Message], earlier: Sequence[Turn], encoder: Encoder | None
) -> dict[bytes, NewTurn]:
    read = dict(zip(messages, own_words.read(messages.values(), earlier), strict=True))
    texts = {key: m.text for key, (m, _) in read.items() if m.text and m.role not in _NOT_ENCODED}
    embeddings = {}
    if encoder is not None:
        with suppress(Unavailable):  # The encoder has logged why.
            encoded = embed_passages(encoder, list(texts.values()))
            embeddings = dict(zip(texts, encoded, strict=True))
    return {
        key: NewTurn(message, key, own_spans, embeddings.get(key))
        for key, (message, own_spans) in read.items()
    }
