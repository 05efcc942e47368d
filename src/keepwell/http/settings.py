"""What an operator can set about a server."""

from dataclasses import dataclass, field

from keepwell.domain.errors import InvalidInput
from keepwell.http.tokens import Issuer


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """`docs/http.md` explains each. `hosts` are names to answer to, beside the machine's own."""

    hosts: tuple[str, ...] = ()
    max_body_bytes: int = 8 * 2**20
    rate_per_key: float = 500
    in_flight_per_key: int = 64
    in_flight: int = 256
    tokens: Issuer | None = None
    watch_seconds: float | None = None
    alert_webhook: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.alert_webhook and not self.watch_seconds:
            raise InvalidInput("The webhook would never be called. Set watch_seconds above 0.")
