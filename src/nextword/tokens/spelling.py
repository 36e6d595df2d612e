"""The cost of spelling out an unknown word: a bigram model over its UTF-8 bytes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

BOUNDARY = b"\xff"  # never occurs in UTF-8


@dataclass(frozen=True)
class Spelling:
    counts: NDArray[np.int64]  # (previous byte, next byte)

    @classmethod
    def fit(cls, distinct_words: Iterable[str]) -> Spelling:
        """Each word counts once, since unknown words look like rare words, not common ones."""
        counts = np.bincount(_bigrams(distinct_words), minlength=256 * 256)
        return cls(counts.reshape(256, 256))

    def costs(self, words: list[str]) -> NDArray[np.float64]:
        """The negative log-probability, in nats, of spelling each word and ending it."""
        bigrams = _bigrams(words)
        firsts = np.flatnonzero(bigrams >> 8 == BOUNDARY[0])
        return np.asarray(np.add.reduceat(self._costs[bigrams], firsts))

    @cached_property
    def _costs(self) -> NDArray[np.float64]:
        unigram = (self.counts.sum(axis=0) + 1) / (self.counts.sum() + 256)
        bigram = (self.counts + unigram) / (self.counts.sum(axis=1, keepdims=True) + 1)
        return np.ravel(-np.log(bigram))


def _bigrams(words: Iterable[str]) -> NDArray[np.integer]:
    spelled = np.frombuffer(BOUNDARY.join([b"", *map(str.encode, words), b""]), np.uint8)
    return spelled[:-1].astype(np.uint16) << 8 | spelled[1:]
