import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from nextword.corpus.text.codec import END, START, UNKNOWN
from nextword.evaluation.bootstrap import Bootstrap
from nextword.evaluation.metrics import BITS_PER_CHAR
from nextword.evaluation.next_words import evaluate_next_words as evaluate
from nextword.model.log_sums import TILE
from nextword.model.predictor import Predictor
from nextword.tokens.batching import exact_windows
from nextword.tokens.score import Score

from support import CELLS, CONNECTIONS, make_store, random_network, sentences, texts_of


def reference(network, rows, stream):
    """The model as the textbook writes it: a word at a time, in float64, without torch."""
    w = {name: value.double().numpy() for name, value in network.state_dict().items()}
    shape = network.architecture

    def sigmoid(x):
        return 1 / (1 + np.exp(-x))

    def norm(x, name):
        return (x - x.mean()) / np.sqrt(x.var() + 1e-5) * w[f"{name}.weight"] + w[f"{name}.bias"]

    def cell(layer, x, h, c):
        prefix = f"recurrent.layers.{layer}"
        a = w[f"{prefix}.weight_ih_l0"] @ x + w[f"{prefix}.bias_ih_l0"]
        b = w[f"{prefix}.weight_hh_l0"] @ h + w[f"{prefix}.bias_hh_l0"]
        if shape.cell == "rnn":
            return np.tanh(a + b), c
        if shape.cell == "gru":
            r, z, _ = np.split(sigmoid(a + b), 3)
            return (1 - z) * np.tanh(np.split(a, 3)[2] + r * np.split(b, 3)[2]) + z * h, c
        i, f, g, o = np.split(a + b, 4)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        return sigmoid(o) * np.tanh(c), c

    def join(layer, below, own):
        if layer == 0 or shape.connection == "plain":
            return own
        if shape.connection == "highway":
            prefix = f"recurrent.gates.{layer - 1}"
            gate = sigmoid(w[f"{prefix}.weight"] @ below + w[f"{prefix}.bias"])
            return gate * own + (1 - gate) * below
        return below + own if shape.connection == "residual" else np.r_[below, own]

    def project(x):
        direct, opening, value = (
            w[f"{name}.weight"] @ x + w[f"{name}.bias"]
            for name in ("projection", "gate.opening", "gate.value")
        )
        return direct + w["gate.output.weight"] @ (opening * sigmoid(opening) * value)

    loss, correct, states = 0.0, 0, None
    for row in rows:
        if states is None or not stream:
            states = [(np.zeros(shape.units), np.zeros(shape.units))] * shape.layers
        for word, target in zip([END if stream else START, *row], [*row, END], strict=True):
            x = vector = norm(w["embedding"][word], "input_norm")
            for layer in range(shape.layers):
                dense = layer and shape.connection == "dense"
                states[layer] = cell(layer, np.r_[vector, x] if dense else x, *states[layer])
                x = join(layer, x, states[layer][0])
            if shape.tied:
                x = project(np.r_[x, vector])
            output = w["embedding" if shape.tied else "untied_weight"]
            logits = (output @ norm(x, "output_norm") + w["output_bias"])[END:]
            loss += np.log(np.exp(logits).sum()) - logits[target - END]
            correct += logits.argmax() + END == target != UNKNOWN
    return loss, correct


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("cell", CELLS)
@settings(max_examples=25)
@given(
    rows=st.lists(st.lists(st.integers(UNKNOWN, 7), max_size=25), min_size=1, max_size=8),
    batch_tokens=st.integers(1, 200),
    seq_len=st.integers(1, 30),
    layers=st.integers(1, 3),
    connection=st.sampled_from(CONNECTIONS),
    tied=st.booleans(),
)
def test_evaluation_equals_a_float64_reference(
    cell, stream, rows, batch_tokens, seq_len, layers, connection, tied
):
    network = random_network(cell, 8, layers, tied, dropout=0.5, connection=connection).train()
    texts = texts_of(rows, stream)
    found = Predictor(network).score(texts, exact_windows(texts, batch_tokens, seq_len))
    loss, correct = reference(network, rows, stream)
    assert len(found.losses) == sum(len(row) + 1 for row in rows)
    assert found.loss == pytest.approx(loss, rel=1e-5)
    assert found.correct.sum() == correct


@pytest.mark.parametrize("words", [1, 7])
def test_logits_taken_in_tiles_give_the_same_figures(monkeypatch, words):
    network, rows = random_network(), [[4, 5, 6, 7, 8, 9, 10]] * 3
    monkeypatch.setitem(TILE, "cpu", (5, words))
    found = Predictor(network).score(texts_of(rows))
    assert (found.loss, found.correct.sum()) == pytest.approx(
        reference(network, rows, stream=False)
    )


@pytest.mark.parametrize("shift", [-200, 200])
def test_logits_beyond_the_range_of_exp_give_the_same_figures(shift):
    network, rows = random_network(), [[4, 5, 6, 7, 8, 9, 10]] * 3
    expected = reference(network, rows, stream=False)
    network.output_bias.data += shift
    found = Predictor(network).score(texts_of(rows))
    assert (found.loss, found.correct.sum()) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("stream", [False, True])
def test_a_uniform_model_scores_what_a_hand_calculation_says(tmp_path, stream):
    test = ["a zz <unk>", "é b"]
    vocabulary = make_store(tmp_path, ["a b c"], ["a"], test, stream=stream).vocabulary
    network = random_network(words=len(vocabulary))
    with torch.no_grad():
        network.embedding.zero_()
        network.output_bias.zero_()
    found = evaluate(Predictor(network).score, vocabulary, tmp_path / "normalized", "test")
    assert (found.total("targets"), found.total("characters")) == (7, 15)
    spelling = vocabulary.spelling.costs(["zz", "é"]).sum()
    assert found.figures == pytest.approx(
        {
            "perplexity": 5,  # a, b, c, <unk> and <end>
            "accuracy": 0,  # no word is likelier than the others
            "bits_per_char": (7 * math.log(5) + spelling) / math.log(2) / 15,
            "unknown_rate": 3 / 5,
        }
    )
    if not stream:
        assert found.sums["characters"].tolist() == [11, 4]
        assert found.sums["loss"] == pytest.approx([4 * math.log(5), 3 * math.log(5)])


@pytest.mark.parametrize(
    "texts", [sentences(4000), [" ".join(sentences(4000))]], ids=["many", "one"]
)
def test_a_stream_goes_by_blocks_that_are_the_same_for_any_tokeniser(tmp_path, texts):
    def uniform(texts):
        return Score(np.ones(texts.size), np.zeros(texts.size, bool))

    sums = {}
    for name in ("whitespace", "characters"):
        store = make_store(tmp_path, texts[:9], texts[:9], texts, stream=True, tokenizer=name)
        sums[name] = evaluate(uniform, store.vocabulary, tmp_path / "normalized", "test").sums
        assert sums[name]["characters"] == pytest.approx(5000, rel=0.03)
    assert Bootstrap.of(BITS_PER_CHAR, sums).beats("whitespace", "characters")


def test_a_predictor_is_untouched_by_further_training():
    network, texts = random_network(), texts_of([[4, 5, 6]] * 9)
    predictor = Predictor(network)
    before = predictor.score(texts).loss
    with torch.no_grad():
        for parameter in network.parameters():
            parameter.mul_(2)
    assert predictor.score(texts).loss == before != Predictor(network).score(texts).loss
