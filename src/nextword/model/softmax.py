"""The training loss: cross-entropy over the whole vocabulary, or over a sample of it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nextword.corpus.text.codec import END
from nextword.model.devices import rows_per_chunk
from nextword.model.network import LanguageModel
from nextword.tokens.texts import Integers

ALWAYS = 50  # the commonest words are in every candidate set
SAMPLED = 100  # roughly how many of the others are drawn
NO_TARGET = -1  # in a row of padding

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
        return words, np.log(chance).astype(np.float32), np.searchsorted(words, targets)


def full_loss(network: LanguageModel, features: Tensor, targets: Tensor) -> Tensor:
    return linear_cross_entropy(features, *network.output_layer(), targets)[0]


def sampled_loss(
    network: LanguageModel, features: Tensor, targets: Tensor, words: Tensor, log_chance: Tensor
) -> Tensor:
    """Each of the `targets` is a place in `words`."""
    weight, bias = network.output_layer(words)
    # A word that is seldom in the set stands for the many like it that are not.
    loss, of_target = linear_cross_entropy(features, weight, bias - log_chance, targets)
    # That raises the targets' logits too. The gradient needs it; the loss that is shown does not.
    correction = (of_target + (1 - of_target) / log_chance[targets].exp()).log().sum()
    return loss + correction


class _LinearCrossEntropy(torch.autograd.Function):
    """`cross_entropy(linear(features, weight, bias), targets, reduction="sum")`,
    and each target's probability. A row with NO_TARGET counts for nothing.

    It takes a few rows at a time and finds their gradient at once (the probabilities, less one at
    the target), so the logits stay in cache and are never all in memory.
    """

    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor) -> Any:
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
            chunk = slice(first, first + rows)
            real, wanted = targets[chunk, None] != NO_TARGET, targets[chunk, None].clamp(min=0)
            logits = torch.addmm(bias, features[chunk], weight.T)
            probabilities = logits.softmax(1, wide)
            of_target = probabilities.gather(1, wanted)
            of_targets[chunk] = of_target.where(real, 1)[:, 0]
            probabilities.scatter_(1, wanted, of_target - 1)
            d_logits = torch.mul(probabilities, real.to(wide), out=logits)
            d_bias += d_logits.sum(0)
            d_features[chunk] = d_logits @ weight
            d_weight += d_logits.T @ features[chunk]
        ctx.save_for_backward(*gradients)
        ctx.mark_non_differentiable(of_targets)
        return -of_targets.clamp(min=1e-37).log().sum(), of_targets

    @staticmethod
    def backward(ctx: Any, scale: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * scale for gradient in ctx.saved_tensors), None


linear_cross_entropy: Callable[..., tuple[Tensor, Tensor]] = _LinearCrossEntropy.apply
