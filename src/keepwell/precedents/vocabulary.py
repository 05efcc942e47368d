"""The words in which rules and actions are compared."""

import re
import tomllib
from dataclasses import dataclass
from enum import Enum, auto
from importlib.resources import files

from keepwell.recall.terms import terms


class Verb(Enum):
    """What is done to a thing."""

    RUN = auto()
    USE = auto()
    READ = auto()
    EDIT = auto()
    ADD = auto()
    DELETE = auto()


@dataclass(frozen=True, slots=True)
class Tool:
    """A member of a family in `families.toml`."""

    family: str
    name: str


DATABASE = "database"

_FAMILIES = tomllib.loads(files(__package__).joinpath("families.toml").read_text(encoding="utf-8"))
TOOLS = {
    alias.lower(): Tool(family, member.split()[0])
    for family, entry in _FAMILIES.items()
    for member in entry["members"]
    for alias in member.split()
}
_SAME = {"prod": "production", "db": "database", "master": "main", "deps": "dependency"}
_WORD = re.compile(r"[^\W_]+")
_NAME = re.compile(r"\w+(?:[-.]\w+)*")


def words(text: str) -> frozenset[str]:
    """The stems in `text`, with one spelling for each tool and common abbreviation."""
    spelled = (
        TOOLS[word].name if word in TOOLS else _SAME.get(word, word)
        for word in _WORD.findall(text.lower())
    )
    return frozenset(terms(" ".join(spelled)))


def names(text: str) -> list[str]:
    """The words of `text` in lower case, with `orders_v2` or `app.db` kept whole."""
    return _NAME.findall(text.lower())


def tools_among(candidates: list[str]) -> frozenset[Tool]:
    """The tools that these programs, packages or modules stand for."""
    found = (TOOLS.get(name) or TOOLS.get(re.split(r"[-.]", name)[0]) for name in candidates)
    return frozenset(tool for tool in found if tool)


RUN_ONLY = {family for family, entry in _FAMILIES.items() if entry.get("run_only")}
JOB_WORDS = {family: words(entry["about"]) for family, entry in _FAMILIES.items()}
ENVIRONMENT_NAMES = {"production", "prod", "staging", "development", "dev", "sandbox"}
ENVIRONMENTS = words(" ".join(ENVIRONMENT_NAMES))
