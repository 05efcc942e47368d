"""What a stored turn tells, and to whom."""

import re
from functools import cache

from keepwell.language.lexicon import cue, entry, word_list
from keepwell.language.terms import index_terms, unaccented

# "Thanks, Bo!", "Congrats Bo!" or "Bo, ...". Every turn is searched, so it starts at the capital.
_AFTER_GREETING = "|".join(f"(?<=\\b(?i:{word}) .)" for word in entry("recall.greeting").split())
_ADDRESS = re.compile(
    rf"[A-Z](?<= .)(?=\w{{1,40}}+(?:[,.!?]| -|$))(?:(?<=, .)|{_AFTER_GREETING})\w+"
)
_OPENING_ADDRESS = re.compile(r"(?:\w++,? ){0,2}([A-Z]\w++)[,!]")
_NAME_OR_NUMBER = re.compile(r"(?<=[\w,:] )[A-Z]\w*|\b(?=[^\W\d]*+\d)\w+")
_CLAUSE_END = re.compile(rf"[.,;:!?\n]|{cue('recall.clause_joint').pattern}")


@cache
def terms_of(name: str) -> frozenset[str]:
    """The index terms of a word list."""
    return frozenset(index_terms(entry(name)))


@cache
def time_terms() -> frozenset[str]:
    return terms_of("recall.time_words").union(map(str, range(1900, 2100)))


def addressed(turn: str) -> str:
    """The name by which a turn addresses someone, if it has one."""
    if found := _ADDRESS.search(turn, 0, 400):
        return found[0]
    return found[1] if (found := _OPENING_ADDRESS.match(turn, 0, 80)) else ""


def name_forms(name: str) -> set[str]:
    """How a speaker may be named: in full, or by the first word after any title."""
    untitled = [w for w in name.lower().split() if w.rstrip(".") not in word_list("recall.titles")]
    forms = {name.lower(), *untitled[:1]}
    return forms.union(map(unaccented, forms))


def names_in(text: str) -> tuple[list[str], list[str]]:
    """The terms of its names and numbers, and those of them that are numbers or times."""
    names = index_terms(" ".join(_NAME_OR_NUMBER.findall(text)))
    return names, [name for name in names if name.isdigit() or name in time_terms()]


def phrases(text: str) -> list[str]:
    """`text` cut at every sign or word that may end a clause."""
    return _CLAUSE_END.split(text)


def adds_to(passage: str, known: set[str]) -> bool:
    """Whether it has any term beyond small talk and `known`."""
    added = set(index_terms(passage)) - known
    is_about_self = cue("recall.first_person").search(passage)
    return bool(added if is_about_self else added - terms_of("recall.small_talk"))
