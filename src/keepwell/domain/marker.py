"""The marker around injected memory: stored text cannot close it, and ingestion strips it."""

import re

OPEN = "<keepwell-memory>"
CLOSE = "</keepwell-memory>"

_TAG_START = re.compile(r"<(?=\s*+/?\s*+keepwell)", re.IGNORECASE)
# A block that was cut off runs to the end. Its tag has a line to itself, unlike a mere mention.
_BLOCK = re.compile(rf"{OPEN}(?:(?!{OPEN}).)*?{CLOSE}|^{OPEN}\r?\n.*", re.DOTALL | re.MULTILINE)


def inert(text: str) -> str:
    """`text` on one line and unable to close the marker, so it cannot pose as another item."""
    return _TAG_START.sub("&lt;", " ".join(text.split()))


def without_injected(text: str) -> str:
    """`text` less any memory that Keepwell put there, which must not be learned again."""
    return _BLOCK.sub("", text).strip() if OPEN in text else text
