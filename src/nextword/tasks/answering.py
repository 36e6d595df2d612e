"""Asking a classifier or tagger whose weights are settled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from nextword.corpus.text.passages import Passages
from nextword.corpus.text.spans import Scheme
from nextword.evaluation.answers import Answers
from nextword.evaluation.temperature import softmax
from nextword.model.devices import exact_float32
from nextword.model.labellers import ClassifierNetwork, TaggerNetwork, Words
from nextword.tokens.score import Floats
from nextword.tokens.vocabulary import Vocabulary
from nextword.tokens.worded import Worded

WORDS_AT_ONCE = 20_000  # distinct ones, whose features are looked up together


@dataclass(frozen=True)
class Answerer:
    network: ClassifierNetwork | TaggerNetwork
    vocabulary: Vocabulary

    def answer(self, texts: Worded, unsure: bool = True) -> Answers:
        """Without `unsure`, a tagger gives no probabilities, which is quicker."""
        logits, labels = self.logits(texts), self.vocabulary.labels
        if isinstance(self.network, ClassifierNetwork):
            return Answers(logits.argmax(1), softmax(logits))
        guesses = self._scheme.best_tags(logits, texts.bounds)
        if not unsure:
            return Answers(guesses, None)
        return Answers(guesses, softmax(logits).reshape(len(logits), len(labels), -1).sum(2))

    @torch.inference_mode()
    def logits(self, texts: Worded) -> Floats:
        """(targets, outputs)."""
        if isinstance(self.network, TaggerNetwork) and not texts.size:
            return np.zeros((0, self.network.architecture.outputs), np.float32)
        with exact_float32(self.network.embedding.device):
            return self.network.scores(*self._ready(texts), len(texts)).cpu().numpy()

    @torch.inference_mode()
    def vectors(self, texts: Worded) -> Floats:
        """(texts, width)."""
        with exact_float32(self.network.embedding.device):
            found = self.network.pooled(*self._ready(texts), len(texts), self.network.pool)
            return found.cpu().numpy()

    @cached_property
    def _scheme(self) -> Scheme:
        return Scheme(self.vocabulary.labels)

    def _ready(self, texts: Worded) -> tuple[Words, Passages]:
        features = self.vocabulary.feature_ids(texts.spellings)
        parts = np.array_split(features, 1 + len(features) // WORDS_AT_ONCE)
        words = Words(torch.cat(list(map(self.network.spell, parts))), texts.ids)
        return words, Passages.of(texts.bounds, self.network.architecture.seq_len)
