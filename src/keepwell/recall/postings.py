"""Which passages hold which terms, in ten bytes a pair and without the terms themselves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.intp]

_PASSAGE_BITS = 24
MOST_PASSAGES = 2**_PASSAGE_BITS
_HASH_MASK = 2 ** (62 - _PASSAGE_BITS) - 1
# How often a term occurs in a passage, and how many terms come before its first occurrence.
USE = np.dtype([("count", "u1"), ("place", "u1")])


def hashed(terms: Iterable[str]) -> list[int]:
    """Numbers that stand for `terms` within this process."""
    return [hash(term) & _HASH_MASK for term in terms]


@dataclass(frozen=True, slots=True)
class Postings:
    """Sorted keys, each a term's hash above a passage's number, and each one's `USE`."""

    keys: NDArray[np.int64]
    uses: NDArray[np.void]

    @classmethod
    def of(cls, hashes: Sequence[int], lengths: Sequence[int], first_passage: int) -> "Postings":
        """From the terms of consecutive passages, which hold `lengths` of them."""
        passages = np.repeat(np.arange(len(lengths)), lengths)
        every = np.asarray(hashes, np.int64) << _PASSAGE_BITS | passages + first_passage
        keys, firsts, counts = np.unique(every, return_index=True, return_counts=True)
        uses = np.empty(len(keys), USE)
        uses["count"] = counts.clip(max=255)
        uses["place"] = (firsts - passages.searchsorted(passages[firsts])) % 256
        return cls(keys, uses)

    def __len__(self) -> int:
        return len(self.keys)

    def merged(self, other: "Postings") -> "Postings":
        keys = np.concatenate([self.keys, other.keys])
        order = keys.argsort(kind="stable")
        return Postings(keys[order], np.concatenate([self.uses, other.uses])[order])

    def lowest(self, values: Ints) -> tuple[NDArray[np.int64], Ints]:
        """Each term's hash, and the lowest of `values` among the passages that hold it."""
        hashes = self.keys >> _PASSAGE_BITS
        starts = np.flatnonzero(np.diff(hashes, prepend=-1))
        return hashes[starts], np.minimum.reduceat(values[self.keys & MOST_PASSAGES - 1], starts)

    def find(self, hashes: NDArray[np.int64]) -> tuple[Ints, Ints, NDArray[np.void]]:
        """For each pair with one of `hashes`: which of them, the passage, and the `USE`."""
        starts = self.keys.searchsorted(hashes << _PASSAGE_BITS)
        sizes = self.keys.searchsorted(hashes + 1 << _PASSAGE_BITS) - starts
        which = np.arange(len(hashes)).repeat(sizes)
        at = np.arange(len(which)) + (starts - sizes.cumsum() + sizes)[which]
        return which, self.keys[at] & MOST_PASSAGES - 1, self.uses[at]
