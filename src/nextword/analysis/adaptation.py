"""What a network gains by adapting, alone and in its mixture. Fitted on validation data."""

from dataclasses import replace
from functools import cache, partial
from math import exp

import torch
from torch import Tensor

from nextword.analysis.findings import Adapted
from nextword.analysis.mixture import HeldOut, fit_mixture, votes_of
from nextword.decoding.ensemble import Ensemble
from nextword.inference.measuring import mixed_losses
from nextword.model.adapter import Adapter
from nextword.model.predictor import Predictor, in_text_order
from nextword.project.mix import Adaptation, Mix
from nextword.tokens.batching import exact_windows
from nextword.tokens.texts import Integers, Texts

FITTED_TARGETS = 24_000
FACTORS = {"rate": 1.5, "half_life": 2.5}  # by which each is tried higher and lower
MOST_MOVES = 4


def fit_adaptation(
    predictor: Predictor, counts: Integers, valid: HeldOut, test: HeldOut, plain: Mix
) -> Adapted:
    settings = _fit_rates(predictor, counts, valid, plain)
    adapting = partial(mixed_losses, Ensemble(predictor, adaptation=settings), counts)
    valid, test = (replace(e, network=torch.tensor(adapting(e.texts))) for e in (valid, test))
    mixed = fit_mixture(predictor, valid, test, plain.cache.words if plain.cache else 1)
    alone = exp(test.network.double().sum() / test.words)
    fitted = mixed.model_copy(update={"adaptation": settings})
    return Adapted(**dict(fitted), unmixed_test_perplexity=alone)


def _fit_rates(predictor: Predictor, counts: Integers, valid: HeldOut, plain: Mix) -> Adaptation:
    """One setting at a time, for the mixture's loss on the start of the split."""
    texts = valid.texts.part(0, int(valid.texts.bounds[:-1].searchsorted(FITTED_TARGETS)))
    features, targets = _features(predictor, texts)
    votes = votes_of(predictor, texts, valid.ngram[: texts.size], plain)

    @cache
    def loss(settings: Adaptation) -> float:
        _, losses = Adapter.of(predictor, counts, settings).read(features, targets)
        return float(votes.mixed_losses(losses[0].cpu()).mean())

    best = Adaptation()
    for name, factor in FACTORS.items():
        for change in (factor, 1 / factor):
            for _ in range(MOST_MOVES):
                other = best.model_copy(update={name: getattr(best, name) * change})
                if loss(other) >= loss(best):
                    break
                best = other
    return best


def _features(predictor: Predictor, texts: Texts) -> tuple[Tensor, Tensor]:
    """And the targets, in the order of the text."""
    readings = [(r.places, r.features) for r in predictor.read(texts, exact_windows(texts))]
    features = in_text_order(*map(list, zip(*readings, strict=True)))
    return features, torch.tensor(texts.ids[1:].astype(int), device=features.device)
