"""The handle of one tenant, under one API key."""

import hmac
from dataclasses import replace
from typing import Self

from keepwell.admin import audit, erasure
from keepwell.db import governance
from keepwell.db.transaction import Access, Caller
from keepwell.domain.access import Identity
from keepwell.domain.arguments import text_argument
from keepwell.domain.errors import AccessDenied, InvalidInput
from keepwell.domain.governance import AuditReport, Erasure
from keepwell.domain.scope import handle_scope
from keepwell.domain.text import storable
from keepwell.handles.base import KeyHandle, Resources, Transport
from keepwell.handles.keys import Keys, Roles
from keepwell.handles.policies import Policies
from keepwell.handles.transport import operation
from keepwell.memory import Memory
from keepwell.secrets.logs import mask_logs


class Store(KeyHandle):
    """One tenant's memory, under one API key. `connect` gives one."""

    def __init__(self, backend: Resources | Transport, caller: Caller) -> None:
        super().__init__(backend, caller)
        mask_logs()

    def scope(self, **labels: str) -> Memory:
        """The handle for one scope.

        Args:
            **labels: `user`, and any of `project`, `agent`, `task`, `workflow`, `client`, `tool`
                and `session`. One that is None or blank raises `ScopeError`.
        """
        return Memory(self._backend, Access(self._caller, handle_scope(labels)))

    def narrowed(self, role: str) -> Self:
        """This store with only those of its rights that `role` has too. It cannot be widened.

        Args:
            role: Such as `agent`, for a store that a model drives.
        """
        if self._caller.narrow_to not in (None, role):
            raise AccessDenied(f"This store is already narrowed to {self._caller.narrow_to!r}.")
        caller = replace(self._caller, narrow_to=text_argument("role", role))
        return type(self)(self._backend, caller)

    def with_key(self, api_key: str) -> Self:
        """The same connections and caches under another key, which is checked now.

        Args:
            api_key: The other key.
        """
        store = type(self)(self._backend, Caller(storable(str(api_key))))
        if isinstance(self._backend, Resources):
            self._backend.database.check_key(store._caller)
        else:
            store.whoami()
        return store

    @property
    def keys(self) -> Keys:
        """The tenant's API keys."""
        return Keys(self._backend, self._caller)

    @property
    def roles(self) -> Roles:
        """The tenant's roles and their rights."""
        return Roles(self._backend, self._caller)

    @property
    def policy(self) -> Policies:
        """The tenant's write policy."""
        return Policies(self._backend, self._caller)

    @operation("store/whoami")
    def whoami(self) -> Identity:
        """The tenant, role and bound user of this store's key."""
        with self._begin() as tx:
            return governance.identity(tx)

    def derive_secret(self, purpose: str) -> bytes:
        """32 bytes that every holder of this key can work out, and that do not reveal the key.

        Args:
            purpose: Any name. Each gives different bytes.
        """
        return hmac.digest(self._caller.api_key.encode(), purpose.encode(), "sha256")

    @operation("store/users")
    def users(self) -> list[str]:
        """Everyone who has a scope. It requires a key that may inspect the whole tenant."""
        with self._begin() as tx:
            return governance.users(tx)

    @operation("store/audit")
    def audit(self) -> AuditReport:
        """`Memory.audit` over every user, each through a scoped transaction of their own."""
        examined = []
        for user in self.users():
            access = Access(self._caller, {"user": user}, look_down=True)
            with self._resources.database.transaction(access) as tx:
                examined.append(audit.examine(tx, check_files=self._resources.reads_source_files))
        with self._begin() as key_tx:
            return audit.report(key_tx, examined)

    @operation("store/erase", writes=True)
    def erase(self, *, user: str, project: str | None = None, record: str | None = None) -> Erasure:
        """Delete for good all of a user's memory, or that of one project, or one record.

        Only hashes stay, so that reading their transcripts again brings nothing back. What they
        wrote into shared scopes goes too. Other users' memory stays, and so do pauses.

        Args:
            user: Whose memory.
            project: Only this project, and what was kept more widely from its conversations alone.
            record: Only the record with this id, its history, and the sentences that repeat it.
        """
        if project is not None and record is not None:
            raise InvalidInput("Give a project or a record to erase, not both.")
        scope = handle_scope({"user": user} | ({} if project is None else {"project": project}))
        access = Access(self._caller, scope, look_down=record is not None)
        with self._resources.database.transaction(access) as tx:
            erased, receipt = erasure.erase(tx, record)
        self._resources.traces.forget(user)
        self._resources.indexes.drop([s.id for s in tx.visible if "user" in s.labels])
        files = self._resources.home_files
        return erasure.erase_files(files, erased, receipt) if files else receipt

    def close(self) -> None:
        """Close the connections. An embedded server stays up for other processes."""
        self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
