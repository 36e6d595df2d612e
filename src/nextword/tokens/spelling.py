"""The cost of spelling out an unknown word: a bigram model over its UTF-8 bytes."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

BOUNDARY = b"\xff"  # never occurs in UTF-8


@dataclass(frozen=True)
class Spelling:
    counts: NDArray[np.int64]  # (previous byte, next byte)

    @classmethod
    def fit(cls, distinct_words: Iterable[str]) -> "Spelling":
        """Each word counts once, since unknown words look like rare words, not common ones."""
        return cls(_bigram_counts(distinct_words))

    def cost(self, words: Iterable[str]) -> float:
        """The negative log-probability, in nats, of spelling each word and ending it."""
        unigram = (self.counts.sum(axis=0) + 1) / (self.counts.sum() + 256)
        bigram = (self.counts + unigram) / (self.counts.sum(axis=1, keepdims=True) + 1)
        return float(-(_bigram_counts(words) * np.log(bigram)).sum())


def _bigram_counts(words: Iterable[str]) -> NDArray[np.int64]:
    spelled = np.frombuffer(BOUNDARY.join([b"", *map(str.encode, words), b""]), np.uint8)
    pairs = spelled[:-1].astype(np.uint16) * 256 + spelled[1:]
    return np.bincount(pairs, minlength=256 * 256).reshape(256, 256)
