"""A query as it is matched."""

import re
from dataclasses import dataclass

from keepwell.language import questions
from keepwell.language.scripts import is_grammar, may_be_english
from keepwell.language.terms import index_terms
from keepwell.recall.candidates import CandidateSet

_EDGE_CHARS = 3000


@dataclass(frozen=True, slots=True)
class ParsedQuery:
    """`topic` is what gets encoded. Names and dates would swamp its vector and have signals of
    their own, so it has no dates, and says "I" for a speaker, as that speaker would have."""

    text: str
    topic: str
    names: list[str]
    terms: list[str]
    asking: questions.Asking
    is_english: bool
    grammar: frozenset[str]  # Those of the terms that are another language's stop words.

    @classmethod
    def of(cls, text: str, candidates: CandidateSet | None) -> "ParsedQuery":
        if len(text) > 2 * _EDGE_CHARS:  # What is asked stands before or after a paste.
            text = f"{text[:_EDGE_CHARS]}\n{text[-_EDGE_CHARS:]}"
        names: list[str] = []

        def as_first_person(mention: re.Match[str]) -> str:
            if mention[1].islower() and not index_terms(mention[1]):
                return mention[0]  # "Will" is a speaker, but "will" is not.
            names.append(mention[1])
            return questions.as_first_person(is_possessive=mention[0] != mention[1])

        speakers, subject = candidates and candidates.speaker_pattern, questions.subject(text)
        topic = speakers.sub(as_first_person, subject) if speakers else subject
        if not (terms := index_terms(topic)):
            topic, terms = text, index_terms(text)
        is_english = may_be_english(text)
        return cls(
            text=text,
            topic=questions.without_dates(topic),
            names=names,
            terms=sorted(set(terms)),
            asking=questions.asking(text),
            is_english=is_english,
            grammar=frozenset(() if is_english else filter(is_grammar, terms)),
        )

    @property
    def is_question(self) -> bool:
        return questions.is_question(self.text)

    @property
    def asks_memory(self) -> bool:
        """Whether the answer has to come from memory, so that all that bears on it is wanted."""
        is_about_someone = bool(self.names) and self.is_question
        return is_about_someone or self.asking.rules or questions.asks_memory(self.text)

    @property
    def has_subject(self) -> bool:
        terms = set(self.terms) - self.grammar
        return bool(self.names) or not questions.is_small_talk(self.text, terms)
