"""The words of a text, in order, each with a stem in which other spellings of it are equal."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from keepwell.language.lexicon import entry, meanings, word_list
from keepwell.language.terms import IRREGULAR, STOP_WORDS, stemmed, terms, unaccented

_TOKEN = re.compile(
    r"""(?:(?<![\w/.-])(?:[#$€£]|--?|[~.]{0,2}/|\.))?
    \w++(?>(?:[-.:/@+'’]|://|(?<=\d),(?=\d{3}))\w++)*+(?:\+\+|[#%])? | =""",
    re.VERBOSE,
)
_REMEMBERED_CHARS = 800
_IDENTIFIER = re.compile(r"[\d_./:@#+]|^-|[a-z][A-Z]")
_UNITS = {word: n for n, word in enumerate(entry("grammar.numbers").split())}
_TENS = {word: 20 + 10 * n for n, word in enumerate(entry("grammar.tens").split())}
_NUMBERS = _UNITS | _TENS
_NUMBERS |= {f"{a}-{b}": m + n for a, m in _TENS.items() for b, n in _UNITS.items() if 0 < n < 10}
_SAME = IRREGULAR | meanings("grammar.same") | {word: str(n) for word, n in _NUMBERS.items()}
_CONTRACTIONS = {
    f"{verb}n{sign}t": f"{verb} not" for verb in word_list("grammar.denied") for sign in ("", "'")
} | meanings("grammar.contractions")
_EMPTY = STOP_WORDS | word_list("grammar.empty") | word_list("grammar.prepositions") | {"="}


class Word(NamedTuple):
    """A word in lower case. The two words of a contraction share its offsets.

    `is_content` is false for a word of grammar. `is_name` is true for a number, an identifier,
    or a word with a capital that does not open the text.
    """

    text: str
    stem: str
    start: int
    end: int
    is_content: bool
    is_name: bool


def words(text: str, start: int = 0, end: int | None = None) -> list[Word]:
    """The words between two offsets. An identifier, a path or a version is one word."""
    found: list[Word] = []
    for token in _TOKEN.finditer(text, start, len(text) if end is None else end):
        said = token[0]
        is_capital = bool(found) and said[0].isupper() and not said.startswith(("I'", "I’"))
        is_name = (is_capital and said != "I") or bool(_IDENTIFIER.search(said))
        for word in _spelled_out(said.lower().replace("’", "'")):
            is_content = word not in _EMPTY or (is_name and said in ("A", "US", "IT"))
            root = said if is_content and word in _EMPTY else stem(word)
            found.append(Word(word, root, *token.span(), is_content, is_name and is_content))
    return found


def content(among: Iterable[Word]) -> tuple[str, ...]:
    return tuple(word.stem for word in among if word.is_content)


def content_words(text: str) -> frozenset[str]:
    """The stems that say what `text` is about, in any script."""
    return (_remembered_content if len(text) <= _REMEMBERED_CHARS else _content_words)(text)


def _content_words(text: str) -> frozenset[str]:
    found = [word for word in words(text) if word.is_content]
    others = (term for word in found if not word.stem.isascii() for term in terms(word.text))
    return frozenset(word.stem for word in found if word.stem.isascii()).union(others)


# One recall compares each statement with many.
_remembered_content = lru_cache(maxsize=2048)(_content_words)


def stems(name: str) -> frozenset[str]:
    """The stems of a word list."""
    return frozenset(map(stem, word_list(name)))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """The stem of a word in lower case."""
    word = _SAME.get(word, word if word.isascii() else unaccented(word))
    return stemmed([word])[0] if word.replace("-", "").isalpha() else word.replace(",", "")


def _spelled_out(word: str) -> list[str]:
    if word in _CONTRACTIONS:
        return _CONTRACTIONS[word].split()
    head, sign, tail = word.rpartition("'")
    if sign and (tail == "s" or sign + tail in _CONTRACTIONS):
        return [head, *_CONTRACTIONS.get(sign + tail, "").split()]
    return [word]
