"""What every handle is made of."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Self

from keepwell.db.database import Database
from keepwell.db.transaction import Access, Caller, KeyTransaction, Transaction
from keepwell.domain.scope import handle_scope
from keepwell.domain.tokens import TokenCounter
from keepwell.inference.encoder import Encoder
from keepwell.recall.cache import IndexCache


@dataclass(frozen=True, slots=True)
class Resources:
    """What the handles of one store share. None of it carries an identity."""

    database: Database
    encoder: Encoder
    indexes: IndexCache
    count_tokens: TokenCounter


class KeyHandle:
    """A handle that states a key, and reaches no memory."""

    def __init__(self, resources: Resources, caller: Caller) -> None:
        self._resources = resources
        self._caller = caller

    def _begin(self) -> AbstractContextManager[KeyTransaction]:
        return self._resources.database.key_transaction(self._caller)


class ScopedHandle:
    """A handle that states a key and a scope. It never changes, so threads can share it."""

    def __init__(self, resources: Resources, access: Access) -> None:
        self._resources = resources
        self._access = access

    def _begin(self) -> AbstractContextManager[Transaction]:
        return self._resources.database.transaction(self._access)

    def _with_labels(self, **labels: str) -> Self:
        scope = handle_scope({**self._access.scope, **labels})
        return type(self)(self._resources, replace(self._access, scope=scope))
