"""Finding credentials in text, and masking them.

A credential gives itself away by its shape (`shapes.py`) or by what it is called
(`names.py`). Randomness alone never counts, so hashes and ids stay.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from keepwell.domain.errors import InvalidInput
from keepwell.domain.text import Span, as_json, storable
from keepwell.secrets.names import named_secrets
from keepwell.secrets.shapes import shaped_secrets
from keepwell.secrets.sorts import is_secret_entry
from keepwell.secrets.values import MASK

__all__ = ["MASK", "find_secrets", "mask", "masked_json"]

_MEDIA_FIELDS = ("image_url", "audio_url", "video_url", "file_url", "file_uri", "file_data")
_INLINE_MEDIA = re.compile(r"data:[\w.+/-]{1,100};base64,[A-Za-z0-9+/=]*+")
_SIGNATURE = re.compile(
    r"(?i)(?<=[?&])(?:x-(?:amz|goog)-[a-z-]{1,30}|sig|signature|awsaccesskeyid|token)=[^&\s]*+"
)
_NUMBER = re.compile(r"-?\d++(?:\.\d++)?")
_FIELD = re.compile(r'(\\{0,7}")\s{0,8}:\s{0,20}$')


def find_secrets(text: str) -> list[Span]:
    """Where the credentials in `text` are, in order. The time is linear in its length."""
    lowered = text.replace("İ", "I").lower()  # The one letter whose lower case is longer.
    merged: list[Span] = []
    for start, end in sorted([*shaped_secrets(text, lowered), *named_secrets(text, lowered)]):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def mask(text: str) -> str:
    """`text` with `MASK` in place of each credential. Masking it again changes nothing.

    If `text` is JSON, so is the result.
    """
    masked = text
    # Masking a long token can bring a name within reach of its value, hence the second look.
    while spans := find_secrets(masked):
        masked = _with_masks(masked, spans)
    if masked is text or (parsed := _parsed(text)) is None or _parsed(masked) is not None:
        return masked
    by_value = _masked_by_key("", parsed)
    return text if by_value == parsed else json.dumps(by_value, ensure_ascii=False)


def masked_json(value: object, clean: Callable[[str], str] = storable) -> Any:
    """`value` as JSON can hold it, cleaned and with every credential in it masked."""
    return _masked_by_key("", as_json(value, clean))


def _with_masks(text: str, spans: list[Span]) -> str:
    parts, position = [], 0
    for start, end in spans:
        # A number in JSON has no quotes of its own for the mask to stand in.
        field = _NUMBER.fullmatch(text, start, end) and _FIELD.search(
            text[max(0, start - 40) : start]
        )
        quote = field[1] if field else ""
        parts += [text[position:start], quote, MASK, quote]
        position = end
    return "".join([*parts, text[position:]])


def _parsed(text: str) -> Any:
    """The object or array that `text` spells, if it does."""
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        return as_json(json.loads(text))
    except (ValueError, RecursionError, InvalidInput):
        return None


def _masked_by_key(key: str, value: Any) -> Any:
    if isinstance(value, dict):
        # In {"name": "DB_PASSWORD", "value": ...} the name stands beside the value.
        names: dict[str, str] = {"value": str(value.get("name") or value.get("key") or key)}
        if key in _MEDIA_FIELDS or value.get("type") in ("image", "url"):
            names["url"] = "image_url"
        return {mask(k): _masked_by_key(names.get(k) or k, v) for k, v in value.items()}
    if isinstance(value, list):
        return [_masked_by_key(key, item) for item in value]
    if isinstance(value, bool) or not isinstance(value, str | int):
        return value
    if is_secret_entry(key, str(value)):
        return MASK
    if isinstance(value, int) or (key in _MEDIA_FIELDS and _is_media_link(value)):
        return value
    return mask(value)


def _is_media_link(url: str) -> bool:
    """Whether its only secret is a signature, which opens one file that a model has to fetch."""
    if url.startswith("data:"):
        return bool(_INLINE_MEDIA.fullmatch(url))
    return url.startswith(("https://", "http://")) and not find_secrets(_SIGNATURE.sub("", url))
