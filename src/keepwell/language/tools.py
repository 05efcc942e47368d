"""The catalogue of tools, in families whose members do the same job."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from keepwell.language.lexicon import entry, word_list
from keepwell.language.words import Word, words


@dataclass(frozen=True, slots=True)
class Tool:
    family: str
    name: str


DATABASE = "database"
JOBS: dict[str, str] = {family: job for family, (job, *_) in entry("tools.families").items()}
TOOLS = {
    alias.lower(): Tool(family, member.split()[0])
    for family, (_, *members) in entry("tools.families").items()
    for member in members
    for alias in member.split()
}


def tools_in(text: str) -> frozenset[Tool]:
    """The tools that a text names."""
    return frozenset(named_tools(words(text)).values())


def named_tools(among: Sequence[Word]) -> dict[Word, Tool]:
    """The words that name a tool. "Use black" does, and "a black border" does not."""
    ordinary, before_a_tool = word_list("tools.ordinary"), word_list("tools.before_a_tool")
    return {
        word: TOOLS[word.text]
        for at, word in enumerate(among)
        if word.text in TOOLS
        and (word.text not in ordinary or at == 0 or among[at - 1].text in before_a_tool)
    }


def identifiers(code: str) -> list[str]:
    """The names in code, in lower case, with `orders_v2` or `app.db` kept whole."""
    return re.findall(r"\w++(?>[-.]\w++)*+", code.lower())


def tools_among(names: Iterable[str]) -> frozenset[Tool]:
    """The tools that these programs, packages or modules stand for."""
    found = (TOOLS.get(name) or TOOLS.get(re.split(r"[-.]", name)[0]) for name in names)
    return frozenset(filter(None, found))
