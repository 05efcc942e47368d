"""What a user asks of memory itself: to remember, to forget, or not to save something."""

import re
from collections.abc import Iterator, Sequence

from keepwell.language.authorship import PRIVATE, own_sentences
from keepwell.language.lexicon import cue, entry, forms
from keepwell.language.sentences import Span

_PRIVATE = re.compile(r"<private>.*?(</private>|\Z)", re.IGNORECASE | re.DOTALL)
_ABROAD = re.compile("|".join(entry("requests.remember_abroad").split()), re.IGNORECASE)
_COLON = re.compile(r"[^:：]{0,30}[:：]\s*+(?=\S)")
_CLAUSE_START = re.compile(r"^|[,;] | [-–—] | (?=(?:and|but) )")
_FORGET = [
    *((form, True) for form in forms("requests.forget")),
    *((form, False) for form in forms("requests.perhaps_forget")),
]
_MAX_CHARS = 1000
_MAX_LISTED = 10


def without_private_parts(text: str) -> str:
    """`text` with `PRIVATE` in place of each `<private>` element."""

    def replacement(part: re.Match[str]) -> str:
        # Some logs print a lone <private> in the middle of a line.
        is_meant = part[1] or part.start() == 0 or text[part.start() - 1] == "\n"
        return PRIVATE if is_meant else part[0]

    return _PRIVATE.sub(replacement, text)


def is_off_the_record(text: str) -> bool:
    """Whether the user asks, in their own words, that this turn is not saved."""
    request = cue("requests.do_not_save")
    if not request.search(text) or is_about_last_turn(text) or is_about_next_turn(text):
        return False
    return any(request.search(text[start:end]) for start, end in own_sentences(text))


def is_about_last_turn(text: str, *, reply: str = "") -> bool:
    """Whether a whole turn only asks to forget, or not to save, the one before.

    After a `reply` that asks something, "no, don't keep that" only answers it.
    """
    if reply.rstrip().endswith("?") and cue("dialogue.no").match(text):
        return False
    return _is_only("requests.forget_that", text) and not is_about_next_turn(text)


def is_about_next_turn(text: str) -> bool:
    """Whether a whole turn only announces that what follows is not to be saved."""
    return _is_only("requests.announcing", text)


def _is_only(request: str, text: str) -> bool:
    found = cue(request).match(text) if len(text) < _MAX_CHARS else None
    rest = cue("requests.courtesy").sub("", text[found.end() :]) if found else ""
    return bool(found) and not any(map(str.isalnum, rest))


def to_forget(sentence: str) -> tuple[str, bool] | None:
    """What a sentence asks to have forgotten, and whether it surely speaks of memory."""
    for form, is_sure in _FORGET:
        if request := form.match(sentence[:_MAX_CHARS]):
            return request["topic"], is_sure
    return None


def to_remember(text: str, sentences: Sequence[Span]) -> Iterator[Span]:
    """The statements that these sentences of `text` ask outright to have remembered."""
    for at, (start, end) in enumerate(sentences):
        sentence = text[start:end]
        if len(sentence) > _MAX_CHARS:
            continue
        if _ABROAD.search(sentence) and sentence[-1] not in "?？":
            colon = _COLON.match(sentence)
            yield start + (colon.end() if colon else 0), end
        for clause in _CLAUSE_START.finditer(sentence):
            if request := cue("requests.remember").match(sentence, clause.end()):
                yield end - len(sentence[request.end() :].lstrip()), end
            elif not cue("requests.remember_this").match(sentence, clause.end()):
                continue
            elif clause.start():
                yield start, start + clause.start()
            elif sentence.endswith(":") or at == 0:
                yield from _paragraph(text, sentences[at + 1 : at + 1 + _MAX_LISTED])
            else:
                yield sentences[at - 1]
            break


def _paragraph(text: str, sentences: Sequence[Span]) -> Iterator[Span]:
    for start, end in sentences:
        if "\n\n" in text[sentences[0][0] : start]:
            return
        yield start + 2 * text.startswith(("- ", "* ", "• "), start), end
