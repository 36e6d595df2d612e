"""Fitting four numbers to held-out text, so that a model is as sure as it has reason to be.

Training leaves a model too sure of itself, and of the words that it has seen often. So each logit
gets a weighted sum of four signals added to it: the logit itself, two measures of the word's
rarity, and whether it is <unk>. The result is folded into the weights, and costs nothing later.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from nextword.corpus.text.codec import END, UNKNOWN
from nextword.model.network import LanguageModel
from nextword.model.predictor import Predictor
from nextword.tokens.score import Floats
from nextword.tokens.texts import Integers, Texts, Window

SPREAD = torch.tensor([0.1, 0.1, 1, 1])  # how far each weight may stray on little evidence
ROWS = 64  # targets whose logits are held at once


@torch.no_grad()
def calibrate(
    network: LanguageModel, texts: Texts, windows: Iterable[Window], counts: Integers
) -> None:
    predictor = Predictor(network)
    readings = [(each.features, each.targets - END) for each in predictor.read(texts, windows)]
    features, targets = map(torch.cat, zip(*readings, strict=True))
    signals = _word_signals(network.tensor(counts))

    @cache
    def measure(*steps: float) -> list[Floats]:
        """The mean loss, with a Gaussian prior, and its first and second derivatives."""
        prior = torch.tensor(steps).float()
        weights = (prior * SPREAD).to(signals.device)
        loss, slope, curvature = prior @ prior / 2, prior, torch.eye(len(prior))
        for rows, wanted in zip(features.split(ROWS), targets.split(ROWS), strict=True):
            found = _derivatives(predictor.logits(rows)[:, END:], wanted, signals, weights)
            loss, slope = loss + found[0].cpu(), slope + found[1].cpu() * SPREAD
            curvature = curvature + found[2].cpu() * SPREAD.outer(SPREAD)
        return [(each / len(targets)).double().numpy() for each in (loss, slope, curvature)]

    # With the curvature, one step is nearly always enough, and each costs a pass over the logits.
    steps = minimize(
        lambda at: measure(*at)[:2],
        np.zeros(len(SPREAD)),
        jac=True,
        hess=lambda at: measure(*at)[2],
        method="trust-exact",
        options={"gtol": 0.005, "maxiter": 8},
    ).x
    weights = (torch.tensor(steps).float() * SPREAD).to(signals.device)
    for part in (*network.output_norm.parameters(), network.output_bias):
        part.mul_(1 + weights[0])
    network.output_bias[END:] += signals @ weights[1:]


def _word_signals(counts: Tensor) -> Tensor:
    """(words that can come next, 3)."""
    seen = counts.clamp(min=1).float()
    is_unknown = torch.arange(len(seen), device=seen.device) == UNKNOWN
    return torch.stack([seen.log(), seen.rsqrt(), is_unknown], dim=1)[END:]


def _derivatives(
    logits: Tensor, targets: Tensor, signals: Tensor, weights: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The summed loss, its slope and its curvature.

    The slope is the signals' mean under the model, less the targets' own signals. The curvature is
    their covariance.
    """
    chances = torch.add(signals @ weights[1:], logits, alpha=1 + float(weights[0])).softmax(1)
    weighted = chances * logits
    means = torch.column_stack([weighted.sum(1), chances @ signals])
    own = torch.column_stack([logits.gather(1, targets[:, None]), signals[targets]])
    squares = means.new_empty(4, 4)
    squares[0, 0] = (weighted * logits).sum()
    squares[0, 1:] = squares[1:, 0] = weighted.sum(0) @ signals
    squares[1:, 1:] = signals.T * chances.sum(0) @ signals
    loss = -chances.gather(1, targets[:, None]).clamp(min=1e-37).log().sum()
    return loss, (means - own).sum(0), squares - means.T @ means
