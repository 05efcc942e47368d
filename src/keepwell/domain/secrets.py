"""Finding credentials in text, and masking them."""

import re
from collections.abc import Callable
from typing import Any

from keepwell.domain.text import Span, as_json, storable

MASK = "[secret]"

_ASSIGNED = re.compile(r"(?:password|secret|token|api_?key)=(?P<value>[^\s\[]\S*)", re.IGNORECASE)


def find_secrets(text: str) -> list[Span]:
    """Where the credentials in `text` are, in order."""
    return [match.span("value") for match in _ASSIGNED.finditer(text)]


def mask(text: str) -> str:
    """`text` with `MASK` in place of each credential."""
    for start, end in reversed(find_secrets(text)):
        text = text[:start] + MASK + text[end:]
    return text


def masked_json(value: object, clean: Callable[[str], str] = storable) -> Any:
    """`value` as JSON can hold it, cleaned and with every credential in it masked."""
    return as_json(value, lambda text: mask(clean(text)))
