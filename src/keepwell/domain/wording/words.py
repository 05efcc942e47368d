"""The words that carry a phrase's meaning, in a form in which rewordings are equal."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

Words: TypeAlias = frozenset[str]

SPEAKER = "i"


class Values(Enum):
    """How many values an attribute has at one time."""

    ONE = auto()  # An age, a port.
    MOSTLY_ONE = auto()  # An employer, the tool for a job.
    SEVERAL = auto()  # What a service uses.


@dataclass(frozen=True, slots=True)
class Fact:
    """That the `attribute` of `subject` is `value`. The subject includes any qualifier."""

    subject: Words
    attribute: str
    value: Words
    values: Values


def pattern(source: str) -> re.Pattern[str]:
    """A caseless pattern in which a space matches a space, and line breaks are only layout."""
    return re.compile(re.sub(r"\n\s*", "", source), re.IGNORECASE)


def listed(text: str) -> Words:
    return frozenset(text.split())


def _meaning(groups: Mapping[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, group in groups.items() for word in group.split()}


PREPOSITIONS = listed("in on at to for from with by of as via into under during per")
_EMPTY = PREPOSITIONS | listed(
    """a an the is are am be been being was were do does did has have had it its that this we our
    us and or please always should must shall really very all any every each much project still just
    actually definitely absolutely"""
)
# Verbs that only tie a subject to its value: "listens on port 80" says what "port is 80" says.
LINKS = listed(
    """use run listen serve set live sit host go done pin keep kept store happen held schedule start
    configure equal stay take place get"""
)
_SYNONYMS = _meaning(
    {
        SPEAKER: "me my mine myself",
        "like": "love loves loved enjoy enjoys adore adores",
        "use": "uses used using",
        "go": "goes going",
        "favorite": "favourite fav fave",
        "color": "colour",
        "database": "db",
        "repository": "repo",
        "production": "prod",
        "postgresql": "postgres",
        "kubernetes": "k8s",
        "node": "nodejs node.js",
        "maximum": "max",
        "minimum": "min",
        "config": "configuration",
        "retention": "retain retains retained",
        "movie": "film",
        "food": "dish meal",
        "artist": "band singer musician",
        "second": "sec secs",
        "minute": "mins",
        "hour": "hr hrs",
    }
)
_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: number for number, word in enumerate(_UNITS.split())} | {
    word: 20 + 10 * place for place, word in enumerate(_TENS.split())
}
_NUMBER_WORD = pattern(
    rf"""(?<![\w-])(?:({"|".join(_TENS.split())})[ -](?=[a-z]))?({"|".join(_NUMBERS)})(?![\w-])"""
)
_TOKEN = re.compile(r"[#~/]*\w+(?:(?:[.:/@+-]|://)\w+)*[+#%]*")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|(?<![su])s)$")


def with_digits(text: str) -> str:
    """`text` with numbers up to ninety-nine as digits."""
    return _NUMBER_WORD.sub(
        lambda found: str(sum(_NUMBERS.get(word.lower(), 0) for word in found.groups(""))), text
    )


def tokens(phrase: str) -> list[str]:
    """Every word of `phrase` as its stem, in order."""
    parts = _TOKEN.findall(re.sub(r"'s\b", "", phrase.lower()))
    return [stem(word) for part in parts for word in part.split("_" if part[0].isalpha() else " ")]


def content(phrase: str) -> Words:
    """The stems of the words that say something. A letter that names a thing is one of them."""
    letters = {f"'{letter}" for letter in re.findall(r"(?<=\w )A\b", phrase)}
    return frozenset(word for word in tokens(phrase) if word not in _EMPTY_STEMS) | letters


def topic(phrase: str) -> Words:
    """`content` without the verbs that only link."""
    return content(phrase) - _LINK_STEMS


def stem(word: str) -> str:
    word = _SYNONYMS.get(word, word)
    if not word.isalpha():
        return word
    root = _ENDING.sub("", re.sub(r"(?<=\w\w)ie[sd]$", "y", word))
    root = re.sub(r"(?<=\w\w)([b-df-hj-np-rt])\1$", r"\1", root)
    return root.removesuffix("e") if len(root) > 3 else root


_EMPTY_STEMS = frozenset({"", *map(stem, _EMPTY)})
_LINK_STEMS = frozenset(map(stem, LINKS))
