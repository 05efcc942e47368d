"""Decoding JSON into objects whose fields are found however their names are spelled."""

import json
import re
from functools import cached_property, lru_cache
from typing import Any


class Fields(dict[str, Any]):
    """A JSON object that keeps its names, but answers for `user_id` with `User_ID` or `userId`."""

    @cached_property
    def _names(self) -> dict[str, str]:
        return {folded(name): name for name in self}

    def __missing__(self, name: str) -> Any:
        return self[self._names[folded(name)]]

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or folded(str(name)) in self._names

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


@lru_cache(maxsize=1024)
def folded(name: str) -> str:
    """What all spellings of a name have in common."""
    return re.sub(r"[\s_-]", "", name).lower()


# Control characters in a string are no reason to lose it, nor is the NaN that pandas writes.
DECODER = json.JSONDecoder(strict=False, object_hook=Fields, parse_constant=lambda name: None)


def cause_of(error: Exception) -> str:
    """Why decoding failed, in a few words."""
    if not isinstance(error, json.JSONDecodeError):
        return "nested too deeply" if isinstance(error, RecursionError) else "a number is too long"
    if error.msg.startswith("Unterminated") or error.pos >= len(error.doc.rstrip()):
        return "cut off"
    return error.msg.removesuffix(" at").lower()
