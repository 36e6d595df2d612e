"""A model's held-out figures on any texts, by the evaluate stage's own sums."""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from operator import itemgetter

import numpy as np
import pyarrow as pa

from nextword.corpus.cleaning import batches, clean_labelled
from nextword.corpus.normalized import CONDITION
from nextword.decoding.ensemble import Ensemble
from nextword.evaluation.bootstrap import Bootstrap, Interval
from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.next_words import evaluate_texts
from nextword.inference.token_losses import TokenScorer
from nextword.project.errors import NextwordError
from nextword.project.params import NormalizeParams
from nextword.tokens.score import Floats, Score
from nextword.tokens.texts import Integers, Texts
from nextword.tokens.vocabulary import Vocabulary

MIXED_TARGETS = 50_000  # at once, as a cache needs their features


def normalized(
    rows: Iterable[tuple[str | None, str | None]], rules: NormalizeParams, sentences: bool = False
) -> pa.Table:
    """Texts with their labels, if any, as the normalize stage leaves a split that it is given."""
    clean = partial(clean_labelled, rules=rules, sentences=sentences, cut=not rules.stream)
    found = [clean(batch).table for batch in batches(rows, text_of=itemgetter(0))]
    if not any(map(len, found)):
        raise NextwordError("there is no text to evaluate on, or none that the model's rules leave")
    return pa.concat_tables(found)


def measure(
    ensemble: Ensemble, vocabulary: Vocabulary, table: pa.Table, in_blocks: bool
) -> Evaluation:
    def score(texts: Texts) -> Score:
        if ensemble.predictor and (ensemble.ngram or ensemble.adaptation):
            # Only each target's probability is mixed, so it is not known which word was likeliest.
            return Score(mixed_losses(ensemble, vocabulary.all_counts, texts), None)
        alone = ensemble.predictor or ensemble.ngram
        assert alone is not None
        return alone.score(texts)

    labels = None
    if CONDITION in table.column_names and table[CONDITION].null_count < len(table):
        labels = table[CONDITION].dictionary_encode().combine_chunks()
    texts = (each.to_pylist() for each in table["text"].chunks if len(each))
    return evaluate_texts(score, vocabulary, texts, in_blocks, labels)


def intervals(evaluation: Evaluation) -> dict[str, Interval]:
    sums = {"": evaluation.sums}
    return {each.key: Bootstrap.of(each, sums).interval("") for each in evaluation.metrics}


def mixed_losses(ensemble: Ensemble, counts: Integers, texts: Texts) -> Floats:
    """Each target's, under a network that adapts, or has company, or both."""
    assert ensemble.predictor is not None
    adapter = ensemble.adapter(counts)
    scorer = TokenScorer(
        ensemble, ensemble.predictor.sums, None, texts.stream, ensemble.cache, adapter
    )
    cuts = np.searchsorted(texts.bounds, [*range(0, texts.size, MIXED_TARGETS), texts.size])
    parts = (texts.part(first, stop) for first, stop in pairwise(np.unique(cuts)))
    return np.concatenate([scorer.plain_losses(part) for part in parts])
