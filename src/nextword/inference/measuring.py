"""A model's held-out figures on any texts, by the evaluate stage's own sums."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from nextword.corpus.cleaning import batches, clean
from nextword.corpus.text.codec import UNKNOWN
from nextword.evaluation.bootstrap import Bootstrap, Interval
from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.next_words import evaluate_texts
from nextword.inference.ensemble import Ensemble
from nextword.inference.token_losses import TokenScorer
from nextword.model.log_sums import LogSums
from nextword.project.errors import NextwordError
from nextword.project.params import NormalizeParams
from nextword.tokens.encoding import Encoded
from nextword.tokens.score import Score
from nextword.tokens.texts import Texts
from nextword.tokens.vocabulary import Vocabulary

MIXED_TARGETS = 50_000  # at once, as a cache needs their features


def normalized(
    records: Iterable[str | None], rules: NormalizeParams, sentences: bool = False
) -> list[list[str]]:
    """In batches, as the normalize stage leaves a split that it is given."""
    cleaned = (clean(batch, rules, sentences, cut=not rules.stream) for batch in batches(records))
    found = [each.texts.to_pylist() for each in cleaned if len(each.texts)]
    if not found:
        raise NextwordError("there is no text to evaluate on, or none that the model's rules leave")
    return found


def measure(
    ensemble: Ensemble, vocabulary: Vocabulary, texts: Iterable[list[str]], in_blocks: bool
) -> Evaluation:
    def score(texts: Texts) -> Score:
        if ensemble.predictor and ensemble.ngram:
            return _mixed(ensemble, vocabulary, texts)
        alone = ensemble.predictor or ensemble.ngram
        assert alone is not None
        return alone.score(texts)

    return evaluate_texts(score, vocabulary, texts, in_blocks)


def intervals(evaluation: Evaluation) -> dict[str, Interval]:
    """With too few texts to resample, the bounds are not numbers."""
    found = {}
    for metric in evaluation.metrics:
        bootstrap = Bootstrap.of(metric, {"": evaluation.sums})
        unsure = Interval(bootstrap.observed[""], np.nan, np.nan)
        found[metric.name] = bootstrap.interval("") if bootstrap.trusted else unsure
    return found


def _mixed(ensemble: Ensemble, vocabulary: Vocabulary, texts: Texts) -> Score:
    """Only each target's probability is mixed, so it is not known which word was likeliest."""
    assert ensemble.predictor is not None
    sums = LogSums(ensemble.predictor.weight, ensemble.predictor.bias)
    scorer, losses = TokenScorer(ensemble, sums, None, texts.stream, ensemble.cache), []
    cuts = texts.bounds[np.searchsorted(texts.bounds, np.arange(0, texts.size, MIXED_TARGETS))]
    for start, stop in pairwise(np.unique([*cuts, texts.size])):
        part = replace(texts, ids=texts.ids[start : stop + 1])
        unknown = [""] * int((part.ids == UNKNOWN).sum())
        losses.append(scorer.score(Encoded(part, unknown, vocabulary)).plain)
    return Score(np.concatenate(losses), None)
