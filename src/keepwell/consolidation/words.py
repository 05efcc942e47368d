"""Comparing statements by their words."""

import re

from keepwell.recall.terms import terms

_DENIAL = re.compile(
    r"\b(?:not|never|no longer|no more|avoid|stop|without|hates?|dislikes?|cannot"
    r"|(?:do|does|did|is|are|ca|wo|should)n['’]?t)\b",
    re.IGNORECASE,
)
_EMPTY = frozenset(
    terms(
        "a an the this that these those it its i me my we our us you your they he she is are was be"
        " been am do does did don dont doesn doesnt not no never always and or but so to of in on"
        " at for with by from as all any s t ll m re ve d let lets use using go going will would"
        " should can could have has had please just now then ok okay yes actually instead anymore"
        " longer plan idea approach thing one about there here what which when where who how want"
    )
)


def content_words(text: str) -> frozenset[str]:
    """The stems that say what `text` is about."""
    return frozenset(terms(text.replace("’", " ").replace("'", " "))) - _EMPTY


def is_negated(text: str) -> bool:
    return bool(_DENIAL.search(text))
