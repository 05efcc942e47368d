"""Whether a row bears on a prompt at all. A ranking always has a best row; this can have none."""

import math
import re

import numpy as np
from numpy.typing import NDArray

from keepwell.domain.turn import Role
from keepwell.recall.candidates import CandidateSet
from keepwell.recall.matching import ParsedQuery
from keepwell.recall.ranker import Ranking
from keepwell.recall.terms import index_terms

# A record is one deliberate statement. Turns are many and loosely worded, so chance matches more.
_RECORD_SIMILARITY = 0.3
_TURN_SIMILARITY = 0.36
_CLOSEST = 3
_BONUS_FOR_WORDS = 0.2
_ENOUGH_WORDS = 0.6
_MOST_BY_WORDS = 8  # If more rows have the words, they are everyday ones.
_POINTING_SIMILARITY = 0.55
_POINTING_WITH_A_WORD = 0.4

_SMALL_TALK = frozenset(
    index_terms(
        """ok okay k yes yeah yep yup no nope not sure thanks thank thx cheers please hi hello hey
        bye good great nice cool fine perfect awesome right alright all go ahead continue proceed
        carry keep going again try retry done stop wait hmm hm oh ah lol haha got sounds looks lgtm
        works worked now next just one more much very well makes sense never mind sorry let morning
        night see later too same undo up don didn doesn gracias vale merci danke obrigado grazie
        think help wow amazing agree wrong understand mean know really interesting weird exactly
        correct true maybe idea thoughts explain elaborate repeat helpful appreciate totally indeed
        definitely absolutely oops whoa huh ugh damn brilliant excellent wonderful still actually
        oui ja si да хорошо спасибо ладно 好的 谢谢 はい"""
    )
)
# Words like those can be a subject too: "Where do I work?", "What about Go?"
_ASKS_ABOUT_SELF = re.compile(r"\b(?:who|where|when|which)\b[^.?!]{0,40}\b(?:I|we|my|our)\b", re.I)
_TELLS_ABOUT_SELF = re.compile(r"\b(?:I|we|my|our)\b", re.IGNORECASE)
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]")
# An order about something on the screen, which no memory can be about.
_POINTS = re.compile(
    r"\W*(?:(?:ok|okay|now|please|and|then|can you|could you)\W+)*"
    r"(?!(?:what|when|where|which|who|why|how|is|was|did|does|has|have)\b)"
    r"(?:\w+\W+){1,4}(?:this|that|these|those|it|here|above|below)"
    r"(?! (?:week|month|year|project|repo))(?:\W+\w+){0,3}\W*",
    re.IGNORECASE,
)
_LONGEST_POINTER = 100


def says_something(prompt: ParsedQuery) -> bool:
    """Whether a prompt has any subject."""
    if set(prompt.terms) - _SMALL_TALK - prompt.grammar:
        return True
    return bool(prompt.names or _ASKS_ABOUT_SELF.search(prompt.text) or _NAME.search(prompt.text))


def beyond_english(candidates: CandidateSet, prompt: ParsedQuery) -> NDArray[np.bool_]:
    """The passages whose cosine, under an English encoder, only tells languages apart."""
    is_judged = np.append(candidates.rows["is_latin"], False) & prompt.is_english
    return np.asarray(~is_judged[candidates.row_of_passage])


def relevant(ranking: Ranking) -> NDArray[np.bool_]:
    """The rows that are worth putting before a model unasked."""
    candidates, words, wanted = ranking.candidates, ranking.words, ranking.wanted
    in_common = np.maximum(words.coverage, words.speaks_of / 2)
    closeness = np.nan_to_num(ranking.similarity) + _BONUS_FOR_WORDS * in_common
    is_named = words.exact >= 0.5
    if len(wanted.text) < _LONGEST_POINTER and _POINTS.fullmatch(wanted.text):
        bar = np.where(words.coverage > 0, _POINTING_WITH_A_WORD, _POINTING_SIMILARITY)
        bears = candidates.is_record & (closeness >= bar)
    else:
        bears = _close_in_meaning(candidates, closeness, "?" in wanted.text) | _close_in_words(
            ranking
        )
        if "precedence" in ranking.signals and (bears & candidates.is_record).any():
            bears |= ranking.signals["precedence"] > 0  # A note must not come without its ruling.
        # An answer often shares nothing with the query but the question before it.
        is_asked = (
            candidates.beside((bears & candidates.rows["has_question"]).astype(np.float32), -1) > 0
        )
        bears |= is_asked & (candidates.brevity > 0.5)
    return np.asarray((bears | is_named) & ~candidates.has_role(Role.TOOL))


def _close_in_meaning(
    candidates: CandidateSet, closeness: np.ndarray, is_question: bool
) -> NDArray[np.bool_]:
    is_close = closeness >= np.where(candidates.is_record, _RECORD_SIMILARITY, _TURN_SIMILARITY)
    for layer in (candidates.is_record, ~candidates.is_record):
        if count := int(layer.sum()):
            best = np.where(layer, closeness, -1).argmax()
            is_close[best] |= closeness[best] >= _bar_for_the_best(count)
    if is_question:  # It needs memory more often than an order does.
        closest = np.argpartition(-closeness, min(_CLOSEST, candidates.size) - 1)[:_CLOSEST]
        is_close[closest] |= closeness[closest] >= _RECORD_SIMILARITY
    return np.asarray(is_close)


def _close_in_words(ranking: Ranking) -> NDArray[np.bool_]:
    coverage = ranking.words.coverage
    has_the_words, has_the_name = coverage >= _ENOUGH_WORDS, ranking.words.speaks_of > 0
    is_close = has_the_words & ranking.candidates.is_record
    for holders in (has_the_words, has_the_name):
        is_close |= holders & (holders.sum() <= _MOST_BY_WORDS)
    # Without a vector, words are all there is to go by.
    return np.asarray(is_close | np.isnan(ranking.similarity) & (coverage >= _ENOUGH_WORDS / 3))


def _bar_for_the_best(among: int) -> float:
    """The fewer rows there are, the less likely it is that the closest is so by chance."""
    return max(0.22, 0.17 + 0.028 * math.log(among))


def adds_something(passage: str, prompt: ParsedQuery) -> bool:
    """Whether a turn says more than small talk and the prompt itself."""
    if passage.strip() in prompt.text:
        return False
    if len(passage) > 200:
        return True
    added = set(index_terms(passage)).difference(prompt.terms)
    return bool(added if _TELLS_ABOUT_SELF.search(passage) else added - _SMALL_TALK)
