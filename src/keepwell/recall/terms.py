"""The terms that BM25 counts."""

import re
import threading
import unicodedata

import Stemmer

_WORD = re.compile(r"[^\W_]+")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about am an and any are as at be been but by can could d did do does for from had has
        have he her him his how i if in into is it its ll m me my of on or our re s she so t than
        that the their them then there these they this to us ve was we were what when where which
        who why will with would you your""",
    )
)
_per_thread = threading.local()  # A stemmer is not thread-safe.


def terms(text: str) -> list[str]:
    """Stemmed words without case or accents; characters and their pairs for Chinese or Japanese."""
    text = text.casefold()
    found: list[str] = []
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
        for run in _UNSPACED.findall(text):
            found += [*run, *(run[at : at + 2] for at in range(len(run) - 1))]
        text = _UNSPACED.sub(" ", text)
    if not hasattr(_per_thread, "stemmer"):
        _per_thread.stemmer = Stemmer.Stemmer("english")
    words = [word for word in _WORD.findall(text) if word not in _STOP_WORDS]
    return found + list(_per_thread.stemmer.stemWords(words))
