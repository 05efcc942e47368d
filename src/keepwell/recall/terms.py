"""The terms that BM25 counts."""

import re
import threading
import unicodedata

import Stemmer

_WORD = re.compile(r"[^\W_]+")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_STROKED = {ord(a): b for a, b in zip("łøđðıæœ", [*"loddi", "ae", "oe"], strict=True)}
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about am an and any are as at be been but by can could d did do does for from had has
        have he her him his how i if in into is it its ll m me my of on or our re s she so t than
        that the their them then there these they this to us ve was we were what when where which
        who why will with would you your""",
    )
)
# A name in code, a path, a version or a ticket: words that signs or a change of case hold together.
_JOINED = re.compile(r"(?<![^\W_])[^\W_]++(?:[-_./\\:@#]++[^\W_]++)++")
_MIXED = re.compile(r"(?<![^\W_])(?=[^\W_]*?(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2}))[^\W_]+")
_MAY_BE_EXACT = re.compile(r"[A-Z](?:(?<=[a-zA-Z].)[a-z]|(?<=[a-z].))|[-_./\\:@#]\w")
# Names that would otherwise lose their signs, or pass for a stop word.
_SHORT_NAME = re.compile(r"\b(?:[A-Za-z](?:\+\+|#)(?!\w)|(?:US|IT|WHO)\b)")
_ABBREVIATION = re.compile(r"[a-zA-Z](?:\.[a-zA-Z])+")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")
_SEGMENT = re.compile(r"[/\\:@#]+")
_CYRILLIC = re.compile(r"[а-яА-Я]")
_IRREGULAR = dict(
    re.findall(
        r"(\w+)>(\w+)",
        """ate>eat began>begin begun>begin bought>buy broke>break broken>break brought>bring
        built>build came>come children>child chose>choose chosen>choose drew>draw drove>drive
        felt>feel flew>fly found>find gave>give given>give gone>go got>get gotten>get heard>hear
        held>hold kept>keep lost>lose made>make met>meet paid>pay ran>run said>say sang>sing
        saw>see seen>see sent>send sold>sell spent>spend spoke>speak taken>take taught>teach
        thought>think told>tell took>take went>go won>win written>write wrote>write""",
    )
)
_per_thread = threading.local()  # A stemmer is not thread-safe.


def unaccented(text: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_STROKED)


def terms(text: str) -> list[str]:
    """Stemmed words without case or accents; characters and their pairs for Chinese or Japanese."""
    text = text.casefold()
    found: list[str] = []
    if not text.isascii():
        text = unaccented(text)
        for run in _UNSPACED.findall(text):
            found += [*run, *(run[at : at + 2] for at in range(len(run) - 1))]
        text = _UNSPACED.sub(" ", text)
    if not hasattr(_per_thread, "stemmer"):
        _per_thread.stemmer = Stemmer.Stemmer("english")
    words = [word for word in _WORD.findall(text) if word not in STOP_WORDS]
    return found + list(_per_thread.stemmer.stemWords(words))


def index_terms(text: str) -> list[str]:
    """`terms` with other forms of a word made one, the parts of camelCase, and `exact_terms`."""
    exact = exact_terms(text) if _MAY_BE_EXACT.search(text) else []
    parts = [part for word in _MIXED.findall(text) for part in _HUMP.findall(word)] if exact else []
    found = [_IRREGULAR.get(term, term) for term in terms(" ".join([text, *parts]))]
    if not text.isascii() and _CYRILLIC.search(text):
        if not hasattr(_per_thread, "russian"):
            _per_thread.russian = Stemmer.Stemmer("russian")
        found = [_per_thread.russian.stemWord(t) if _CYRILLIC.match(t) else t for t in found]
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
