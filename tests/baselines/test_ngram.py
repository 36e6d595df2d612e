from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextword.baselines.kneser_ney import Ngram, within
from nextword.corpus.text.codec import END, UNKNOWN
from nextword.synthetic import markov_store

from support import texts_of

ROWS = st.lists(st.lists(st.integers(UNKNOWN, 6), max_size=8), min_size=1, max_size=12)


def events(texts, order):
    """Each target with as much of its context as the model may use."""
    ids, history = texts.ids.tolist(), []
    for word, target in pairwise(ids):
        history = [word] if word == END and not texts.stream else [*history, word]
        yield tuple(history[max(0, len(history) - order + 1) :]), target


def reference(train, words, order):
    """Chen and Goodman's formulas, with dictionaries."""
    counts = [Counter() for _ in range(order)]
    for context, target in events(train, order):
        counts[len(context)][context, target] += 1
    for length in range(order - 1, 0, -1):
        for context, target in counts[length]:
            counts[length - 1][context[1:], target] += 1
    following, discounts = defaultdict(dict), []
    for level in counts:
        n = Counter(level.values())
        found = [0]
        if all(n[k] for k in (1, 2, 3, 4)):
            found = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
        discounts.append([0, *(found if min(found) > 0 else (0.5, 1, 1.5))])
        for (context, target), count in level.items():
            following[context][target] = count

    def probability(context, word):
        lower = probability(context[1:], word) if context else 1 / (words - END)
        if not (seen := following.get(context)):
            return lower
        taken = {each: discounts[len(context)][min(3, count)] for each, count in seen.items()}
        kept = seen.get(word, 0) - taken.get(word, 0)
        return (kept + sum(taken.values()) * lower) / sum(seen.values())

    return probability


def assert_matches_reference(train, test, words, order):
    found, probability = Ngram.fit(train, words, order).score(test), reference(train, words, order)
    expected = [probability(*event) for event in events(test, order)]
    assert np.exp(-found.losses) == pytest.approx(expected, rel=1e-5)
    margins = [
        chance / max(probability(context, w) for w in range(END, words) if w != target)
        for (context, target), chance in zip(events(test, order), expected, strict=True)
        if target != UNKNOWN
    ]
    assert (
        sum(m > 1.00001 for m in margins)
        <= found.correct.sum()
        <= sum(m > 0.99999 for m in margins)
    )


@given(train=ROWS, test=ROWS, order=st.integers(1, 5), stream=st.booleans())
def test_tiny_corpora_match_the_textbook(train, test, order, stream):
    assert_matches_reference(texts_of(train, stream), texts_of(test, stream), 8, order)


@pytest.mark.parametrize("stream", [False, True])
def test_estimated_discounts_match_the_textbook(monkeypatch, stream):
    monkeypatch.setattr("nextword.baselines.kneser_ney.QUERY_TARGETS", 100)
    store, _ = markov_store(words=60, texts=200, seed=0, stream=stream)
    train = replace(store.train, ids=store.train.ids.astype(np.uint8))  # as narrow as a store's
    assert_matches_reference(train, store.valid, len(store.vocabulary), 4)


@given(train=ROWS, context=st.lists(st.integers(UNKNOWN, 7), max_size=6), stream=st.booleans())
def test_probabilities_add_up_to_one_after_any_context(train, context, stream):
    model = Ngram.fit(texts_of(train, stream), 8, 5)
    endings = [[], *([word] for word in range(UNKNOWN, 8))]
    losses = [
        model.score(texts_of([context + each], stream)).losses[len(context)] for each in endings
    ]
    assert np.exp(-np.array(losses)).sum() == pytest.approx(1)


@pytest.mark.parametrize("words", [4, 4999])
def test_a_large_corpus_is_sampled_from_end_to_end(words):
    texts = texts_of([[word] * words for word in range(4, 14) for _ in range(5000 // (words + 1))])
    sampled = within(texts, 10_000)
    assert sampled.size == 10_000
    assert set(sampled.ids) == set(texts.ids)
    assert within(texts, 50_000) is texts
