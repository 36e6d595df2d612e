"""One update of the weights: AdamW with a schedule, gradient clipping and loss scaling."""

import torch
from torch import Tensor, nn

# The function, not the class: it clips as it goes, and does not import torch's compiler (1 s).
from torch.optim.adamw import adamw

from nextword.project.params import Run

WARMUP_STEPS = 20
DECAY_SHARE = 0.7
BETAS = (0.9, 0.99)
FIRST_LOSS_SCALE = 1024.0
LOSS_SCALE_GROWTH = 2 ** (1 / 1000)


def schedule(step: int, done: float) -> float:
    """The share of the peak rate: a short warm-up, flat, then straight down to zero."""
    return min(1, (step + 1) / WARMUP_STEPS) * min(1, max(0, 1 - done) / DECAY_SHARE)


class Optimizer:
    def __init__(self, network: nn.Module, run: Run, dtype: torch.dtype) -> None:
        self.run = run
        self.parameters: list[Tensor] = list(network.parameters())
        self.gradients = [torch.zeros_like(parameter) for parameter in self.parameters]
        for parameter, gradient in zip(self.parameters, self.gradients, strict=True):
            parameter.grad = gradient  # dense, for sparse gradients to add to
        self.means = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.squares = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.steps = [parameter.new_zeros(()) for parameter in self.parameters]
        # Small gradients underflow in float16, so there the loss is scaled up as far as it will go.
        self.scaled = dtype == torch.float16
        self.loss_scale = self.parameters[0].new_tensor(FIRST_LOSS_SCALE if self.scaled else 1)

    def step(self, loss: Tensor, rate_share: float) -> None:
        """Nothing here reads a value back, so a GPU never has to be waited for."""
        (loss * self.loss_scale).backward()
        norm = torch.stack([each.view(-1) @ each.view(-1) for each in self.gradients]).sum().sqrt()
        divisor = torch.maximum(self.loss_scale, norm / self.run.clip)
        overflowed = ~norm.isfinite()
        for matrices in (True, False):
            self._update(matrices, rate_share, divisor, overflowed.float() if self.scaled else None)
        if self.scaled:
            self.loss_scale *= torch.where(overflowed, 0.5, LOSS_SCALE_GROWTH)
        torch._foreach_zero_(self.gradients)

    @torch.no_grad()
    def _update(self, matrices: bool, share: float, divisor: Tensor, skip: Tensor | None) -> None:
        """Weight decay is for the matrices, not for biases and gains."""
        chosen = [n for n, each in enumerate(self.parameters) if (each.ndim > 1) == matrices]
        parameters, gradients, means, squares, steps = (
            [tensors[n] for n in chosen]
            for tensors in (self.parameters, self.gradients, self.means, self.squares, self.steps)
        )
        adamw(
            parameters,
            gradients,
            means,
            squares,
            [],
            steps,
            fused=True,
            grad_scale=divisor,
            found_inf=skip,
            lr=self.run.learning_rate * share,
            weight_decay=self.run.weight_decay if matrices else 0,
            beta1=BETAS[0],
            beta2=BETAS[1],
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )

    def state(self) -> list[Tensor]:
        return [*self.means, *self.squares, *self.steps, self.loss_scale]

    def restore(self, state: list[Tensor]) -> None:
        for ours, saved in zip(self.state(), state, strict=True):
            ours.copy_(saved)
