"""One update of the weights: a schedule, loss scaling, clipping, and a step for each weight."""

from typing import Any

import torch
from torch import Tensor

from nextword.model.encoder import Encoder
from nextword.project.params import Run
from nextword.training.word_optimizer import RowGradient, WordOptimizer

WARMUP_STEPS = 20
DECAY_SHARE = 0.7
BETAS = (0.7, 0.999)
WORD_DECAY = 2  # word vectors overfit first, so they decay faster


def schedule(step: int, done: float) -> float:
    """The share of the peak rate: a short warm-up, flat, then straight down to zero."""
    return min(1, (step + 1) / WARMUP_STEPS) * min(1, max(0, 1 - done) / DECAY_SHARE)


class Optimizer:
    """Tables of word vectors have an optimiser of their own, and all else has AdamW."""

    def __init__(self, network: Encoder, run: Run, dtype: torch.dtype) -> None:
        self.run, tables = run, network.word_vectors()
        self.word_share = network.inherited_word_rate if run.start_from else 1
        self.words = [
            WordOptimizer(table, affixes)
            for table, affixes in tables.items()
            if table.requires_grad
        ]
        rest = [each for each in network.parameters() if each.requires_grad]
        self.rest = [each for each in rest if each not in tables]
        groups = [
            {"params": [p for p in self.rest if p.ndim > 1], "weight_decay": run.weight_decay},
            {"params": [p for p in self.rest if p.ndim == 1], "weight_decay": 0},  # biases, gains
        ]
        self.adamw = torch.optim.AdamW(groups, betas=BETAS, fused=True)
        # Small gradients underflow in float16, so there the loss is scaled up as far as it will go.
        device, half = network.embedding.device.type, dtype == torch.float16
        self.scaler = torch.amp.GradScaler(device, 1024, growth_interval=1000, enabled=half)

    def step(self, loss: Tensor, rate_share: float) -> Tensor:
        """Return the gradient's norm, without reading it back from a GPU."""
        self.scaler.scale(loss).backward()
        of_words = [RowGradient.take(each.table) for each in self.words]
        self._unscale(of_words)
        norm = self._clip(of_words)
        rate = self.run.learning_rate * rate_share
        for group in self.adamw.param_groups:
            group["lr"] = rate
        self.scaler.step(self.adamw)
        self.scaler.update()
        self.adamw.zero_grad()
        # A short run sees a word seldom, so its vector takes longer steps.
        word_rate = rate * self.word_share * (0.55 + 0.65 / max(1, self.run.epochs))
        for optimizer, gradient in zip(self.words, of_words, strict=True):
            optimizer.step(gradient, word_rate, rate * self.run.weight_decay * WORD_DECAY)
        return norm

    def state_dict(self) -> dict[str, Any]:
        words = [each.state for each in self.words]
        return {
            "adamw": self.adamw.state_dict(),
            "scaler": self.scaler.state_dict(),
            "words": words,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.adamw.load_state_dict(state["adamw"])
        self.scaler.load_state_dict(state["scaler"])
        for optimizer, saved in zip(self.words, state["words"], strict=True):
            for name, value in saved.items():
                optimizer.state[name].copy_(value)

    def _unscale(self, of_words: list[RowGradient]) -> None:
        if self.scaler.is_enabled():
            self.scaler.unscale_(self.adamw)
            for each in of_words:
                each.values.div_(self.scaler.scale(each.values.new_ones(())))

    def _clip(self, of_words: list[RowGradient]) -> Tensor:
        """`clip_grad_norm_`, but with a quicker norm, and on a CPU no pass unless it is needed."""
        words = [each.values for each in of_words]
        gradients = words + [each.grad for each in self.rest if each.grad is not None]
        norm = torch.stack([each.flatten() @ each.flatten() for each in gradients]).sum().sqrt()
        if not (norm.is_cpu and norm <= self.run.clip):
            share = (self.run.clip / norm).clamp(max=1)
            for each in gradients:
                each.mul_(share)
            for each in words:
                each.nan_to_num_(0)  # float16 has overflowed: the scaler skips AdamW's step too
        return norm
