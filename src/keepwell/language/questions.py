"""What a prompt asks for, and what it is about."""

import re
from dataclasses import dataclass

from keepwell.language.dates import undated
from keepwell.language.lexicon import cue
from keepwell.language.sentences import sentences
from keepwell.language.terms import index_terms
from keepwell.language.turns import terms_of

_LONGEST_POINTER = 100
_LONGEST_QUESTION = 500
_POSSESSIVE = re.compile(r"\b([A-Z]\w{1,40})['’]s\b")


@dataclass(frozen=True, slots=True, kw_only=True)
class Asking:
    """What the wording of a prompt says of the answer that it wants."""

    time: bool
    who: bool
    summary: bool
    advice: bool
    assistant: bool  # "What did you recommend?"
    manner: bool  # "How did we fix it?"
    rules: bool  # "What have I told you never to do?"


def asking(prompt: str) -> Asking:
    return Asking(**{name: bool(cue(f"recall.asks_{name}").search(prompt)) for name in _KINDS})


_KINDS = Asking.__slots__


def is_question(prompt: str) -> bool:
    """Whether it wants an answer, and not only something done, as "can you fix it?" does."""
    typed = prompt if len(prompt) <= _LONGEST_QUESTION else ""
    is_asked = "?" in typed or "？" in typed or cue("stance.asked").match(typed)
    return bool(is_asked or cue("recall.asks_to_be_told").match(typed))


def asks_memory(prompt: str) -> bool:
    """Whether it asks about the past, or for a fact that is not on the screen."""
    if not is_question(prompt):
        return False
    looks_up = len(sentences(prompt)) == 1 and cue("recall.looks_up").match(prompt)
    if looks_up and not cue("recall.on_screen").search(prompt):
        return True
    return any(
        cue("recall.about_the_past").search(said)
        for start, end in sentences(prompt)
        if is_question(said := prompt[start:end])
    )


def subject(prompt: str) -> str:
    """`prompt` without the words that only frame it, such as "remind me", if others remain."""
    bare = cue("recall.framing").sub("", prompt).strip()
    return bare if index_terms(bare) else prompt


def without_dates(prompt: str) -> str:
    bare = undated(prompt)
    return bare if bare == prompt or index_terms(bare) else prompt


def owners(prompt: str) -> str:
    """The names that it gives as possessives: "Ana" in "what is Ana's email?"."""
    return " ".join(_POSSESSIVE.findall(prompt))


def is_small_talk(prompt: str, terms: set[str]) -> bool:
    return terms <= terms_of("recall.small_talk") and not cue("recall.about_self").search(prompt)


def points(prompt: str) -> bool:
    """Whether it is an order about something on the screen, such as "rename this variable"."""
    return len(prompt) < _LONGEST_POINTER and bool(cue("recall.points").match(prompt))


def as_first_person(is_possessive: bool) -> str:
    """What a speaker says in place of their own name."""
    return "my" if is_possessive else "I"
