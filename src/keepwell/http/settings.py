"""What an operator can set about a server."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """`docs/http.md` explains each. `hosts` are names to answer to, beside the machine's own."""

    hosts: tuple[str, ...] = ()
    max_body_bytes: int = 8 * 2**20
    rate_per_key: float = 500
    in_flight_per_key: int = 64
    in_flight: int = 256
