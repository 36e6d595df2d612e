"""A network, an n-gram model, or the two mixed: what follows each of some rows of text."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nextword.baselines.kneser_ney import Ngram
from nextword.model.adapter import Adapter
from nextword.model.predictor import Predictor
from nextword.model.recurrent import State
from nextword.project.errors import NextwordError
from nextword.project.mix import Adaptation, Cache, Mix
from nextword.tokens.texts import Integers


@dataclass(frozen=True)
class Cursor:
    """How far some rows have been read. It is never changed, so it can be shared."""

    history: Integers  # (rows, steps): the last ids, as many as an n-gram looks at
    features: Tensor  # (rows, width); without a network, this and the state are empty
    state: State

    def __getitem__(self, rows: Any) -> Cursor:
        return Cursor(self.history[rows], self.features[rows], self.state[:, :, rows])


@dataclass(frozen=True)
class Ensemble:
    predictor: Predictor | None
    ngram: Ngram | None = None
    ngram_weight: float = 0  # where the network's is 1
    cache: Cache | None = None  # one that was fitted with that weight
    adaptation: Adaptation | None = None  # only while it adapts
    fitted_to_adapt: Mix | None = None

    def adapting(self, wanted: bool = True) -> Ensemble:
        """With the rates and weights that were fitted for that, or else the usual rates."""
        if not wanted:
            return self
        if self.predictor is None:
            raise NextwordError("only a network can adapt, and this is an n-gram model alone")
        if (fitted := self.fitted_to_adapt) is None:
            return replace(self, adaptation=Adaptation())
        parts = self.predictor, self.ngram
        return Ensemble(*parts, fitted.ngram_weight, fitted.cache, fitted.adaptation)

    def adapter(self, counts: Integers) -> Adapter | None:
        if self.predictor is None or self.adaptation is None:
            return None
        return Adapter.of(self.predictor, counts, self.adaptation)

    @property
    def reach(self) -> int:
        """The ids before a target that the n-gram needs."""
        return len(self.ngram.levels) if self.ngram else 1

    def advance(self, inputs: Integers, cursor: Cursor | None) -> Cursor:
        """Read (steps, rows) of ids. With no cursor, they open their texts."""
        history = np.hstack([cursor.history, inputs.T]) if cursor and self.ngram else inputs.T
        if self.predictor is None:
            features, state = torch.empty(len(history), 0), torch.empty(0, 0, len(history), 0)
        else:
            features, state = self.predictor.advance(inputs, cursor.state if cursor else None)
        return Cursor(history[:, -self.reach :], features, state)

    def logits(self, cursor: Cursor, adapter: Adapter | None = None) -> Tensor:
        """(rows, words): the next word's log-probabilities, less some constant for each row."""
        network = adapter or self.predictor
        if self.ngram is None:
            assert network is not None
            return network.logits(cursor.features)
        counted = torch.from_numpy(self.ngram.following(cursor.history))
        if network is None:
            return counted.log()
        own = network.logits(cursor.features).softmax(1)
        return own.add_(counted.to(own), alpha=self.ngram_weight).log_()
