"""Two made-up users, one of whom writes while the other looks. All of it is rolled back."""

from contextlib import nullcontext
from uuid import uuid4

from keepwell.db import catalogue, health
from keepwell.db.transaction import Access, Caller, KeyTransaction
from keepwell.domain.record import CreatedFrom, Origin, Source
from keepwell.formats.messages import checked_message
from keepwell.inference.encoder import Encoder
from keepwell.sessions.append import append
from keepwell.writing.claim import Claim
from keepwell.writing.pipeline import write

_TEXT = "Only the first probe user may read this."


def leaking_tables(tx: KeyTransaction, caller: Caller, encoder: Encoder) -> list[str]:
    """The tables in which one user reaches rows that are not theirs to see."""
    with health.rehearsal(tx):
        writer = health.enter(tx, Access(caller, {"user": f"probe-{uuid4()}"}))
        claim = Claim(
            text=_TEXT,
            scope=writer.scope,
            origin=Origin.USER_STATED,
            created_from=CreatedFrom.USER_INPUT,
            kind=min(tx.policy.kinds.allowed),
            sources=(Source(url="keepwell:probe"),),
        )
        write(writer, claim, None)
        message = checked_message({"role": "tool", "content": _TEXT})
        append(lambda: nullcontext(writer), encoder, "probe", False, [message])
        reader = health.enter(tx, Access(caller, {"user": f"probe-{uuid4()}"}))
        own = [scope.id for scope in reader.visible if not scope.labels]
        return catalogue.rows_of_other_scopes(reader, own)
