"""Which passages hold which terms, in nine bytes a pair and without the terms themselves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.intp]

_PASSAGE_BITS = 24
MOST_PASSAGES = 2**_PASSAGE_BITS
_HASH_MASK = 2 ** (62 - _PASSAGE_BITS) - 1


def hashed(terms: Iterable[str]) -> list[int]:
    """Numbers that stand for `terms` within this process."""
    return [hash(term) & _HASH_MASK for term in terms]


@dataclass(frozen=True, slots=True)
class Postings:
    """Sorted keys, each a term's hash above a passage's number, and how often each occurs."""

    keys: NDArray[np.int64]
    counts: NDArray[np.uint8]

    @classmethod
    def of(cls, hashes: Sequence[int], lengths: Sequence[int], first_passage: int) -> "Postings":
        """From the terms of consecutive passages, which hold `lengths` of them."""
        passages = np.repeat(np.arange(len(lengths)) + first_passage, lengths)
        every = np.asarray(hashes, np.int64) << _PASSAGE_BITS | passages
        keys, counts = np.unique(every, return_counts=True)
        return cls(keys, counts.clip(max=255).astype(np.uint8))

    def __len__(self) -> int:
        return len(self.keys)

    def merged(self, other: "Postings") -> "Postings":
        keys = np.concatenate([self.keys, other.keys])
        order = keys.argsort(kind="stable")
        return Postings(keys[order], np.concatenate([self.counts, other.counts])[order])

    def lowest(self, values: Ints) -> tuple[NDArray[np.int64], Ints]:
        """Each term's hash, and the lowest of `values` among the passages that hold it."""
        hashes = self.keys >> _PASSAGE_BITS
        starts = np.flatnonzero(np.diff(hashes, prepend=-1))
        return hashes[starts], np.minimum.reduceat(values[self.keys & MOST_PASSAGES - 1], starts)

    def find(self, hashes: NDArray[np.int64]) -> tuple[Ints, Ints, NDArray[np.uint8]]:
        """For each pair with one of `hashes`: which of them, the passage, and the count."""
        starts = self.keys.searchsorted(hashes << _PASSAGE_BITS)
        sizes = self.keys.searchsorted(hashes + 1 << _PASSAGE_BITS) - starts
        which = np.arange(len(hashes)).repeat(sizes)
        at = np.arange(len(which)) + (starts - sizes.cumsum() + sizes)[which]
        return which, self.keys[at] & MOST_PASSAGES - 1, self.counts[at]
