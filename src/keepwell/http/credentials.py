"""From a request's bearer value to a store under that caller's own key."""

import logging
from contextlib import suppress
from dataclasses import dataclass, field

from keepwell.domain.errors import AccessDenied, InvalidInput, Unavailable
from keepwell.handles.server_support import admit_token_key, key_for_token
from keepwell.http.errors import Refused
from keepwell.http.tokens import Issuer
from keepwell.monitoring.calls import count_denial
from keepwell.store import Store

_log = logging.getLogger("keepwell.http")
_REMEMBERED = 50_000


@dataclass(frozen=True, slots=True)
class Credential:
    """`secret` is the same in each of a caller's requests, and is stored nowhere."""

    store: Store
    secret: bytes = field(repr=False)


def bearer_in(authorization: str) -> str:
    match authorization.split():
        case [scheme, bearer] if scheme.lower() == "bearer":
            return bearer
    raise _unauthorized(AccessDenied("Send an API key, as `Authorization: Bearer KEY`."))


class Authenticator:
    """Asks the database about every request, so that a revoked key fails on its next call."""

    def __init__(self, store: Store, issuer: Issuer | None) -> None:
        self._store = store
        self._issuer = issuer
        self._admitted: set[int] = set()  # Only a hint of which tokens have their key already.

    def authenticate(self, bearer: str) -> Credential:
        try:
            if self._issuer and bearer.count(".") == 2:
                return self._exchange(self._issuer, bearer)
            return Credential(self._store.with_key(bearer), bearer.encode())
        except AccessDenied as error:
            raise _unauthorized(error) from error
        except Unavailable as error:
            # The cause can name our hosts, and this caller is not known yet.
            _log.exception("a key could not be checked")
            raise Unavailable(
                "The key cannot be checked now. The server's log says why."
            ) from error

    def _exchange(self, issuer: Issuer, token: str) -> Credential:
        """A token becomes a key bound to its subject, so that the database enforces it."""
        try:
            user, until = issuer.verify(token)
        except AccessDenied:
            count_denial(None)
            raise
        key = key_for_token(self._store, token, issuer.role)
        # By the user and not the token, which may be refreshed between a write and its retry.
        secret = self._store.derive_secret(f"token subject\0{issuer.role}\0{user}")
        if hash(key) in self._admitted:
            with suppress(AccessDenied):  # Erasing a user takes their keys, but not their sign-in.
                return Credential(self._store.with_key(key), secret)
        try:
            admit_token_key(self._store, key, issuer.role, user, until)
        except (AccessDenied, InvalidInput) as error:
            raise Unavailable(f"The server is not set up to exchange tokens. {error}") from error
        if len(self._admitted) > _REMEMBERED:
            self._admitted.clear()
        self._admitted.add(hash(key))
        return Credential(self._store.with_key(key), secret)


def _unauthorized(error: AccessDenied) -> Refused:
    return Refused(401, error, {"WWW-Authenticate": "Bearer"})
