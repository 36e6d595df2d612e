"""How well a model of any kind predicted some targets."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Score:
    losses: Floats  # each target's negative log-probability in nats, in the order of the text
    correct: Flags | None  # whether each was likelier than any other word, and not <unk>

    @property
    def loss(self) -> float:
        return float(self.losses.sum(dtype=np.float64))

    @property
    def perplexity(self) -> float:
        return perplexity(self.losses)


def perplexity(losses: Floats) -> float:
    return math.exp(losses.mean(dtype=np.float64))
