"""The training loss: cross-entropy over the whole vocabulary, or over a sample of it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from nextword.corpus.text.codec import END, PAD
from nextword.model.devices import rows_per_chunk
from nextword.model.network import LanguageModel
from nextword.tokens.texts import Integers

ALWAYS = 50  # the commonest words are in every candidate set
SAMPLED = 100  # roughly how many of the others are drawn
SHAPE_STEP = 32

# A step's candidates, the log of each one's chance of being among them, and the targets' places.
Drawn = tuple[Integers, Any, Integers]


class Candidates:
    """Draws the words that one step's softmax runs over: its targets, and others by frequency."""

    def __init__(self, counts: Integers) -> None:
        frequency = np.maximum(counts, 1) / np.maximum(counts, 1).sum()
        self.log_absent = np.log1p(-frequency)
        self.drawn = np.minimum(1, SAMPLED * np.sqrt(frequency) / np.sqrt(frequency).sum())
        self.drawn[:ALWAYS] = 1
        self.drawn[:END] = 0

    def draw(self, targets: Integers, random: np.random.Generator) -> Drawn:
        chosen = random.random(len(self.drawn)) < self.drawn
        chosen[targets] = True
        words = np.flatnonzero(chosen)
        chance = 1 - (1 - self.drawn[words]) * np.exp(len(targets) * self.log_absent[words])
        # Padding has no probability. It rounds the set up, so that shapes repeat.
        padding = (0, -len(words) % SHAPE_STEP)
        return (
            np.pad(words, padding, constant_values=PAD),
            np.pad(np.log(chance), padding).astype(np.float32),
            np.searchsorted(words, targets),
        )


def full_loss(
    network: LanguageModel, features: Tensor, targets: Integers, smoothing: float = 0
) -> Tensor:
    layer = network.output_layer()
    return linear_cross_entropy(features, *layer, network.tensor(targets), smoothing)[0]


def sampled_loss(
    network: LanguageModel, features: Tensor, drawn: Drawn, smoothing: float = 0
) -> Tensor:
    words, log_chance, targets = map(network.tensor, drawn)
    weight, bias = network.output_layer(words)
    # A word that is seldom in the set stands for the many like it that are not.
    loss, of_target = linear_cross_entropy(features, weight, bias - log_chance, targets, smoothing)
    # That raises the targets' logits too. The gradient needs it; the loss that is shown does not.
    correction = (of_target + (1 - of_target) / log_chance[targets].exp()).log().sum()
    return loss + correction


class _LinearCrossEntropy(torch.autograd.Function):
    """`cross_entropy(linear(features, weight, bias), targets, reduction="sum")`,
    and each target's probability.

    It takes a few rows at a time and finds their gradient at once (the probabilities, less one at
    the target), so the logits stay in cache and are never all in memory.

    `smoothing` shares that much of each target out among all the words, in the gradient alone.
    """

    @staticmethod
    def forward(
        ctx: Any,
        features: Tensor,
        weight: Tensor,
        bias: Tensor,
        targets: Tensor,
        smoothing: float = 0,
    ) -> Any:
        kind = features.device.type
        dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else weight.dtype
        gradients = [torch.zeros_like(tensor) for tensor in (features, weight, bias)]
        d_features, d_weight, d_bias = gradients
        of_targets = bias.new_empty(len(targets))
        rows = rows_per_chunk(weight)
        # bfloat16 has float32's range, so it can hold a small probability; float16 cannot.
        wide = torch.float32 if dtype == torch.float16 else dtype
        features, weight, bias = features.to(dtype), weight.to(dtype), bias.to(dtype)
        for first in range(0, len(targets), rows):
            wanted = targets[first : first + rows, None]
            inputs = _rounded_up(features[first : first + rows])
            probabilities = torch.addmm(bias, inputs, weight.T)[: len(wanted)].softmax(1, wide)
            of_target = probabilities.gather(1, wanted)
            of_targets[first : first + rows] = of_target[:, 0]
            d_logits = probabilities.scatter_(1, wanted, of_target - (1 - smoothing))
            if smoothing:
                d_logits -= bias.isfinite() * (smoothing / bias.isfinite().sum())
            d_bias += d_logits.sum(0)
            d_logits = _rounded_up(d_logits.to(dtype))
            d_features[first : first + rows] = (d_logits @ weight)[: len(wanted)]
            d_weight += d_logits.T @ inputs
        ctx.save_for_backward(*gradients)
        ctx.mark_non_differentiable(of_targets)
        return -of_targets.clamp(min=1e-37).log().sum(), of_targets

    @staticmethod
    def backward(ctx: Any, scale: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * scale for gradient in ctx.saved_tensors), None, None


def _rounded_up(matrix: Tensor) -> Tensor:
    """With a few rows of zeros, so that shapes repeat: oneDNN compiles and keeps code for each."""
    missing = -len(matrix) % SHAPE_STEP if matrix.dtype == torch.bfloat16 else 0
    return nn.functional.pad(matrix, (0, 0, 0, missing)) if missing else matrix


linear_cross_entropy: Callable[..., tuple[Tensor, Tensor]] = _LinearCrossEntropy.apply
