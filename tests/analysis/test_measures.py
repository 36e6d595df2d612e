import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.bleu_score import SmoothingFunction, corpus_bleu

from nextword.analysis.memory import choose_targets, measure_memory
from nextword.analysis.mixture import HeldOut, fit_mixture
from nextword.analysis.quality import bleu, compare, rouge_l
from nextword.corpus.text.codec import END, UNKNOWN
from nextword.model.predictor import Predictor
from nextword.project.mix import Cache

from support import fit, make_store, random_network, small_run, texts_of


def test_memory_shows_at_the_distance_that_a_language_needs(tmp_path):
    """The last word repeats the first, four words back."""
    lines = [f"{word} x y z {word}" for word in "abcdefgh"] * 40
    store = make_store(tmp_path, lines, lines, lines)
    predictor = Predictor(fit(store, small_run(epochs=4))[0].network)
    memory = measure_memory(predictor, store.valid, 300, seed=0)
    assert list(memory.perplexity) == [1, 2, 4]
    assert memory.perplexity[4] < 0.6 * memory.perplexity[2]


def test_the_gradients_size_is_what_nudging_the_input_finds():
    network, texts = random_network("rnn"), texts_of([[4, 5]])
    (place,), reach = choose_targets(texts, 1, seed=0)
    ids = torch.tensor(texts.ids[place + 1 - reach : place + 2])[:, None]
    vectors = network.embed(ids[:-1]).detach()

    def loss(nudge):
        features = network.project(network.recurrent(vectors + nudge, None)[0], vectors + nudge)
        return -network.logits(features[-1]).log_softmax(1)[0, ids[-1]].item()

    nudges = 1e-2 * torch.eye(vectors.numel()).view(-1, *vectors.shape)
    slopes = np.array([(loss(nudge) - loss(-nudge)) / 2e-2 for nudge in nudges]).reshape(reach, -1)
    perplexity = math.exp(loss(0))
    found = measure_memory(Predictor(network), texts, 1, seed=0)
    assert found.gradient == pytest.approx(np.linalg.norm(slopes, axis=1)[::-1], rel=1e-2)
    assert found.perplexity[2] == pytest.approx(perplexity, rel=1e-5)


@given(lengths=st.lists(st.integers(0, 300), min_size=1, max_size=20), count=st.integers(1, 99))
def test_every_chosen_target_has_the_whole_reach_in_its_own_text(lengths, count):
    texts = texts_of([[4] * length for length in lengths])
    places, reach = choose_targets(texts, count, seed=0)
    assert 0 < len(set(places)) == len(places) <= count
    assert np.array_equal(places, choose_targets(texts, count, seed=0)[0])
    if reach > 1:
        assert all(END not in texts.ids[place + 1 - reach : place + 1] for place in places)


def test_the_ngrams_weight_is_the_best_for_validation_and_ignores_the_test():
    def held_out(ngram_wins):
        wins = torch.arange(10_000) % 100 < ngram_wins
        return HeldOut(texts_of([[4] * 9999]), 1 + 30.0 * wins, 1 + 30.0 * ~wins, 10_000)

    found = fit_mixture(None, held_out(20), held_out(90), cache_words=10)
    assert found.ngram_weight == pytest.approx(20 / 80, rel=0.02)
    assert found.test_perplexity == pytest.approx(math.e * 0.2**-0.9 * 0.8**-0.1, rel=0.02)
    assert found.cache is None


def test_the_cache_helps_on_a_stream_that_repeats_itself_and_not_on_noise(monkeypatch):
    monkeypatch.setattr("nextword.analysis.mixture.FITTED_MATCHES", 30_000)
    network, random = random_network(words=500), np.random.default_rng(0)

    def mixed(words):
        texts, uniform = texts_of([words], stream=True), torch.full([len(words) + 1], math.log(500))
        split = HeldOut(texts, uniform, uniform, texts.size)
        return fit_mixture(Predictor(network), split, split, cache_words=50).test_perplexity

    assert mixed(np.tile(random.integers(4, 500, 20), 100)) < 20
    assert mixed(random.integers(4, 500, 2000)) == pytest.approx(500, rel=0.02)


def test_a_few_validation_words_barely_move_the_cache():
    texts, uniform = texts_of([[4, 5, 6, 7, 8, 4]], stream=True), torch.full([7], 3.0)
    split = HeldOut(texts, uniform, uniform, texts.size)
    found = fit_mixture(Predictor(random_network()), split, split, cache_words=2000).cache
    assert found.settings == pytest.approx(Cache().settings, abs=1)


WORDS = st.integers(4, 7)


@given(st.lists(st.tuples(st.lists(WORDS, min_size=4), st.lists(WORDS, min_size=1)), min_size=1))
def test_bleu_is_nltks_too(pairs):
    written, real = map(list, zip(*pairs, strict=True))
    smoothing = SmoothingFunction().method1
    expected = corpus_bleu([[each] for each in real], written, smoothing_function=smoothing)
    assert bleu(written, real) == pytest.approx(expected)


def test_rouge_l_is_the_papers_example():
    police, killed, kill, the, gunman = range(5)
    assert rouge_l([police, kill, the, gunman], [police, killed, the, gunman]) == 0.75
    assert rouge_l([the, gunman, kill, police], [police, killed, the, gunman]) == 0.5
    assert rouge_l([], [police]) == 0


def test_quality_is_what_a_hand_count_gives(tmp_path, monkeypatch):
    monkeypatch.setattr("nextword.tokens.overlap.BLOCK", 3)
    store = make_store(tmp_path, ["a b c d e f"], ["a"], ["a"])
    store = replace(store, train=texts_of([[9, 4, 5, 6, 7, 8], [UNKNOWN, 5, 5, 5, 5]]))
    written = [[4, 5, 6, 7, 8, 4], [UNKNOWN, 5, 5, 5, 5]]
    found = compare(written, [[4, 5, 6, 7, 8, 9], written[1]], store)
    assert (found.distinct_1, found.distinct_2, found.copied) == (6 / 11, 7 / 9, 1 / 3)
    assert found.bleu == pytest.approx((10 / 11 * 8 / 9 * 6 / 7 * 4 / 5) ** 0.25)
    assert compare([[]], [[4]], store).copied is None
