"""What an operator can set about a server."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from keepwell.domain.errors import InvalidInput
from keepwell.http.tokens import Issuer

_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[^/\s*]+")


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """See `docs/reference/http.md`. `hosts` are names to answer to, beside the local ones."""

    hosts: tuple[str, ...] = ()
    origins: tuple[str, ...] = ()
    max_body_bytes: int = 8 * 2**20
    rate_per_key: float = 500
    in_flight_per_key: int = 64
    in_flight: int = 256
    tokens: Issuer | None = None
    watch_seconds: float | None = None
    alert_webhook: str | None = field(default=None, repr=False)
    workers_folder: Path | None = None

    def __post_init__(self) -> None:
        if self.alert_webhook and not self.watch_seconds:
            raise InvalidInput("The webhook would never be called. Set watch_seconds above 0.")
        for origin in self.origins:
            if not _ORIGIN.fullmatch(origin):
                raise InvalidInput(f"{origin!r} is no origin. Write it as https://app.example.com.")
