"""Verifying a team's own signed tokens (JWTs)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Self
from urllib.parse import urlsplit

import jwt

from keepwell.domain.errors import AccessDenied, InvalidInput, ScopeError, Unavailable
from keepwell.domain.scope import handle_scope

_BY_SECRET = ["HS256", "HS384", "HS512"]
_BY_KEY_SET = [
    "EdDSA",
    *(f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)),
]
_SHORTEST_SECRET = 32
_CLOCK_SKEW_SECONDS = 30  # For `iat` and `nbf`. The database holds a token to `exp` exactly.
_YEAR_3000 = 32_503_680_000


@dataclass(frozen=True, kw_only=True)
class Issuer:
    """Whose tokens to accept, signed with a `secret` or by a key at `jwks_url`, and their role."""

    issuer: str
    audience: str
    secret: str | None = field(default=None, repr=False)
    jwks_url: str | None = None
    role: str = "app"

    def __post_init__(self) -> None:
        if not (self.issuer and self.audience and self.role) or (
            (self.secret is None) == (self.jwks_url is None)
        ):
            raise InvalidInput(
                "To accept tokens, set KEEPWELL_JWT_ISSUER, KEEPWELL_JWT_AUDIENCE, and one of"
                " KEEPWELL_JWT_SECRET and KEEPWELL_JWT_JWKS_URL."
            )
        if self.secret is not None and len(self.secret.encode()) < _SHORTEST_SECRET:
            raise InvalidInput(
                f"The JWT secret can be guessed. Use {_SHORTEST_SECRET} bytes or more."
            )
        if self.jwks_url is not None:
            url = urlsplit(self.jwks_url)
            is_local = url.scheme == "http" and url.hostname in ("localhost", "127.0.0.1", "::1")
            if url.scheme != "https" and not is_local:
                raise InvalidInput("Anyone on the way could swap that key set. Use an https URL.")

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self | None:
        names = ("issuer", "audience", "secret", "jwks_url", "role")
        given = {n: v for n in names if (v := environment.get(f"KEEPWELL_JWT_{n.upper()}"))}
        return cls(**{"issuer": "", "audience": "", **given}) if given else None

    def verify(self, token: str) -> tuple[str, datetime]:
        """The user that a token names, and when it expires."""
        try:
            claims = jwt.decode(
                token,
                self.secret or self._key_for(token),
                algorithms=_BY_SECRET if self.secret else _BY_KEY_SET,
                issuer=self.issuer,
                audience=self.audience,
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "sub"]},
            )
            user = handle_scope({"user": claims["sub"]})["user"]
        except (jwt.PyJWTError, ScopeError) as error:
            cause = str(error).rstrip(".")
            raise AccessDenied(f"The token is not accepted ({cause}). Sign in again.") from error
        until = datetime.fromtimestamp(min(int(claims["exp"]), _YEAR_3000), UTC)
        if until <= datetime.now(UTC):
            raise AccessDenied("The token has expired. Sign in again.")
        return user, until

    def _key_for(self, token: str) -> Any:
        try:
            return self._key_set.get_signing_key_from_jwt(token)
        except (jwt.PyJWKClientConnectionError, jwt.PyJWKSetError, ValueError) as error:
            raise Unavailable("The issuer's key set cannot be read. Check its URL.") from error

    @cached_property
    def _key_set(self) -> jwt.PyJWKClient:
        return jwt.PyJWKClient(str(self.jwks_url), timeout=5)
