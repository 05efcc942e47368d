"""Finding credentials in text, and masking them.

A credential gives itself away by its shape (`shapes.py`) or by what it is called
(`names.py`). Randomness alone never counts, so hashes and ids stay.
"""

from collections.abc import Callable
from typing import Any

from keepwell.domain.text import Span, as_json, storable
from keepwell.secrets.names import is_secret_entry, named_secrets
from keepwell.secrets.shapes import shaped_secrets
from keepwell.secrets.values import MASK

__all__ = ["MASK", "find_secrets", "mask", "masked_json"]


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
    """`text` with `MASK` in place of each credential. Masking it again changes nothing."""
    # Masking a long token can bring a name within reach of its value, hence the second look.
    while spans := find_secrets(text):
        starts, ends = zip(*spans, strict=True)
        kept = zip((0, *ends), (*starts, len(text)), strict=True)
        text = MASK.join(text[start:end] for start, end in kept)
    return text


def masked_json(value: object, clean: Callable[[str], str] = storable) -> Any:
    """`value` as JSON can hold it, cleaned and with every credential in it masked."""
    return _masked_by_key("", as_json(value, lambda text: mask(clean(text))))


def _masked_by_key(key: str, value: Any) -> Any:
    if isinstance(value, dict):
        # In {"name": "DB_PASSWORD", "value": ...} the name stands beside the value.
        label = str(value.get("name") or value.get("key") or key)
        return {k: _masked_by_key(label if k == "value" else k, v) for k, v in value.items()}
    if isinstance(value, list):
        return [_masked_by_key(key, item) for item in value]
    is_scalar = isinstance(value, str | int) and not isinstance(value, bool)
    return MASK if is_scalar and is_secret_entry(key, str(value)) else value
