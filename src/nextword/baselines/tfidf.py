"""The classifier's baseline: TF-IDF of words and of characters, and a linear SVM."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from nextword.corpus.text.passages import by_size
from nextword.corpus.text.spans import by_text
from nextword.corpus.text.words import form_of
from nextword.evaluation.answers import Answers
from nextword.evaluation.temperature import best_scale, softmax
from nextword.tokens.score import Floats
from nextword.tokens.store import Store
from nextword.tokens.texts import Integers
from nextword.tokens.worded import Worded

BUCKETS = 1 << 22  # for words and their pairs, and as many for runs of characters
MOST_WEIGHTS = 10_000_000
PENALTIES = (0.1, 0.3, 1, 3)  # the SVM's C; validation chooses
WORDS_AT_ONCE = 400_000  # a larger corpus is learnt a part at a time, by gradient descent
PASSES = 3
FILE = "linear.safetensors"


@dataclass(frozen=True)
class Tfidf:
    columns: Integers  # the buckets that are used, in order
    rarity: Floats  # the inverse document frequency of each
    weight: Floats  # (columns, classes)
    bias: Floats
    most_words = math.inf

    @classmethod
    def fit(cls, store: Store[Worded], seed: int) -> Tfidf:
        train, classes = store.train, len(store.vocabulary.labels)
        found = sum(np.bincount(_counts(part).indices, None, 2 * BUCKETS) for part in _parts(train))
        assert isinstance(found, np.ndarray)
        common = np.argsort(-found, kind="stable")[: MOST_WEIGHTS // classes]
        columns = np.sort(common[found[common] > 0])
        rarity = np.log((1 + len(train)) / (1 + found[columns])) + 1
        blank = cls(columns, rarity.astype(np.float32), np.zeros(0), np.zeros(0))
        fits = blank._whole if train.size <= WORDS_AT_ONCE else blank._in_parts
        sample = store.valid.sample(WORDS_AT_ONCE)
        valid, truth = blank._features(sample), sample.labels
        tried = ((each, valid @ each.weight + each.bias) for each in fits(train, classes, seed))
        best, logits = max(tried, key=lambda pair: np.mean(pair[1].argmax(1) == truth))
        scale = best_scale(logits, truth)
        return replace(best, weight=best.weight * scale, bias=best.bias * scale)

    @property
    def parameters(self) -> int:
        return self.weight.size + self.bias.size

    def answer(self, texts: Worded, unsure: bool = True) -> Answers:
        parts = [self._features(part) @ self.weight for part in _parts(texts)]
        logits = np.concatenate(parts) + self.bias
        return Answers(logits.argmax(1), softmax(logits))

    def save(self, folder: Path) -> None:
        (folder / FILE).write_bytes(safetensors.numpy.save(vars(self)))

    @classmethod
    def load(cls, folder: Path, vocabulary: object) -> Tfidf:
        return cls(**safetensors.numpy.load_file(folder / FILE))

    def _whole(self, train: Worded, classes: int, seed: int) -> Iterator[Tfidf]:
        features = self._features(train)
        for penalty in PENALTIES:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                svm = LinearSVC(C=penalty, tol=0.01, random_state=seed).fit(features, train.labels)
            yield self._with(svm)

    def _in_parts(self, train: Worded, classes: int, seed: int) -> Iterator[Tfidf]:
        strength, random = 3 / len(train), np.random.default_rng(seed)
        svm = SGDClassifier("modified_huber", alpha=strength, average=True, random_state=seed)
        svm.set_params(learning_rate="constant", eta0=0.03, n_jobs=-1)
        for _ in range(PASSES):
            for part in _parts(train, random.permutation(len(train))):
                svm.partial_fit(self._features(part), part.labels, np.arange(classes))
            yield self._with(svm)

    def _with(self, fitted: Any) -> Tfidf:
        weight, bias = fitted.coef_.T.astype(np.float32, "C"), fitted.intercept_.astype(np.float32)
        if len(bias) == 1:  # two classes have one score between them
            weight, bias = np.hstack([-weight, weight]), np.hstack([-bias, bias])
        return replace(self, weight=weight, bias=bias)

    def _features(self, texts: Worded) -> Any:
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


def _parts(texts: Worded, order: Integers | None = None) -> Iterator[Worded]:
    order = np.arange(len(texts)) if order is None else order
    return (
        texts.some(order[each]) for each in by_size(np.diff(texts.bounds)[order], WORDS_AT_ONCE)
    )
