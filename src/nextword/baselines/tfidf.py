"""The classifier's baseline: TF-IDF of words and of characters, and a linear SVM."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import SGDClassifier
from sklearn.svm import LinearSVC

from nextword.baselines.bags import WORDS_AT_ONCE, Bags, parts
from nextword.evaluation.answers import Answers
from nextword.evaluation.temperature import best_scale, softmax
from nextword.tokens.score import Floats
from nextword.tokens.store import Store
from nextword.tokens.worded import Worded

MOST_WEIGHTS = 10_000_000
PENALTIES = (0.1, 0.3, 1, 3)  # the SVM's C; validation chooses
PASSES = 3  # over a corpus that is learnt a part at a time, by gradient descent
FILE = "linear.safetensors"


@dataclass(frozen=True)
class Tfidf(Bags):
    weight: Floats  # (columns, classes)
    bias: Floats
    most_words = math.inf

    @classmethod
    def fit(cls, store: Store[Worded], seed: int) -> Tfidf:
        train, classes = store.train, len(store.vocabulary.labels)
        bags = Bags.of(train, MOST_WEIGHTS // classes)
        blank = cls(bags.columns, bags.rarity, np.zeros(0), np.zeros(0))
        fits = blank._whole if train.size <= WORDS_AT_ONCE else blank._in_parts
        sample = store.valid.sample(WORDS_AT_ONCE)
        valid, truth = blank.features(sample), sample.labels
        tried = ((each, valid @ each.weight + each.bias) for each in fits(train, classes, seed))
        best, logits = max(tried, key=lambda pair: np.mean(pair[1].argmax(1) == truth))
        scale = best_scale(logits, truth)
        return replace(best, weight=best.weight * scale, bias=best.bias * scale)

    @property
    def parameters(self) -> int:
        return self.weight.size + self.bias.size

    def answer(self, texts: Worded, unsure: bool = True) -> Answers:
        scores = [self.features(part) @ self.weight for part in parts(texts)]
        logits = np.concatenate(scores) + self.bias
        return Answers(logits.argmax(1), softmax(logits))

    def save(self, folder: Path) -> None:
        (folder / FILE).write_bytes(safetensors.numpy.save(vars(self)))

    @classmethod
    def load(cls, folder: Path, vocabulary: object) -> Tfidf:
        return cls(**safetensors.numpy.load_file(folder / FILE))

    def _whole(self, train: Worded, classes: int, seed: int) -> Iterator[Tfidf]:
        features = self.features(train)
        for penalty in PENALTIES:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                svm = LinearSVC(C=penalty, tol=0.01, random_state=seed).fit(features, train.labels)
            yield self._with(svm)

    def _in_parts(self, train: Worded, classes: int, seed: int) -> Iterator[Tfidf]:
        strength, random = 3 / len(train), np.random.default_rng(seed)
        svm = SGDClassifier("modified_huber", alpha=strength, average=True, random_state=seed)
        svm.set_params(learning_rate="constant", eta0=0.03, n_jobs=-1)
        for _ in range(PASSES):
            for part in parts(train, random.permutation(len(train))):
                svm.partial_fit(self.features(part), part.labels, np.arange(classes))
            yield self._with(svm)

    def _with(self, fitted: Any) -> Tfidf:
        weight, bias = fitted.coef_.T.astype(np.float32, "C"), fitted.intercept_.astype(np.float32)
        if len(bias) == 1:  # two classes have one score between them
            weight, bias = np.hstack([-weight, weight]), np.hstack([-bias, bias])
        return replace(self, weight=weight, bias=bias)
