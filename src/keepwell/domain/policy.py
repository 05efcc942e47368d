"""The write policy. `default_policy.toml` explains each setting and holds its default."""

import tomllib
from datetime import datetime, timedelta
from importlib.resources import files

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, PositiveFloat

from keepwell.domain.record import Origin

DEFAULT_SOURCE = files(__package__).joinpath("default_policy.toml").read_text(encoding="utf-8")


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Kinds(_Section):
    allowed: tuple[str, ...]


class Promotion(_Section):
    skip_review: tuple[Origin, ...]
    review_inferred_kinds: tuple[str, ...]
    review_inferred_pins: bool
    review_shared: bool


class Expiry(_Section):
    ttl_days: NonNegativeFloat
    ttl_days_by_kind: dict[str, NonNegativeFloat]
    review_days: NonNegativeFloat
    temporary_hours: PositiveFloat

    def expires_at(self, kind: str, now: datetime) -> datetime | None:
        """When a record of `kind` that is written or confirmed `now` expires."""
        return _days_after(now, self.ttl_days_by_kind.get(kind, self.ttl_days))

    def review_at(self, now: datetime) -> datetime | None:
        """When a record that is written or confirmed `now` is due for review."""
        return _days_after(now, self.review_days)


class Policy(_Section):
    """One version of a tenant's write policy."""

    kinds: Kinds
    promotion: Promotion
    expiry: Expiry


def default_policy() -> Policy:
    """The policy that a new tenant starts with."""
    return Policy.model_validate(tomllib.loads(DEFAULT_SOURCE))


def _days_after(now: datetime, days: float) -> datetime | None:
    return now + timedelta(days=days) if days else None
