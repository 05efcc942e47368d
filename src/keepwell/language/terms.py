"""Stems, and the terms that the search index counts."""

import re
import threading
import unicodedata
from itertools import pairwise

import Stemmer

from keepwell.language.lexicon import meanings, word_list

STOP_WORDS = word_list("grammar.stop")
IRREGULAR = meanings("grammar.irregular")

_WORD = re.compile(r"[^\W_]+")
_MARKED_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0970-\u0dff])+")  # Indic vowels are marks.
_IDEOGRAPHS = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTERS = r"\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3"  # Thai, Lao, Myanmar, Khmer
_UNSPACED = re.compile(rf"([{_IDEOGRAPHS}]+)|([{_LETTERS}]+)")
_LETTER_AND_MARKS = re.compile(r"\w\W*")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_STROKED = {ord(a): b for a, b in zip("łøđðıæœ", [*"loddi", "ae", "oe"], strict=True)}
# A name in code, a path, a version or a ticket: words that signs or a change of case hold together.
_JOINED = re.compile(r"(?<![^\W_])[^\W_]++(?>[-_./\\:@#]++[^\W_]++)++")
_MIXED = re.compile(r"(?<![^\W_])(?=[^\W_]*?(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2}))[^\W_]+")
_MAY_BE_EXACT = re.compile(r"[A-Z](?:(?<=[a-zA-Z].)[a-z]|(?<=[a-z].))|[-_./\\:@#]\w")
# Names that would otherwise lose their signs, or pass for a stop word.
_SHORT_NAME = re.compile(r"\b(?:[A-Za-z](?:\+\+|#)(?!\w)|(?:US|IT|WHO)\b)")
_ABBREVIATION = re.compile(r"[a-zA-Z](?:\.[a-zA-Z])+")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")
_SEGMENT = re.compile(r"[/\\:@#]+")
_CYRILLIC = re.compile(r"[а-яА-Я]")
_per_thread = threading.local()  # A stemmer is not thread-safe.


def stemmed(words: list[str], language: str = "english") -> list[str]:
    if not hasattr(_per_thread, language):
        setattr(_per_thread, language, Stemmer.Stemmer(language))
    return list(getattr(_per_thread, language).stemWords(words))


def unaccented(text: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_STROKED)


def terms(text: str) -> list[str]:
    """Stemmed words without case or accents. A script without spaces gives pairs of signs."""
    text, word = text.casefold(), _WORD
    found: list[str] = []
    if not text.isascii():
        text, word = unaccented(text), _MARKED_WORD
        for ideographs, letters in _UNSPACED.findall(text):
            signs = ideographs or _LETTER_AND_MARKS.findall(letters)
            found += [*ideographs, *map("".join, pairwise(signs))] or signs
        text = _UNSPACED.sub(" ", text)
    return found + stemmed([one for one in word.findall(text) if one not in STOP_WORDS])


def index_terms(text: str) -> list[str]:
    """`terms` with other forms of a word made one, the parts of camelCase, and `exact_terms`."""
    exact = exact_terms(text) if _MAY_BE_EXACT.search(text) else []
    parts = [part for word in _MIXED.findall(text) for part in _HUMP.findall(word)] if exact else []
    found = [IRREGULAR.get(term, term) for term in terms(" ".join([text, *parts]))]
    if not text.isascii() and _CYRILLIC.search(text):
        found = stemmed(found, "russian")
    return found + exact + [f"~{name.lower()}" for name in _SHORT_NAME.findall(text)]


def exact_terms(text: str) -> list[str]:
    """Each identifier as one term, the same in snake_case and camelCase; a path's parts too."""
    text = text if text.isascii() else _UNSPACED.sub(" ", text)
    found = [word.casefold() for word in _MIXED.findall(text)]
    for joined in _JOINED.findall(text):
        if joined.replace("-", "").isalpha() and joined.count("-") == 1:
            continue  # An ordinary hyphenated word.
        if _ABBREVIATION.fullmatch(joined):
            continue
        whole = joined.casefold().replace("_", "")
        names = _SEGMENT.split(joined.casefold())
        inner = {*names, *(part for name in names for part in name.split("."))}
        found += {whole, *(name.replace("_", "") for name in inner if _JOINED.fullmatch(name))}
    return [f"={name}" for name in found]
