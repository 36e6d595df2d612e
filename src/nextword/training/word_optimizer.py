"""Updating a table of word vectors, at the cost of only the rows that a step has used.

AdamW would visit every row at every step. This is RMSprop with one running average a row, which
learns as well and needs no second copy of the table.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from nextword.model.affixes import Affixes

BETA = 0.999
EVERY = 16  # steps between decays, which visit every row
NEW_SHARE = 0.2  # of the covariance, that each new measurement replaces
DAMPING = 0.02  # so that a direction with next to no gradient is not blown up


@dataclass(frozen=True)
class RowGradient:
    rows: Tensor  # each at most once
    values: Tensor  # (rows, width)

    @classmethod
    def take(cls, table: Tensor) -> RowGradient:
        gradient, table.grad = table.grad, None
        assert gradient is not None
        if not gradient.is_sparse:
            return cls(torch.arange(len(table), device=table.device), gradient)
        gradient = gradient.coalesce()
        return cls(gradient.indices()[0], gradient.values())


def renews_whitening(step: int) -> bool:
    """At first every step does. Later it changes little, so four do as the steps double."""
    return step < 8 or step % max(16, 2 ** step.bit_length() // 8) == 0


class WordOptimizer:
    def __init__(self, table: Tensor, affixes: Affixes | None) -> None:
        self.table, self.affixes = table, affixes
        self.rate, self.renews = table.new_zeros(()), True
        width = table.shape[1]
        self.state = {
            "covariance": table.new_zeros(width, width),
            "whitening": table.new_zeros(width, width),
            "word_squares": table.new_zeros(len(table)),
            "affix_squares": table.new_zeros(len(affixes.vectors) if affixes else 0),
        }

    @torch.no_grad()
    def prepare(self, step: int, rate: float, decay: float) -> None:
        """For the step of this number, from 1. `decay` is the share that a step takes away."""
        self.rate.fill_(rate * (1 - BETA**step) ** 0.5)  # as the averages start from zero
        self.renews = renews_whitening(step)
        if step % EVERY == 0:
            for vectors in (self.table, *([self.affixes.vectors] if self.affixes else [])):
                vectors.mul_((1 - decay) ** EVERY)

    @torch.no_grad()
    def step(self, gradient: RowGradient) -> None:
        if self.renews:
            self._renew_whitening(gradient.values)
        values = gradient.values @ self.state["whitening"]
        squares = values.square().mean(1)
        if self.affixes:
            rows, sums = self.affixes.sums(gradient.rows, torch.column_stack([values, squares]))
            averages = self.state["affix_squares"]
            self._move(self.affixes.vectors, averages, rows, sums[:, :-1], sums[:, -1])
        self._move(self.table, self.state["word_squares"], gradient.rows, values, squares)

    def _move(
        self, vectors: Tensor, averages: Tensor, rows: Tensor, values: Tensor, squares: Tensor
    ) -> None:
        averages.mul_(BETA).index_add_(0, rows, squares, alpha=1 - BETA)
        lengths = -self.rate / (averages.index_select(0, rows).sqrt() + 1e-8)
        vectors.index_add_(0, rows, values * lengths[:, None])

    def _renew_whitening(self, values: Tensor) -> None:
        """The rows' gradients crowd into a few directions. Give the other directions their turn."""
        covariance = self.state["covariance"].lerp_(values.T @ values, NEW_SHARE)
        # A run that has blown up is stopped by its loss, which says so better than eigh would.
        variances, directions = torch.linalg.eigh(covariance.nan_to_num(0, 0, 0))
        relative = variances.clamp(min=0) / (variances.mean() + 1e-30)
        self.state["whitening"].copy_(directions * (relative + DAMPING).rsqrt() @ directions.T)
