"""Dynamic evaluation (after Krause et al., 2018): a model learns from what it has just scored.

After each stretch of words it takes a gradient step, and it is pulled back towards its trained
weights. Only the words' output vectors learn, so the features need no second pass: beside a cache,
to change every layer gains under 2% more, at three times the cost.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from nextword.model.devices import exact_float32
from nextword.model.log_sums import NEVER, unpacked_linear
from nextword.model.predictor import Predictor
from nextword.project.mix import Adaptation
from nextword.tokens.texts import Integers

STRETCH = 32  # targets between steps
MOVED_WORDS = 512  # at a step: its targets, and the likeliest of the others
STEPS_PER_PULL = 8  # as a pull visits every word
LARGEST_MOVE = 8.0  # nats, of a logit in one step. With the pull, that bounds every weight.
RARE = 4e-5  # a word's rate grows as it gets rarer, down to this share of the training text


@dataclass(frozen=True)
class Adapter:
    """Reading gives a new one and leaves this as it was, so it can be shared."""

    trained: Predictor
    settings: Adaptation
    rates: Tensor  # (words,)
    weight: Tensor  # (words, width)
    features: Tensor  # of the targets that have been scored since the last step
    targets: Tensor
    steps: int = 0

    @classmethod
    def of(cls, trained: Predictor, counts: Integers, settings: Adaptation) -> Adapter:
        weight = trained.weight
        rates = settings.rate * (1 + weight.new_tensor(counts / counts.sum()) / RARE).rsqrt()
        return cls(trained, settings, rates, weight, weight[:0], weight[:0, 0].long())

    @torch.inference_mode()
    def logits(self, features: Tensor) -> Tensor:
        """(targets, width) to (targets, words)."""
        with exact_float32(features.device):
            return unpacked_linear(features, self.weight, self.trained.bias.clamp(min=NEVER))

    @torch.inference_mode()
    def read(
        self, features: Tensor, targets: Tensor, group: Tensor | None = None
    ) -> tuple[Adapter, Tensor]:
        """Score each target, and only then learn from it.

        The losses are (2, targets): each one's own, and that of any word of the `group`.
        """
        known = len(self.targets)
        features, targets = torch.cat([self.features, features]), torch.cat([self.targets, targets])
        whole = len(targets) // STRETCH * STRETCH
        # One copy serves all of this call's steps.
        now = replace(self, weight=self.weight.clone()) if whole else self
        losses = features.new_zeros(2, len(targets))
        for number, first in enumerate(range(0, len(targets), STRETCH), self.steps + 1):
            part = slice(first, first + STRETCH)
            chances = now.logits(features[part]).softmax(1)
            losses[0, part] = -chances.gather(1, targets[part, None])[:, 0].clamp(min=1e-37).log()
            if group is not None:
                losses[1, part] = -(chances @ group).clamp(min=1e-37).log()
            if first < whole:
                now._step(features[part], targets[part], chances, number)
        now = replace(now, features=features[whole:].clone(), targets=targets[whole:].clone())
        return replace(now, steps=self.steps + whole // STRETCH), losses[:, known:]

    def after(self, features: Tensor, targets: Tensor) -> Adapter:
        """As `read`, but nothing is scored unless a step is due."""
        if len(self.targets) + len(targets) >= STRETCH:
            return self.read(features, targets)[0]
        features, targets = torch.cat([self.features, features]), torch.cat([self.targets, targets])
        return replace(self, features=features, targets=targets)

    def _step(self, features: Tensor, targets: Tensor, chances: Tensor, number: int) -> None:
        """In place. The loss's gradient at the logits is the chances, less one at the target."""
        masses = chances.sum(0).index_fill_(0, targets, torch.inf)
        words = masses.topk(min(MOVED_WORDS, len(masses)), sorted=False).indices
        errors = chances.index_select(1, words) - (targets[:, None] == words).float()
        rates = self.rates[words].minimum(LARGEST_MOVE / errors.abs().sum(0))
        # So that a step of 1 along a row raises that row's own logit by 1.
        directions = features / features.square().sum(1, keepdim=True).clamp(min=1e-6)
        self.weight.index_add_(0, words, (errors * rates).T @ directions, alpha=-1)
        if number % STEPS_PER_PULL == 0:
            kept = 0.5 ** (STEPS_PER_PULL * STRETCH / self.settings.half_life)
            self.weight.lerp_(self.trained.weight, 1 - kept)
