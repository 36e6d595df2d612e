"""Drawing one token from each row of logits."""

import numpy as np
import torch
from torch import Tensor

from nextword.corpus.text.codec import END
from nextword.project.params import Decoding
from nextword.tokens.texts import Integers

COLDEST = 1e-6  # a lower temperature would overflow, and is greedy in all but name
BLOCK = 128


def choose(logits: Tensor, decoding: Decoding, random: np.random.Generator) -> Integers:
    """This writes over the logits. A row in which everything is ruled out ends."""
    if decoding.temperature < COLDEST:
        chosen = logits.cpu().numpy().argmax(axis=1)  # faster than torch's
    else:
        chosen = _sample(logits, decoding, random)
    return np.asarray(np.maximum(chosen, END))


def _sample(logits: Tensor, decoding: Decoding, random: np.random.Generator) -> Integers:
    words = None
    if 0 < decoding.top_k < logits.shape[1]:
        logits, words = logits.topk(decoding.top_k)
    probabilities = logits.div_(decoding.temperature).softmax(1)
    chosen = _draw(probabilities, random)
    if decoding.top_p < 1:
        _keep_to_nucleus(chosen, probabilities, decoding.top_p, random)
    if words is not None:
        chosen = words.gather(1, chosen)
    return np.asarray(chosen[:, 0].where(probabilities[:, 0].isfinite(), END).cpu().numpy())


def _draw(weights: Tensor, random: np.random.Generator) -> Tensor:
    """One place (rows, 1) from each row, in proportion to its weight.

    A running total is slow, so for many weights a block is drawn first, and then a place in it.
    """
    rows, width = weights.shape
    if width <= BLOCK or rows == 1:
        return _by_running_total(weights, random)
    edge = width // BLOCK * BLOCK
    whole, last = weights[:, :edge].unflatten(1, (-1, BLOCK)), weights[:, None, edge:]
    blocks = _by_running_total(torch.cat([whole.sum(2), last.sum(2)], dim=1), random)
    places = blocks * BLOCK + torch.arange(BLOCK, device=weights.device)
    inside = places.clamp(max=width - 1)
    return inside.gather(1, _by_running_total(weights.gather(1, inside) * (places < width), random))


def _by_running_total(weights: Tensor, random: np.random.Generator) -> Tensor:
    running = weights.cumsum(1)
    share = weights.new_tensor(1 - random.random((len(weights), 1)))
    # Past the end only for a row that is not numbers, as one with all ruled out is.
    return torch.searchsorted(running, share * running[:, -1:]).clamp(max=weights.shape[1] - 1)


def _keep_to_nucleus(
    chosen: Tensor, probabilities: Tensor, top_p: float, random: np.random.Generator
) -> None:
    """Draw again, in place, wherever the words likelier than the chosen one add up to `top_p`.

    The nucleus lies among those likelier words, so this is exact, and far cheaper than sorting.
    """
    rows = torch.arange(len(chosen), device=chosen.device)
    while len(rows):
        likelier = probabilities * (probabilities > probabilities.gather(1, chosen[rows]))
        mass = likelier.sum(1)
        outside = (mass >= top_p) & (mass > 0)
        rows, probabilities = rows[outside], likelier[outside]
        chosen[rows] = _draw(probabilities, random)
