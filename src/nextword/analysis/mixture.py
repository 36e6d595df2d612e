"""A network mixed with the n-gram and, on a stream, a neural cache. Fitted on validation data."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil, exp

import torch
from scipy.optimize import minimize
from torch import Tensor

from nextword.analysis.findings import Mixture
from nextword.evaluation.held_out import read_evaluation
from nextword.inference.cache import CHUNK_TARGETS, Matches, RecentWords, Votes
from nextword.model.predictor import Predictor, Reading
from nextword.project.layout import NGRAM, TOKENS, outputs_of
from nextword.project.mix import Cache, Mix
from nextword.tokens.batching import exact_windows
from nextword.tokens.score import Floats
from nextword.tokens.store import load_texts
from nextword.tokens.texts import Texts
from nextword.tokens.vocabulary import Vocabulary

FITTED_SPAN = 200_000  # the targets that a fit samples from
FITTED_MATCHES = 4_000_000  # the sample's size times the cache's
MATCH_TYPES = (torch.float32, torch.float32, torch.bool, torch.bool)
# How far the n-gram's log-weight and the cache's settings may stray on little evidence.
PRIOR_SPREAD = (1, 1.5, 1, 0.1)


@dataclass(frozen=True)
class HeldOut:
    texts: Texts
    network: Tensor  # each target's loss
    ngram: Tensor
    words: int  # fewer than the targets, if those are pieces

    @classmethod
    def read(cls, name: str, split: str, vocabulary: Vocabulary) -> HeldOut:
        own, counted = (
            read_evaluation(outputs_of(each).evaluation, split) for each in (name, NGRAM)
        )
        losses = map(torch.from_numpy, (own.losses, counted.losses))
        return cls(
            load_texts(TOKENS, split, vocabulary), next(losses), next(losses), own.total("targets")
        )


def fit_mixture(predictor: Predictor, valid: HeldOut, test: HeldOut, cache_words: int) -> Mixture:
    mix = _fit(predictor, valid, Cache(words=cache_words))

    def mixed(split: HeldOut) -> float:
        losses = votes_of(predictor, split.texts, split.ngram, mix).mixed_losses(split.network)
        return exp(losses.double().sum() / split.words)

    return Mixture(**dict(mix), valid_perplexity=mixed(valid), test_perplexity=mixed(test))


def votes_of(predictor: Predictor, texts: Texts, ngram: Tensor, mix: Mix) -> Votes:
    """All but the network's own."""
    votes = Votes.of_model(ngram, mix.ngram_weight)
    return votes + _cache_votes(predictor, texts, mix.cache) if mix.cache else votes


def _fit(predictor: Predictor, valid: HeldOut, cache: Cache) -> Mix:
    stream = valid.texts.stream
    places, matches = torch.arange(min(valid.texts.size, FITTED_SPAN)), None
    if stream:
        places, matches = _sample_matches(predictor, valid.texts, cache)

    start = [-1.5, *cache.settings]

    def loss(values: Tensor) -> Tensor:
        votes = Votes.of_model(valid.ngram[places], values[0].exp())
        votes = votes + matches.votes(*values[1:]) if matches else votes
        losses = votes.mixed_losses(valid.network[places])
        prior = ((values - torch.tensor(start)) / torch.tensor(PRIOR_SPREAD)).square().sum() / 2
        return (losses.sum() + prior) / len(losses)

    log_weight, sharpness, bias, decay = _minimize(loss, start)
    fitted = Cache(words=cache.words, sharpness=sharpness, bias=bias, decay=decay)
    return Mix(ngram_weight=exp(log_weight), cache=fitted if stream else None)


def _sample_matches(predictor: Predictor, texts: Texts, cache: Cache) -> tuple[Tensor, Matches]:
    """Evenly spaced targets, and their matches."""
    span = min(texts.size, FITTED_SPAN)
    places = torch.arange(0, span, ceil(span * min(span, cache.words) / FITTED_MATCHES))
    # Made at once: small pieces, kept among large passing ones, would scatter over a gigabyte.
    shape = len(places), min(texts.size, cache.words + CHUNK_TARGETS)
    kept = Matches(*(torch.zeros(shape, dtype=kind) for kind in MATCH_TYPES))
    first = 0
    for recent, reading in _read(predictor, texts, cache):
        for chunk in recent.matches(reading.features, reading.targets):
            rows, width = chunk.visible.shape
            within = (first <= places) & (places < first + rows)
            for whole, part in zip(vars(kept).values(), vars(chunk).values(), strict=True):
                whole[within, :width] = part.cpu()[places[within] - first]
            first += rows
        if first >= span:
            break
    return places, kept


def _cache_votes(predictor: Predictor, texts: Texts, cache: Cache) -> Votes:
    votes = Votes(torch.empty(texts.size), torch.empty(texts.size))
    for recent, reading in _read(predictor, texts, cache):
        _, found = recent.read(reading.features, reading.targets)
        votes.for_target[reading.places] = found.for_target.cpu()
        votes.total[reading.places] = found.total.cpu()
    return votes


def _read(
    predictor: Predictor, texts: Texts, cache: Cache
) -> Iterator[tuple[RecentWords, Reading]]:
    """Each window of the stream, with the cache as it was before that window."""
    recent = RecentWords.empty(cache, predictor.weight)
    for reading in predictor.read(texts, exact_windows(texts)):
        yield recent, reading
        recent = recent.add(reading.features, reading.targets)


def _minimize(loss: Callable[[Tensor], Tensor], start: list[float]) -> list[float]:
    def with_gradient(point: Floats) -> tuple[float, Floats]:
        values = torch.tensor(point, dtype=torch.float32, requires_grad=True)
        total = loss(values)
        total.backward()
        assert values.grad is not None
        return total.item(), values.grad.double().numpy()

    limits = {"maxiter": 25, "ftol": 1e-7}
    found = minimize(with_gradient, start, jac=True, method="L-BFGS-B", options=limits)
    return list(map(float, found.x))
