"""Fitting a few numbers."""

from collections.abc import Callable

import torch
from torch import Tensor


def minimize(loss: Callable[[Tensor], Tensor], start: list[float]) -> list[float]:
    values = torch.tensor(start, requires_grad=True)
    optimizer = torch.optim.LBFGS(
        [values], max_iter=25, tolerance_change=1e-6, line_search_fn="strong_wolfe"
    )

    def evaluate() -> Tensor:
        optimizer.zero_grad()
        total = loss(values)
        total.backward()
        return total.detach()

    optimizer.step(evaluate)
    return values.tolist()
