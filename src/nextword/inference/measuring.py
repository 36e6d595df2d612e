"""A model's held-out figures on any texts, by the evaluate stage's own sums."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from nextword.corpus.cleaning import batches, clean
from nextword.evaluation.bootstrap import Bootstrap, Interval
from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.next_words import evaluate_texts
from nextword.inference.ensemble import Ensemble
from nextword.inference.token_losses import TokenScorer
from nextword.project.errors import NextwordError
from nextword.project.params import NormalizeParams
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
            return _mixed(ensemble, texts)
        alone = ensemble.predictor or ensemble.ngram
        assert alone is not None
        return alone.score(texts)

    return evaluate_texts(score, vocabulary, texts, in_blocks)


def intervals(evaluation: Evaluation) -> dict[str, Interval]:
    sums = {"": evaluation.sums}
    return {each.key: Bootstrap.of(each, sums).interval("") for each in evaluation.metrics}


def _mixed(ensemble: Ensemble, texts: Texts) -> Score:
    """Only each target's probability is mixed, so it is not known which word was likeliest."""
    assert ensemble.predictor is not None
    scorer = TokenScorer(ensemble, ensemble.predictor.sums, None, texts.stream, ensemble.cache)
    cuts = texts.bounds[np.searchsorted(texts.bounds, np.arange(0, texts.size, MIXED_TARGETS))]
    edges = pairwise(np.unique([*cuts, texts.size]))
    parts = (replace(texts, ids=texts.ids[start : stop + 1]) for start, stop in edges)
    return Score(np.concatenate([scorer.plain_losses(part) for part in parts]), None)
