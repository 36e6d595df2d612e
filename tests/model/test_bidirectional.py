import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from nextword.corpus.text.passages import MARGIN, Passages
from nextword.model.labellers import Words
from nextword.model.recurrent import RecurrentStack

from labelled_corpora import labelled_store, random_labeller
from support import CELLS, CONNECTIONS, sentences

LENGTHS = torch.tensor([5, 1, 7, 3])
POOLINGS = ("last", "mean", "max")


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    return {t: labelled_store(tmp_path_factory.mktemp(t), t) for t in ("classify", "tag")}


def torchs_own(stack, cell, depth, inputs):
    forward, backward = stack.layers[depth], stack.backwards[depth]
    layer = getattr(nn, cell.upper())(forward.input_size, forward.hidden_size, bidirectional=True)
    reverse = {f"{name}_reverse": value for name, value in backward.state_dict().items()}
    layer.double().load_state_dict(forward.state_dict() | reverse)
    packed = pack_padded_sequence(inputs, LENGTHS, enforce_sorted=False)
    return pad_packed_sequence(layer(packed)[0])[0]


@pytest.mark.parametrize("connection", CONNECTIONS)
@pytest.mark.parametrize("cell", CELLS)
def test_outputs_and_gradients_are_torchs_own_on_packed_sequences(cell, connection):
    torch.manual_seed(0)
    stack = RecurrentStack(cell, 3, 4, 3, 0, connection, bidirectional=True).double()
    vectors = torch.randn(7, 4, 3, dtype=torch.float64, requires_grad=True)
    expected = torchs_own(stack, cell, 0, vectors)
    for depth in (1, 2):
        inputs = torch.cat([vectors, expected], -1) if connection == "dense" else expected
        expected = stack._join(expected, torchs_own(stack, cell, depth, inputs), depth)
    weights = torch.randn_like(expected) * (torch.arange(7)[:, None] < LENGTHS)[..., None]
    found, expected = (each * weights for each in (stack(vectors, None, LENGTHS)[0], expected))
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(y.sum(), vectors) for y in (found, expected)))


@pytest.mark.parametrize("pooling", POOLINGS)
@pytest.mark.parametrize("cell", CELLS)
def test_a_texts_result_does_not_depend_on_its_batch(stores, monkeypatch, cell, pooling):
    monkeypatch.setattr("nextword.model.labellers.TOKENS_AT_ONCE", 60)
    model = random_labeller(stores["classify"], "classify", cell=cell, pooling=pooling, seq_len=20)
    texts = [*sentences(9), "", "Zzyzx", " ".join(sentences(12)), "!"]
    for text, together in zip(texts, model.classify_all(texts), strict=True):
        assert together.probabilities == pytest.approx(model.classify(text).probabilities, abs=1e-5)


@pytest.mark.parametrize("pooling", POOLINGS)
def test_pooling_is_over_the_whole_of_a_text_in_several_passages(stores, pooling):
    words = " ".join(sentences(2)).split()[:MARGIN]  # so that each passage has all as its context
    cut, whole = (
        random_labeller(stores["classify"], "classify", pooling=pooling, layers=2, seq_len=length)
        for length in (3, 100)
    )
    network = whole.answering.network
    with torch.no_grad():
        vectors = network.spell(whole.vocabulary.feature_ids(words))
        each = network(vectors[:, None], torch.tensor([len(words)]))[:, 0]
    last = torch.cat([each[-1, :-5], each[0, -5:]])
    expected = {"last": last, "mean": each.mean(0), "max": each.amax(0)}[pooling]
    for model in (cut, whole):
        np.testing.assert_allclose(model.embed(" ".join(words)), expected, atol=1e-5)


def test_each_word_of_a_long_text_has_its_own_tag(stores):
    words = " ".join(sentences(2)).split()[:MARGIN]
    cut, whole = (random_labeller(stores["tag"], "tag", seq_len=n) for n in (3, 100))
    assert cut.tag(words).tags == whole.tag(words).tags
    assert len(set(whole.tag(words).tags)) > 1
    assert len(cut.tag(words * 500).tags) == 500 * len(words)


def test_a_text_too_long_to_hold_has_the_same_gradient(stores, monkeypatch):
    network = random_labeller(stores["classify"], "classify").answering.network.train()
    vectors, ids = (
        torch.randn(9, 6, requires_grad=True),
        np.random.default_rng(0).integers(9, size=200),
    )
    passages, found = Passages.of(np.array([0, 200]), 20), []
    for tokens in (10_000, 100):
        monkeypatch.setattr("nextword.model.labellers.TOKENS_AT_ONCE", tokens)
        scores = network.scores(Words(vectors, ids), passages, 1)
        found.append(torch.autograd.grad(scores[0, 0], [vectors, *network.recurrent.parameters()]))
    torch.testing.assert_close(*found)
