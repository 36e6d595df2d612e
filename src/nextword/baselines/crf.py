"""The tagger's baseline: CRFsuite's conditional random field, with the usual features."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pycrfsuite

from nextword.corpus.text.spans import Scheme, as_bio, by_text
from nextword.corpus.text.words import features_of
from nextword.evaluation.answers import Answers
from nextword.tokens.store import Store
from nextword.tokens.vocabulary import Vocabulary
from nextword.tokens.worded import Worded

SETTINGS = {"c1": 0.05, "c2": 0.02, "max_iterations": 60, "feature.possible_transitions": True}
NEIGHBOURS = (-2, -1, 1, 2)
FILE = "model.crfsuite"


@dataclass(frozen=True)
class Crf:
    model: bytes
    vocabulary: Vocabulary
    most_words = 1_000_000  # a larger corpus is sampled, to bound time and memory

    def __reduce__(self) -> tuple[object, ...]:
        return Crf, (self.model, self.vocabulary)

    @classmethod
    def fit(cls, store: Store[Worded], seed: int) -> Crf:
        train = store.train.sample(cls.most_words)
        trainer = pycrfsuite.Trainer("lbfgs", SETTINGS, verbose=False)
        tags = by_text(list(map(str, train.labels.tolist())), train.bounds)
        for features, its_tags in zip(_features(train, store.vocabulary), tags, strict=True):
            trainer.append(features, its_tags)
        with TemporaryDirectory() as folder:
            trainer.train(str(path := Path(folder, FILE)))
            return cls(path.read_bytes(), store.vocabulary)

    @property
    def parameters(self) -> int:
        found = self._tagger.info()
        return len(found.state_features) + len(found.transitions)

    def answer(self, texts: Worded, unsure: bool = True) -> Answers:
        labels = self.vocabulary.labels
        places, spans = {label: n for n, label in enumerate(labels)}, Scheme(labels).has_spans
        guesses: list[int] = []
        for features in _features(texts, self.vocabulary):
            found = map(int, self._tagger.tag(features))
            guesses += (
                map(places.__getitem__, as_bio([labels[n] for n in found])) if spans else found
            )
        return Answers(np.array(guesses, int), None)

    def save(self, folder: Path) -> None:
        (folder / FILE).write_bytes(self.model)

    @classmethod
    def load(cls, folder: Path, vocabulary: Vocabulary) -> Crf:
        return cls((folder / FILE).read_bytes(), vocabulary)

    @cached_property
    def _tagger(self) -> pycrfsuite.Tagger:
        tagger = pycrfsuite.Tagger()
        tagger.open_inmemory(self.model)
        return tagger


def _features(texts: Worded, vocabulary: Vocabulary) -> Iterator[list[list[str]]]:
    """A word's form, shape and affixes; its neighbours'; and the pairs that it is in."""
    own = [features_of(word, vocabulary.rules.placeholders) for word in texts.spellings]
    own.append(["", ""])  # beyond the text's edge
    # Of a near neighbour, its form, its shape and an ending; of a far one, its form.
    beside = {
        gap: [
            [f"{gap} {each}" for each in (w[:2] + w[-2:-1] if abs(gap) == 1 else w[:1])]
            for w in own
        ]
        for gap in NEIGHBOURS
    }
    for text in by_text(texts.ids.tolist(), texts.bounds):
        ids = [-1, -1, *text, -1, -1]
        yield [
            [
                "bias",
                *own[id],
                *beside[-2][far_left],
                *beside[-1][left],
                *beside[1][right],
                *beside[2][far_right],
                f"< {own[left][0]} {own[id][0]}",
                f"> {own[id][0]} {own[right][0]}",
            ]
            for far_left, left, id, right, far_right in zip(
                *(ids[n:] for n in range(5)), strict=False
            )
        ]
