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


class WordOptimizer:
    def __init__(self, table: Tensor, affixes: Affixes | None) -> None:
        self.table, self.affixes = table, affixes
        width = table.shape[1]
        self.state = {
            "steps": torch.tensor(0),
            "covariance": table.new_zeros(width, width),
            "whitening": table.new_zeros(width, width),
            "word_squares": table.new_zeros(len(table)),
            "affix_squares": table.new_zeros(len(affixes.vectors) if affixes else 0),
        }

    @torch.no_grad()
    def step(self, gradient: RowGradient, rate: float, decay: float) -> None:
        """`decay` is the share of each vector that a step takes away."""
        steps = int(self.state["steps"].add_(1))
        values = self._whiten(gradient.values, steps)
        rate *= (1 - BETA**steps) ** 0.5  # as the averages start from zero
        moves = [(self.table, self.state["word_squares"], gradient.rows[:, None])]
        if self.affixes:
            shared = self.affixes.of_word.index_select(0, gradient.rows)
            moves.append((self.affixes.vectors, self.state["affix_squares"], shared))
        squares = values.square().mean(1)
        for vectors, averages, rows in moves:
            if steps % EVERY == 0:
                vectors.mul_((1 - decay) ** EVERY)
            averages.mul_(BETA)
            for each in rows.T:
                averages.index_add_(0, each, squares, alpha=1 - BETA)
            for each in rows.T:
                lengths = -rate / (averages.index_select(0, each).sqrt() + 1e-8)
                vectors.index_add_(0, each, values * lengths[:, None])

    def _whiten(self, values: Tensor, steps: int) -> Tensor:
        """The rows' gradients crowd into a few directions. Give the other directions their turn."""
        # It changes ever less, so later it is renewed only four times as the steps double.
        if steps < 8 or steps % max(16, 2 ** steps.bit_length() // 8) == 0:
            covariance = self.state["covariance"].lerp_(values.T @ values, NEW_SHARE)
            # A run that has blown up is stopped by its loss, which says so better than eigh would.
            variances, directions = torch.linalg.eigh(covariance.nan_to_num(0, 0, 0))
            relative = variances.clamp(min=0) / (variances.mean() + 1e-30)
            self.state["whitening"] = directions * (relative + DAMPING).rsqrt() @ directions.T
        return values @ self.state["whitening"]
