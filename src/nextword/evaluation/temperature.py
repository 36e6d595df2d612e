"""Calibration by one number, so that of the answers given at 90%, about nine in ten are right."""

import numpy as np

from nextword.tokens.score import Floats
from nextword.tokens.texts import Integers

SPREAD = 1.0  # of the scale's logarithm: how far it may stray from 1 on little evidence


def softmax(logits: Floats) -> Floats:
    powers: Floats = np.exp(logits - logits.max(1, keepdims=True))
    powers /= powers.sum(1, keepdims=True)
    return powers


def best_scale(logits: Floats, truth: Integers) -> float:
    """What to multiply the logits by, for the lowest loss on held-out targets of known labels."""
    from scipy.optimize import minimize_scalar

    known = np.flatnonzero(truth < logits.shape[1])

    def loss(log_scale: float) -> float:
        chances = softmax(logits * np.exp(log_scale).astype(logits.dtype))[known, truth[known]]
        prior = (log_scale / SPREAD) ** 2 / 2
        return float(-np.log(chances.clip(min=1e-30)).sum(dtype=float) + prior)

    return float(np.exp(minimize_scalar(loss, bounds=(-4, 4), options={"xatol": 0.005}).x))
