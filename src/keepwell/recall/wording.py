"""A statement as hashed terms, which is all that the index keeps of a record's text."""

from dataclasses import dataclass

from keepwell.language.turns import names_in, terms_of
from keepwell.recall.postings import hashed, term_hashes


def hashes_of(word_list: str) -> frozenset[int]:
    """The terms of one of the language's word lists."""
    return frozenset(hashed(terms_of(word_list)))


@dataclass(frozen=True, slots=True)
class Wording:
    """The terms of a statement. Its `names` are capitalised, or `numbers`, such as 30 or Friday."""

    terms: frozenset[int]
    names: frozenset[int]
    numbers: frozenset[int]

    @classmethod
    def of(cls, text: str) -> "Wording":
        names, numbers = names_in(text)
        return cls(term_hashes(text), frozenset(hashed(names)), frozenset(hashed(numbers)))
