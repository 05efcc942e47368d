"""Telling English from other languages, and their grammar from their content."""

import re

from keepwell.recall.terms import STOP_WORDS, index_terms

_LAST_LATIN = 0x24F
_SAMPLE_CHARS = 400
_WORD = re.compile(r"[^\W\d_]+")
# Of Spanish, Portuguese, Italian, French and German, and only those that English lacks.
_LATIN_GRAMMAR = """el la los las un una que qué es se de del por para mi como cómo dónde cuándo
    não uma um eu é qual onde il che di è sono le les et je est pas une du des où quel quelle der
    das und ich ist nicht ein eine wo wie wir mein meine bei bitte"""
_RUSSIAN_GRAMMAR = """я мы ты вы он она они меня нас мне нам мой моя наш у в на о с к по из за для
    от до и а но или не что как где когда кто какой это этот ли бы же"""
_GRAMMAR_TERMS = frozenset(index_terms(f"{_LATIN_GRAMMAR} {_RUSSIAN_GRAMMAR}"))
_FOREIGN_WORDS = frozenset(_LATIN_GRAMMAR.split())
# Pronouns, particles, question words and endings in Chinese, Japanese and Korean.
_GRAMMAR_SIGNS = frozenset(
    "我你他她们的了吗呢吧是在有这那个什么哪里儿怎谁候"
    "私何はがをにのでともかすまたいてしんこれそど"
    "은는이가을를에의합니다해요습입까"
)


def is_latin(text: str) -> bool:
    """Whether most of its letters are."""
    if text.isascii():
        return True
    letters = [ord(sign) <= _LAST_LATIN for sign in text[:_SAMPLE_CHARS] if sign.isalpha()]
    return 2 * sum(letters) >= len(letters)


def may_be_english(text: str) -> bool:
    words = _WORD.findall(text[:_SAMPLE_CHARS].lower())
    foreign, english = (sum(word in own for word in words) for own in (_FOREIGN_WORDS, STOP_WORDS))
    return is_latin(text) and foreign <= max(english, 1)


def is_grammar(term: str) -> bool:
    """Whether it is another language's stop word. In English it may be a name, such as EU."""
    return term in _GRAMMAR_TERMS or not _GRAMMAR_SIGNS.isdisjoint(term)
