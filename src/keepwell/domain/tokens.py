"""The default token counter. `connect(count_tokens=...)` replaces it with a model's own."""

import re
from collections.abc import Callable
from typing import TypeAlias

TokenCounter: TypeAlias = Callable[[str], int]

_PIECE = re.compile(r"[A-Za-z]{1,4}|[0-9]{1,2}|\n|\S")


def estimate_tokens(text: str) -> int:
    """One token for up to four ASCII letters, up to two digits, a newline or any other sign."""
    return len(_PIECE.findall(text))
