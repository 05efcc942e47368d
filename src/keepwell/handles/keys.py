"""The handles for API keys and roles. Both need an admin key."""

from collections.abc import Iterable
from datetime import timedelta

from keepwell.admin.canary import check_roles
from keepwell.db import keys
from keepwell.domain.access import ApiKey, Grant, NewKey, Right
from keepwell.domain.arguments import choice_argument, text_argument
from keepwell.domain.errors import InvalidInput, ScopeError
from keepwell.domain.health import RoleCheck
from keepwell.domain.scope import LABELS, handle_scope
from keepwell.handles.base import KeyHandle
from keepwell.handles.transport import operation
from keepwell.writing.claim import checked_ttl


class Keys(KeyHandle):
    """The API keys of a tenant."""

    @operation("keys/create", writes=True, gives_secret=True)
    def create(
        self,
        role: str,
        *,
        user: str | None = None,
        name: str | None = None,
        ttl: timedelta | None = None,
    ) -> NewKey:
        """Make a key.

        Args:
            role: What the key may do, such as `app` or `agent`.
            user: The one user that it may act for. By default, any.
            name: What it is called in listings.
            ttl: How long until it expires. By default, never.
        """
        if user is not None:
            handle_scope({"user": user})
        name = None if name is None else text_argument("name", name)
        with self._begin() as tx:
            return keys.create(tx, text_argument("role", role), user, name, checked_ttl(ttl))

    @operation("keys/list")
    def list(self) -> list[ApiKey]:
        """Every key, oldest first, without its secret."""
        with self._begin() as tx:
            return keys.every_key(tx)

    @operation("keys/revoke", writes=True)
    def revoke(self, id: str) -> None:
        """End a key. Its next call fails.

        Args:
            id: The key's id, not the key itself.
        """
        with self._begin() as tx:
            keys.revoke(tx, text_argument("id", id))


class Roles(KeyHandle):
    """The roles of a tenant. A role exists from its first grant."""

    @operation("roles/grant", writes=True)
    def grant(self, role: str, *rights: str, labels: Iterable[str] | None = None) -> None:
        """Give a role some rights. The role is made if it is new.

        Args:
            role: The role's name.
            rights: Such as `read` or `propose`.
            labels: Only on scopes with exactly these labels. By default, on every scope.
        """
        role, chosen = text_argument("role", role), _rights(rights)
        labels = [labels] if isinstance(labels, str) else labels
        names = None if labels is None else sorted(set(labels))
        if unknown := set(names or ()) - set(LABELS):
            raise ScopeError(f"{min(unknown)!r} is not a label. Use: {', '.join(LABELS)}.")
        with self._begin() as tx:
            for right in chosen:
                keys.grant(tx, role, right, names or (), LABELS if names is None else names)

    @operation("roles/revoke", writes=True)
    def revoke(self, role: str, *rights: str) -> None:
        """Take `rights` away on every scope. `check` reports them until `accept_losses`.

        Args:
            role: The role's name.
            rights: The rights to take away.
        """
        role, chosen = text_argument("role", role), _rights(rights)
        with self._begin() as tx:
            for right in chosen:
                keys.revoke_right(tx, role, right)

    @operation("roles/grants")
    def grants(self) -> list[Grant]:
        """Every role's rights."""
        with self._begin() as tx:
            return keys.every_grant(tx)

    @operation("roles/check")
    def check(self) -> list[RoleCheck]:
        """Write and read back as every role, to find any that has lost access. Nothing is kept."""
        with self._begin() as tx:
            return check_roles(tx, self._caller, self._resources.encoder)

    @operation("roles/accept_losses", writes=True)
    def accept_losses(self) -> None:
        """Say that the rights taken away so far were meant to go, so `check` stops trying them."""
        with self._begin() as tx:
            keys.accept_lost_rights(tx)


def _rights(names: Iterable[str]) -> list[Right]:
    rights = [choice_argument("right", name, Right) for name in dict.fromkeys(names)]
    if not rights:
        raise InvalidInput(f"Name at least one right: {', '.join(Right)}.")
    return rights
