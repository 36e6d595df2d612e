"""Fitting a few numbers."""

from collections.abc import Callable

import torch
from torch import Tensor

STAY_CLOSE = 1e-5  # a slight pull to the starting values, for data too scant to settle them


def minimize(loss: Callable[[Tensor], Tensor], start: list[float]) -> list[float]:
    first = torch.tensor(start)
    values = first.clone().requires_grad_()
    optimizer = torch.optim.LBFGS(
        [values], max_iter=25, tolerance_change=1e-6, line_search_fn="strong_wolfe"
    )

    def evaluate() -> Tensor:
        optimizer.zero_grad()
        total = loss(values) + STAY_CLOSE * (values - first).square().sum()
        total.backward()
        return total.detach()

    optimizer.step(evaluate)
    return values.tolist()
