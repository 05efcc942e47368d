"""Which passages hold which terms, in ten bytes a pair and without the terms themselves."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from keepwell.language.terms import index_terms

Ints: TypeAlias = NDArray[np.intp]

_PASSAGE_BITS = 24
MOST_PASSAGES = 2**_PASSAGE_BITS
_HASH_MASK = 2 ** (62 - _PASSAGE_BITS) - 1
_NEAR_TERMS = 3
_KNOWN_WORDS = 100_000
# How often a term occurs in a passage, and how many terms come before its first occurrence.
USE = np.dtype([("count", "u1"), ("place", "u1")])


def hashed(terms: Iterable[str]) -> list[int]:
    """Numbers that stand for `terms` within this process."""
    return [hash(term) & _HASH_MASK for term in terms]


def term_hashes(text: str) -> frozenset[int]:
    return frozenset(hashed(index_terms(text)))


class Vocabulary(dict[str, bytes]):
    """The packed hashes of each word's terms. Most words recur, so this saves most of the work."""

    def __missing__(self, word: str) -> bytes:
        if len(self) >= _KNOWN_WORDS:
            self.clear()
        packed = self[word] = array("q", hashed(index_terms(word))).tobytes()
        return packed

    def hashes(self, texts: Iterable[str]) -> tuple[NDArray[np.int64], Ints]:
        """The terms of all `texts` in order, and how many each has."""
        packed_of = self.__getitem__
        packed = [b"".join(map(packed_of, text.split())) for text in texts]
        lengths = np.fromiter(map(len, packed), np.intp) // 8
        return np.frombuffer(b"".join(packed), np.int64), lengths

    def first_hashes(self, words: Iterable[str]) -> NDArray[np.int64]:
        """Each word's first term, or -1."""
        return np.frombuffer(b"".join(self[word][:8] or b"\xff" * 8 for word in words), np.int64)


def near(
    words: frozenset[int], hashes: NDArray[np.int64], lengths: Ints
) -> tuple[NDArray[np.int64], Ints]:
    """Of the terms of passages that hold `lengths` of them, those close to one of `words`."""
    passages = np.repeat(np.arange(len(lengths)), lengths)
    centres = np.flatnonzero(np.isin(hashes, list(words)))[:, None]
    around = (centres + np.arange(-_NEAR_TERMS, _NEAR_TERMS + 1)).clip(0, len(hashes) - 1)
    kept = np.unique(around[passages[around] == passages[centres]])
    return hashes[kept], np.bincount(passages[kept], minlength=len(lengths))


@dataclass(frozen=True, slots=True)
class Postings:
    """Sorted keys, each a term's hash above a passage's number, and each one's `USE`."""

    keys: NDArray[np.int64]
    uses: NDArray[np.void]

    @classmethod
    def of(cls, hashes: NDArray[np.int64], lengths: Ints, first_passage: int) -> "Postings":
        """From the terms of consecutive passages, which hold `lengths` of them."""
        passages = np.repeat(np.arange(len(lengths)), lengths)
        every = hashes << _PASSAGE_BITS | passages + first_passage
        keys, firsts, counts = np.unique(every, return_index=True, return_counts=True)
        uses = np.empty(len(keys), USE)
        uses["count"] = counts.clip(max=255)
        uses["place"] = (firsts - (lengths.cumsum() - lengths)[passages[firsts]]) % 256
        return cls(keys, uses)

    def __len__(self) -> int:
        return len(self.keys)

    def merged(self, other: "Postings") -> "Postings":
        keys = np.concatenate([self.keys, other.keys])
        order = keys.argsort(kind="stable")
        uses = np.concatenate([self.uses.view(np.uint16), other.uses.view(np.uint16)])
        return Postings(keys[order], uses[order].view(USE))

    def only(self, kept: NDArray[np.bool_], numbers: Ints) -> "Postings":
        """The pairs of the `kept` passages, under their new `numbers`."""
        passages = self.keys & MOST_PASSAGES - 1
        stays = kept[passages]
        return Postings((self.keys - passages + numbers[passages])[stays], self.uses[stays])

    def lowest(self, values: Ints) -> tuple[NDArray[np.int64], Ints]:
        """Each term's hash, and the lowest of `values` among the passages that hold it."""
        hashes = self.keys >> _PASSAGE_BITS
        starts = np.flatnonzero(np.diff(hashes, prepend=-1))
        return hashes[starts], np.minimum.reduceat(values[self.keys & MOST_PASSAGES - 1], starts)

    def bounds(self, hashes: NDArray[np.int64]) -> tuple[Ints, Ints]:
        """Where the pairs of each of `hashes` start, and how many they are."""
        starts = self.keys.searchsorted(hashes << _PASSAGE_BITS)
        return starts, self.keys.searchsorted(hashes + 1 << _PASSAGE_BITS) - starts

    def find(self, hashes: NDArray[np.int64]) -> tuple[Ints, Ints, NDArray[np.void]]:
        """For each pair with one of `hashes`: which of them, the passage, and the `USE`."""
        starts, sizes = self.bounds(hashes)
        which = np.arange(len(hashes)).repeat(sizes)
        at = np.arange(len(which)) + (starts - sizes.cumsum() + sizes)[which]
        return which, self.keys[at] & MOST_PASSAGES - 1, self.uses[at]
