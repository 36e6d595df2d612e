import copy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nextword.corpus.text.codec import UNKNOWN
from nextword.model.calibration import _derivatives, calibrate
from nextword.model.predictor import Predictor
from nextword.synthetic import markov_store
from nextword.tokens.batching import exact_windows

from support import fit, random_network, small_run, texts_of


def calibrated(network, texts, counts):
    network = copy.deepcopy(network)
    calibrate(network, texts, exact_windows(texts), counts)
    return network


@given(seed=st.integers(0, 99))
def test_the_slope_and_the_curvature_are_autograds(seed):
    torch.manual_seed(seed)
    logits, signals = torch.randn(5, 7).double(), torch.randn(7, 3).double()
    targets, weights = torch.randint(7, [5]), torch.randn(4).double()

    def loss(at):
        shifted = (1 + at[0]) * logits + signals @ at[1:]
        return torch.nn.functional.cross_entropy(shifted, targets, reduction="sum")

    derive = torch.autograd.functional
    expected = loss(weights), derive.jacobian(loss, weights), derive.hessian(loss, weights)
    torch.testing.assert_close(_derivatives(logits, targets, signals, weights), expected)


@pytest.mark.parametrize("tied", [False, True])
def test_it_undoes_overconfidence_on_text_that_it_was_not_fitted_to(tied):
    store, _ = markov_store(words=100, texts=1000, seed=0)
    network = fit(store, small_run(cell="rnn", tied=tied, epochs=1))[0].network
    sound = Predictor(network).score(store.train).perplexity
    for part in (*network.output_norm.parameters(), network.output_bias):
        part.data *= 2
    assert Predictor(network).score(store.train).perplexity > 1.1 * sound
    mended = calibrated(network, store.valid, store.vocabulary.counts)
    assert Predictor(mended).score(store.train).perplexity == pytest.approx(sound, rel=0.01)


def test_unknown_words_get_their_held_out_share_though_training_had_none():
    network, counts = random_network(), np.r_[0, 0, 9, 0, [9] * 16]
    network.output_bias.data[UNKNOWN] = -9
    texts = texts_of(np.random.default_rng(0).integers(UNKNOWN, 20, (500, 9)).tolist())
    predictor = Predictor(calibrated(network, texts, counts))
    features = torch.cat([each.features for each in predictor.read(texts, exact_windows(texts))])
    share = predictor.logits(features).softmax(1)[:, UNKNOWN].mean()
    assert share == pytest.approx((texts.ids == UNKNOWN).mean(), rel=0.2)


def test_a_few_words_barely_move_it():
    network = random_network()
    after = calibrated(network, texts_of([[4, 4]]), np.ones(20, int))
    torch.testing.assert_close(
        after.output_norm.weight, network.output_norm.weight, rtol=0.1, atol=0
    )
