"""The networks that classify a text and tag its words: embed, read both ways, score each label."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from nextword.corpus.text.codec import PAD
from nextword.corpus.text.passages import Passages
from nextword.model.encoder import Architecture, Encoder, lookup
from nextword.model.network import Gate
from nextword.model.pooling import Pool
from nextword.tokens.texts import Integers

TOKENS_AT_ONCE = 4096
MEMORY = 4  # steps, for a new unit: it is the nearby words that tell most


@dataclass(frozen=True)
class Words:
    """Texts end to end, ready to be read."""

    vectors: Tensor  # (distinct words, embedding)
    ids: Integers  # each word's row of those


class Labeller(Encoder):
    """Its table has a row for each feature of spelling, and a word's vector is their sum."""

    # Or the few words that have labels would drift away from the many that have none.
    inherited_word_rate = 0.25

    def __init__(self, shape: Architecture) -> None:
        super().__init__(shape, MEMORY)
        self.width = shape.embedding + self.recurrent.width
        self.head = nn.Linear(self.width, shape.outputs)
        self.gate = Gate(self.width, shape.gate, shape.outputs) if shape.gate else None

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        """(steps, rows, embedding) to (steps, rows, width): each word, beside its context."""
        vectors = self.dropout(vectors)
        outputs, _ = self.recurrent(vectors, None, lengths)
        return torch.cat([vectors, outputs.float()], dim=-1)

    def logits(self, features: Tensor) -> Tensor:
        """(steps, rows, width) to (steps, rows, outputs)."""
        features = self.dropout(features)
        logits: Tensor = self.head(features) + (self.gate(features) if self.gate else 0)
        return logits.float()

    @torch.no_grad()
    def scale_logits(self, scale: float) -> None:
        for part in (*self.head.parameters(), *([self.gate.output.weight] if self.gate else [])):
            part.mul_(scale)

    def spell(self, features: Integers) -> Tensor:
        """(words, features) of ids, each word's own first, to (words, embedding)."""
        real = features != PAD
        counts, (used, places) = real.sum(1), np.unique(features[real], return_inverse=True)
        starts = counts.cumsum() - counts
        weights = np.repeat(share_of_each(counts - 1), counts).astype(np.float32)
        weights[starts] = 1
        rows = lookup(self.embedding, self.tensor(used.astype(np.int64)))
        bags, offsets, shares = map(self.tensor, (places, starts, weights))
        summed = functional.embedding_bag(
            bags, rows, offsets, mode="sum", per_sample_weights=shares
        )
        vectors: Tensor = self.input_norm(summed)
        return vectors

    def read(self, words: Words, rows: Passages) -> Tensor:
        ids = self.tensor(words.ids[rows.grid()[0]].astype(np.int64))
        features: Tensor = self(functional.embedding(ids, words.vectors), self.tensor(rows.lengths))
        return features

    def pooled(self, words: Words, passages: Passages, texts: int, how: Pool) -> Tensor:
        """(texts, width). Only a few passages' features are ever held, even in training."""

        def of_rows(rows: Passages, vectors: Tensor) -> Tensor:
            return how.of_rows(self.read(Words(vectors, words.ids), rows), rows)

        groups = list(passages.by_length(TOKENS_AT_ONCE))
        again = self.training and len(groups) > 1  # these are read again for their gradient
        parts = [
            checkpoint(of_rows, rows, words.vectors, use_reentrant=False)
            if again
            else of_rows(rows, words.vectors)
            for rows in groups
        ]
        if not parts:
            return words.vectors.new_zeros(texts, self.width)
        return how.of_texts(torch.cat(parts), groups, texts)


def share_of_each(shared: Any) -> Any:
    """The weight of each of a word's shared features, so that many do not drown its own."""
    return (shared + (shared == 0)) ** -0.25


class ClassifierNetwork(Labeller):
    @property
    def pool(self) -> Pool:
        shape = self.architecture
        backward = functional.pad(
            self.recurrent.reads_backwards(self.embedding), (shape.embedding, 0)
        )
        return Pool(shape.pooling, backward)

    def scores(self, words: Words, passages: Passages, targets: int) -> Tensor:
        """(texts, classes)."""
        return self.logits(self.pooled(words, passages, targets, self.pool)[None])[0]


class TaggerNetwork(Labeller):
    @property
    def pool(self) -> Pool:
        return Pool("mean")

    def scores(self, words: Words, passages: Passages, targets: int) -> Tensor:
        """(words, outputs), for the passages' own words in the order of their places."""
        places, logits = zip(*self._of_groups(words, passages), strict=True)
        return torch.cat(logits).index_select(0, self.tensor(np.argsort(np.concatenate(places))))

    def _of_groups(self, words: Words, passages: Passages) -> Iterator[tuple[Integers, Tensor]]:
        for rows in passages.by_length(TOKENS_AT_ONCE):
            places, own = rows.grid()
            logits = self.logits(self.read(words, rows)).flatten(0, 1)
            yield places[own], logits.index_select(0, self.tensor(np.flatnonzero(own)))
