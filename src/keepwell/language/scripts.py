"""Telling English from other languages, and their grammar from their content."""

import re

from keepwell.language.lexicon import entry, word_list
from keepwell.language.terms import STOP_WORDS, index_terms

_LAST_LATIN = 0x24F
_SAMPLE_CHARS = 400
_WORD = re.compile(r"[^\W\d_]+")
_GRAMMAR_TERMS = frozenset(index_terms(f"{entry('foreign.latin')} {entry('foreign.russian')}"))
_GRAMMAR_SIGNS = frozenset("".join(word_list("foreign.signs")))


def is_latin(text: str) -> bool:
    """Whether most of its letters are."""
    if text.isascii():
        return True
    letters = [ord(sign) <= _LAST_LATIN for sign in text[:_SAMPLE_CHARS] if sign.isalpha()]
    return 2 * sum(letters) >= len(letters)


def may_be_english(text: str) -> bool:
    words = _WORD.findall(text[:_SAMPLE_CHARS].lower())
    foreign = sum(word in word_list("foreign.latin") for word in words)
    return is_latin(text) and foreign <= max(sum(word in STOP_WORDS for word in words), 1)


def is_grammar(term: str) -> bool:
    """Whether it is another language's stop word. In English it may be a name, such as EU."""
    return term in _GRAMMAR_TERMS or not _GRAMMAR_SIGNS.isdisjoint(term)
