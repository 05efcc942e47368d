"""A claim: a statement on its way to becoming a record. Making one is the normalising step."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta
from typing import Any

from keepwell.domain.arguments import text_argument
from keepwell.domain.errors import InvalidInput
from keepwell.domain.record import CreatedFrom, Origin, Source
from keepwell.domain.scope import Scope
from keepwell.domain.text import as_json
from keepwell.domain.timestamps import timestamp_argument

RETRACTS = "retracts"  # In a proposal's metadata: approving it revokes the record with this id.
MAX_TEXT_CHARS = 10_000
MAX_METADATA_CHARS = 100_000
MAX_TTL = timedelta(days=365_000)

_DEFAULT_CONFIDENCE = {
    Origin.USER_STATED: 1.0,
    Origin.IMPORTED: 0.8,
    Origin.TOOL_OUTPUT: 0.7,
    Origin.MODEL_INFERRED: 0.6,
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim:
    """What a writer asks for. `hold` makes it wait whatever its origin, and says why.

    An `observed` claim is only noted: it is neither in force nor in the review queue. A `judged`
    one is the configured judge's wording of something that the user was checked to have said.
    """

    text: str
    scope: Scope
    origin: Origin
    created_from: CreatedFrom
    kind: str = "fact"
    key: str | None = None
    pinned: bool = False
    ttl: timedelta | None = None
    confidence: float | None = None
    sources: tuple[Source, ...] = ()
    supersedes: tuple[str, ...] = ()
    valid_from: datetime | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    observed: bool = False
    hold: str | None = None
    notes: tuple[str, ...] = ()
    judged: bool = False

    @property
    def is_unchecked(self) -> bool:
        """Whether it rests on a model's word alone."""
        return self.origin is Origin.MODEL_INFERRED and not self.judged

    @property
    def is_direct(self) -> bool:
        """Whether a person gave it in this very call."""
        return self.created_from is CreatedFrom.USER_INPUT

    @property
    def authority(self) -> int:
        """What it weighs against the records that it conflicts with."""
        return (Origin.USER_STATED if self.judged else self.origin).authority

    @property
    def right(self) -> str:
        """The right that this claim requires."""
        return "propose" if self.is_unchecked else "write"

    @property
    def settled_confidence(self) -> float:
        return _DEFAULT_CONFIDENCE[self.origin] if self.confidence is None else self.confidence


def checked_claim(
    text: object,
    scope: Scope,
    origin: Origin,
    created_from: CreatedFrom,
    *,
    kind: object = "fact",
    key: object = None,
    pinned: object = False,
    ttl: object = None,
    confidence: object = None,
    sources: object = None,
    supersedes: object = None,
    valid_from: object = None,
    metadata: object = None,
) -> Claim:
    """A claim from a caller's arguments, or an error that names the one at fault."""
    if not isinstance(pinned, bool):
        raise InvalidInput(f"pinned must be True or False, not {pinned!r}.")
    return Claim(
        text=statement(text),
        scope=scope,
        origin=origin,
        created_from=created_from,
        kind=text_argument("kind", kind),
        key=None if key is None else text_argument("key", key).strip(),
        pinned=pinned,
        ttl=checked_ttl(ttl),
        confidence=_confidence(confidence),
        sources=tuple(_source(source) for source in _one_or_many(sources)),
        supersedes=tuple(str(record_id) for record_id in _one_or_many(supersedes)),
        valid_from=None if valid_from is None else timestamp_argument("valid_from", valid_from),
        metadata=checked_metadata(metadata),
    )


def statement(text: object) -> str:
    """`text` as a record can hold it."""
    return text_argument("text", text, limit=MAX_TEXT_CHARS).strip()


def checked_ttl(ttl: object) -> timedelta | None:
    if ttl is None or (isinstance(ttl, timedelta) and timedelta(0) < ttl <= MAX_TTL):
        return ttl
    raise InvalidInput(f"ttl must be a timedelta above zero and under 1,000 years, not {ttl!r}.")


def _confidence(value: object) -> float | None:
    if value is None:
        return None
    if isinstance(value, int | float) and 0 <= value <= 1:
        return float(value)
    raise InvalidInput(f"confidence must be a number from 0 to 1, not {value!r}.")


def _one_or_many(value: object) -> list[object]:
    if value is None:
        return []
    is_many = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    return list(value) if is_many else [value]  # type: ignore[call-overload]


def checked_metadata(value: object) -> dict[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise InvalidInput(f"metadata must be a mapping, not {type(value).__name__}.")
    metadata: dict[str, Any] = as_json(value or {})
    if RETRACTS in metadata:
        raise InvalidInput(f"The metadata key {RETRACTS!r} is reserved. Use propose_retraction.")
    if len(json.dumps(metadata, ensure_ascii=False)) > MAX_METADATA_CHARS:
        raise InvalidInput(f"metadata is over {MAX_METADATA_CHARS:,} characters. Store less.")
    return metadata


def _source(value: object) -> Source:
    names = [field.name for field in fields(Source)]
    if isinstance(value, Source):
        value = {name: getattr(value, name) for name in names}
    if not isinstance(value, Mapping) or not set(value) <= set(names):
        raise InvalidInput(f"A source is a Source, or a mapping with any of: {', '.join(names)}.")
    given: dict[str, Any] = {}
    for name, part in value.items():
        if part is None or name == "turn_id":  # Looked up from the session and message ids.
            continue
        if name == "span":
            given[name] = _span(part)
        elif name == "said_at":
            given[name] = timestamp_argument("said_at", part)
        else:
            given[name] = text_argument(f"A source's {name}", str(part), limit=MAX_METADATA_CHARS)
    return Source(**given)


def _span(value: object) -> tuple[int, int]:
    match value:
        case (int(start), int(end)) if 0 <= start <= end < 2**31:
            return start, end
    raise InvalidInput(f"A source's span must be (start, end), not {value!r}.")
