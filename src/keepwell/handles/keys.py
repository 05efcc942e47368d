"""The handles for API keys and roles. Both need an admin key."""

from collections.abc import Iterable
from datetime import timedelta

from keepwell.db import keys
from keepwell.domain.access import ApiKey, Grant, NewKey, Right
from keepwell.domain.arguments import choice_argument, text_argument
from keepwell.domain.errors import ScopeError
from keepwell.domain.scope import LABELS, handle_scope
from keepwell.handles.base import KeyHandle
from keepwell.writing.claim import checked_ttl


class Keys(KeyHandle):
    """The API keys of a tenant."""

    def create(
        self,
        role: str,
        *,
        user: str | None = None,
        name: str | None = None,
        ttl: timedelta | None = None,
    ) -> NewKey:
        """Make a key. With `user`, it acts for that user and no other."""
        if user is not None:
            handle_scope({"user": user})
        name = None if name is None else text_argument("name", name)
        with self._begin() as tx:
            return keys.create(tx, text_argument("role", role), user, name, checked_ttl(ttl))

    def list(self) -> list[ApiKey]:
        with self._begin() as tx:
            return keys.every_key(tx)

    def revoke(self, id: str) -> None:
        """End a key. Its next call fails."""
        with self._begin() as tx:
            keys.revoke(tx, text_argument("id", id))


class Roles(KeyHandle):
    """The roles of a tenant. A role exists from its first grant."""

    def grant(self, role: str, *rights: str, labels: Iterable[str] | None = None) -> None:
        """Give `rights` on every scope, or only on those with exactly these `labels`."""
        role = text_argument("role", role)
        names = None if labels is None else sorted(set(labels))
        if unknown := set(names or ()) - set(LABELS):
            raise ScopeError(f"{min(unknown)!r} is not a label. Use: {', '.join(LABELS)}.")
        with self._begin() as tx:
            for right in rights:
                allowed = LABELS if names is None else names
                keys.grant(tx, role, choice_argument("right", right, Right), names or (), allowed)

    def grants(self) -> list[Grant]:
        with self._begin() as tx:
            return keys.every_grant(tx)
