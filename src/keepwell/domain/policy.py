"""The write policy. `default_policy.toml` explains each setting and holds its default."""

import tomllib
from collections.abc import Mapping
from datetime import datetime, timedelta
from importlib.resources import files
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, ValidationError, model_validator

from keepwell.domain.errors import InvalidInput
from keepwell.domain.record import Origin
from keepwell.domain.scope import Scope

DEFAULT_SOURCE = files(__package__).joinpath("default_policy.toml").read_text(encoding="utf-8")

Days = Annotated[float, Field(ge=0, le=365_000, strict=True)]
Name = Annotated[str, Field(min_length=1)]
Treatment = Literal["refuse", "review", "hypothesis", "allow"]
DroppedLabel = Literal["project", "agent", "task", "workflow", "client", "tool", "session"]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Kinds(_Section):
    allowed: tuple[Name, ...]
    pin_tokens: Annotated[int, Field(ge=0, strict=True)]


class Forbidden(_Section):
    phrases: tuple[Name, ...]
    third_party_private: Treatment
    speculation: Treatment
    one_time_instructions: Treatment
    unverified_claims: Treatment


class Promotion(_Section):
    skip_review: tuple[Origin, ...]
    review_inferred_kinds: tuple[Name, ...]
    review_inferred_pins: StrictBool
    review_shared: StrictBool
    judge: Literal["trusted", "review"]


class Provenance(_Section):
    cite_for_origins: tuple[Origin, ...]
    cite_for_kinds: tuple[Name, ...]


class Scopes(_Section):
    drop_labels: tuple[DroppedLabel, ...]
    personal_kinds: tuple[Name, ...]
    allow_global: StrictBool

    def promoted(self, said_in: Scope, kind: str, *, tied_to_project: bool = False) -> Scope:
        """The scope of a record that is taken from a turn in `said_in`."""
        dropped = set(self.drop_labels)
        if kind in self.personal_kinds and not tied_to_project:
            dropped.add("project")
        return {name: value for name, value in said_in.items() if name not in dropped}


class Conflicts(_Section):
    on_change: Literal["replace", "review"]
    on_suspicion: Literal["flag", "review", "ignore"]


class Expiry(_Section):
    ttl_days: Days
    ttl_days_by_kind: dict[str, Days]
    review_days: Days
    waiting_days: Days
    archive_days: Days
    temporary_hours: Annotated[Days, Field(gt=0)]
    shared_owner: str

    def expires_at(self, kind: str, now: datetime, ttl: timedelta | None) -> datetime | None:
        """When a record that is written or confirmed `now` expires. Its own `ttl` comes first."""
        if ttl:
            return now + ttl
        return days_after(now, self.ttl_days_by_kind.get(kind, self.ttl_days))

    def lapses_at(self, now: datetime, ttl: timedelta | None) -> datetime | None:
        """When a record that starts waiting `now` expires unreviewed."""
        limits = (days_after(now, self.waiting_days), now + ttl if ttl else None)
        return min(filter(None, limits), default=None)

    def review_at(self, now: datetime) -> datetime | None:
        """When a record that is written or confirmed `now` is due for review."""
        return days_after(now, self.review_days)


class Rollback(_Section):
    restore_days: Days
    revision_days: Days


class Receipts(_Section):
    require_reason: StrictBool
    refusal_days: Days
    trace_days: Days


class Policy(_Section):
    """One version of a tenant's write policy."""

    kinds: Kinds
    forbidden: Forbidden
    promotion: Promotion
    provenance: Provenance
    scopes: Scopes
    conflicts: Conflicts
    expiry: Expiry
    rollback: Rollback
    receipts: Receipts

    @model_validator(mode="after")
    def _names_only_known_kinds(self) -> Self:
        known = {*self.kinds.allowed, *_DEFAULTS["kinds"]["allowed"]}
        for setting, kinds in {
            "promotion.review_inferred_kinds": self.promotion.review_inferred_kinds,
            "provenance.cite_for_kinds": self.provenance.cite_for_kinds,
            "scopes.personal_kinds": self.scopes.personal_kinds,
            "expiry.ttl_days_by_kind": tuple(self.expiry.ttl_days_by_kind),
        }.items():
            if unknown := set(kinds) - known:
                raise InvalidInput(
                    f"{setting} names {min(unknown)!r}, which is not in kinds.allowed."
                )
        return self


_DEFAULTS = tomllib.loads(DEFAULT_SOURCE)


def default_policy() -> Policy:
    """The policy that a new tenant starts with."""
    return policy_from({})


def parse_policy(source: str) -> Policy:
    """The policy in a TOML text. A mistyped setting is refused by name."""
    try:
        return policy_from(tomllib.loads(source.removeprefix("\ufeff")))
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"The policy is not valid TOML: {error}. Correct that line.") from error


def policy_from(settings: Mapping[str, Any]) -> Policy:
    """`settings` over the defaults, so a policy stored by an earlier release still loads."""
    merged = dict(_DEFAULTS)
    for name, section in settings.items():
        merged[name] = (
            {**_DEFAULTS.get(name, {}), **section} if isinstance(section, dict) else section
        )
    try:
        return Policy.model_validate(merged)
    except ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(part for part in fault["loc"] if isinstance(part, str))
        if fault["type"] != "extra_forbidden":
            raise InvalidInput(f"The policy's {name} is wrong. {fault['msg']}.") from error
        known = _DEFAULTS if len(fault["loc"]) == 1 else _DEFAULTS[str(fault["loc"][0])]
        raise InvalidInput(f"The policy has no setting {name}. Use: {', '.join(known)}.") from error


def days_after(moment: datetime, days: float) -> datetime | None:
    """`days` after `moment`, or None for the 0 that means never."""
    return moment + timedelta(days=days) if days else None
