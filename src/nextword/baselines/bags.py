"""A text as a bag of its words, their pairs and its runs of characters, weighted by TF-IDF."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from nextword.corpus.text.passages import by_size
from nextword.corpus.text.spans import by_text
from nextword.corpus.text.words import form_of
from nextword.tokens.score import Floats
from nextword.tokens.texts import Integers
from nextword.tokens.worded import Worded

BUCKETS = 1 << 22  # for words and their pairs, and as many for runs of characters
WORDS_AT_ONCE = 400_000


@dataclass(frozen=True)
class Bags:
    columns: Integers  # the buckets that are used, in order
    rarity: Floats  # the inverse document frequency of each

    @staticmethod
    def of(texts: Worded, most: int | None = None) -> Bags:
        found = sum(np.bincount(_counts(part).indices, None, 2 * BUCKETS) for part in parts(texts))
        assert isinstance(found, np.ndarray)
        used = np.flatnonzero(found)
        columns = np.sort(used[np.argsort(-found[used], kind="stable")[:most]])
        rarity = np.log((1 + len(texts)) / (1 + found[columns])) + 1
        return Bags(columns, rarity.astype(np.float32))

    def features(self, texts: Worded) -> Any:
        """Words and characters have a length of 1 each, so that neither drowns the other."""
        counts, edge = _counts(texts)[:, self.columns], np.searchsorted(self.columns, BUCKETS)
        counts.data = (1 + np.log(counts.data)) * self.rarity[counts.indices]
        halves = (half for half in (counts[:, :edge], counts[:, edge:]) if half.shape[1])
        return sparse.hstack(list(map(normalize, halves)), "csr")


def _counts(texts: Worded) -> Any:
    """(texts, buckets). Runs of characters are counted once for each word, not for each use."""
    hashing = {"n_features": BUCKETS, "alternate_sign": False, "norm": None, "dtype": np.float32}
    forms = list(map(form_of, texts.spellings))
    words = by_text([forms[id] for id in texts.ids.tolist()], texts.bounds)
    pairs = HashingVectorizer(analyzer=lambda w: [*w, *map(" ".join, pairwise(w))], **hashing)
    runs = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), **hashing)
    places = texts.ids.astype(np.int32), texts.bounds.astype(np.int32)
    uses = sparse.csr_matrix(
        (np.ones(texts.size, np.float32), *places), (len(texts), len(forms) + 1)
    )
    return sparse.hstack([pairs.transform(words), uses @ runs.transform([*forms, ""])], "csr")


def parts(texts: Worded, order: Integers | None = None) -> Iterator[Worded]:
    order = np.arange(len(texts)) if order is None else order
    return (
        texts.some(order[each]) for each in by_size(np.diff(texts.bounds)[order], WORDS_AT_ONCE)
    )
