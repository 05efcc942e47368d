"""The canary: each role uses each of its rights for a made-up user, and all is rolled back."""

from contextlib import nullcontext
from dataclasses import dataclass
from uuid import uuid4

from keepwell.db import health, keys, records, sessions
from keepwell.db.transaction import Access, Caller, KeyTransaction, Transaction
from keepwell.domain.access import Grant, Right
from keepwell.domain.embedding import Embedding
from keepwell.domain.errors import KeepwellError
from keepwell.domain.health import RoleCheck
from keepwell.domain.record import CreatedFrom, Origin, Source
from keepwell.domain.scope import Scope
from keepwell.formats.messages import checked_message
from keepwell.inference.encoder import Encoder
from keepwell.inference.passages import embed_statement
from keepwell.sessions.append import append
from keepwell.writing import review
from keepwell.writing.claim import Claim
from keepwell.writing.pipeline import write

_TEXT = "The canary sang at dawn."


def check_roles(tx: KeyTransaction, admin: Caller, encoder: Encoder) -> list[RoleCheck]:
    """Try every right that a role has, or had until it was lost and nobody accepted the loss."""
    expected = [*keys.every_grant(tx), *keys.lost_rights(tx)]
    canary = _Canary(tx, admin, encoder, embed_statement(encoder, _TEXT))
    problems: dict[tuple[str, Right], str | None] = {}
    for grant in dict.fromkeys(expected):
        problem = None
        try:
            with health.rehearsal(tx):
                canary.use(grant, _scope_for(grant, expected))
        except KeepwellError as error:
            problem = str(error)
        problems[grant.role, grant.right] = problems.get((grant.role, grant.right)) or problem
    return [
        RoleCheck(role=role, right=right, problem=problem)
        for (role, right), problem in sorted(problems.items())
    ]


def _scope_for(grant: Grant, expected: list[Grant]) -> Scope:
    """Made-up labels on which the grant holds, and on which its role should be able to read."""
    names = {"user", *grant.required_labels}
    for other in expected:
        both = names | set(other.required_labels)
        fits = both - {"user"} <= set(grant.allowed_labels) & set(other.allowed_labels)
        if (other.role, other.right) == (grant.role, Right.READ) and fits:
            names = both
            break
    return dict.fromkeys(names, f"canary-{uuid4()}")


@dataclass(frozen=True, slots=True)
class _Canary:
    tx: KeyTransaction
    admin: Caller
    encoder: Encoder
    embedding: Embedding | None

    def use(self, grant: Grant, scope: Scope) -> None:
        key = keys.create(self.tx, grant.role, None, "canary", None).api_key
        if grant.right in (Right.WORK, Right.ADMIN):
            health.require_tenant_wide(self.tx, key, grant.right)
            return
        access = Access(Caller(key), scope, look_down=grant.right is Right.INSPECT)
        if "user" not in grant.allowed_labels:
            # Writing to a shared scope would hold up its real writers, so only the right is asked.
            shared = {name: scope[name] for name in grant.required_labels}
            health.enter(self.tx, access).require(grant.right, shared)
            return
        match grant.right:
            case Right.READ | Right.INSPECT:
                record_id = self._write(self._as_admin(scope), Origin.USER_STATED)
                records.get(health.enter(self.tx, access), record_id)
            case Right.APPROVE:
                record_id = self._write(self._as_admin(scope), Origin.USER_STATED, hold="a canary")
                review.approve(health.enter(self.tx, access), record_id, review.Edit(), "a canary")
            case Right.WRITE | Right.PROPOSE:
                tx = health.enter(self.tx, access)
                origin = Origin.USER_STATED if grant.right is Right.WRITE else Origin.MODEL_INFERRED
                records.get(tx, self._write(tx, origin))
            case Right.RECORD:
                self._converse(health.enter(self.tx, access))
            case _:
                health.enter(self.tx, access).require(grant.right, scope)

    def _as_admin(self, scope: Scope) -> Transaction:
        return health.enter(self.tx, Access(self.admin, scope))

    def _write(self, tx: Transaction, origin: Origin, hold: str | None = None) -> str:
        is_inferred = origin is Origin.MODEL_INFERRED
        claim = Claim(
            text=_TEXT,
            scope=tx.scope,
            origin=origin,
            created_from=CreatedFrom.EXTRACTION if is_inferred else CreatedFrom.USER_INPUT,
            kind=min(tx.policy.kinds.allowed),
            sources=(Source(url="keepwell:canary"),),
            hold=hold,
        )
        return write(tx, claim, self.embedding).record.id

    def _converse(self, tx: Transaction) -> None:
        message = checked_message({"role": "user", "content": _TEXT})
        append(lambda: nullcontext(tx), self.encoder, "canary", False, [message])
        if not sessions.turns(tx, "canary"):
            raise KeepwellError("A turn was stored and cannot be read back. Check the policies.")
