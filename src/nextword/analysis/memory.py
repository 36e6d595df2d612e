"""How far back a trained model looks: by hiding older words, and by following its gradient."""

from math import ceil

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nextword.analysis.findings import Memory
from nextword.model.predictor import Predictor
from nextword.tokens.score import perplexity
from nextword.tokens.texts import Integers, Texts

REACHES = (1, 2, 4, 8, 16, 32, 64, 128)
ROWS, GRADIENT_ROWS = 128, 32  # at once; a gradient keeps every step of each


def measure_memory(predictor: Predictor, texts: Texts, targets: int, seed: int) -> Memory:
    places, reach = choose_targets(texts, targets, seed)
    runs = texts.ids[places + np.arange(1 - reach, 2)[:, None]].astype(np.int64)
    batches, small_batches = (
        np.array_split(runs, ceil(len(places) / rows), axis=1) for rows in (ROWS, GRADIENT_ROWS)
    )
    by_reach = {
        words: perplexity(
            torch.cat([_losses(predictor, run[-words - 1 :]) for run in batches]).numpy()
        )
        for words in REACHES
        if words <= reach
    }
    sizes = torch.cat([_gradient_sizes(predictor, run) for run in small_batches], dim=1)
    return Memory(
        targets=len(places), perplexity=by_reach, gradient=sizes.median(1).values.tolist()[::-1]
    )


def choose_targets(texts: Texts, count: int, seed: int) -> tuple[Integers, int]:
    """A seeded sample of targets, and the number of words that all of them have behind them.

    That is the longest reach at which the texts offer half of `count`, or half of all they have.
    """
    available = np.arange(1, texts.size + 1) if texts.stream else _words_behind(texts)
    if not available.any():  # nothing but empty texts
        available += 1
    enough = min(count, int(np.count_nonzero(available))) / 2
    reach = max(words for words in REACHES if (available >= words).sum() >= enough)
    places = np.flatnonzero(available >= reach)
    random = np.random.default_rng(seed)
    return np.sort(random.choice(places, min(count, len(places)), replace=False)), reach


def _words_behind(texts: Texts) -> Integers:
    """For each target, the words before it in its own text."""
    return np.arange(texts.size) - np.repeat(texts.bounds[:-1], np.diff(texts.bounds))


def _losses(predictor: Predictor, run: Integers) -> Tensor:
    """Of the last row of `run` (steps, rows), from a zero state."""
    features, _ = predictor.advance(run[:-1], None)
    return predictor.negative_log_likelihood(features, predictor.network.tensor(run[-1]))[0].cpu()


def _gradient_sizes(predictor: Predictor, run: Integers) -> Tensor:
    """(steps, rows): the norm of the last target's gradient with respect to each word's vector."""
    network = predictor.network
    ids = network.tensor(run)
    vectors = network.embed(ids[:-1]).detach().requires_grad_()
    with torch.backends.cudnn.flags(enabled=False):  # cuDNN has no backward pass outside training
        outputs, _ = network.recurrent(vectors, None)
        logits = network.logits(network.project(outputs[-1:], vectors[-1:])[0])
        loss = functional.cross_entropy(logits, ids[-1], reduction="sum")
        (gradient,) = torch.autograd.grad(loss, vectors)
    return gradient.cpu().double().square().sum(2).sqrt()  # the squares underflow in float32
