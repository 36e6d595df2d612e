from types import SimpleNamespace

import numpy as np
import pytest
import torch

from nextword.corpus.text.codec import PAD
from nextword.model.devices import mixed_precision
from nextword.model.softmax import Candidates, linear_cross_entropy
from nextword.tasks.language import NextWordLoss
from nextword.tokens.batching import exact_windows

from support import CELLS, CPU, random_network, small_run, texts_of

TEXTS = texts_of([[4, 5, 6, 7, 4, 9], [8, 3], [10, 11, 12]])
WINDOW = next(exact_windows(TEXTS, 100, 10))
BATCH = TEXTS.read(WINDOW)


def loss_of(network, texts=TEXTS, window=WINDOW, **run):
    """With 20 words, the sampled softmax draws them all."""
    store = SimpleNamespace(train=texts, vocabulary=SimpleNamespace(counts=np.ones(20, int)))
    module = NextWordLoss(network, store, small_run(**{"softmax": "full"} | run))
    return module(window, None, np.random.default_rng(0))


def gradient(network, loss):
    return torch.cat(
        [part.to_dense().flatten() for part in torch.autograd.grad(loss, [*network.parameters()])]
    )


def plain_loss(network):
    logits = network.logits(network.read(BATCH)[0])
    return torch.nn.functional.cross_entropy(logits, torch.tensor(BATCH.targets), reduction="sum")


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("softmax", ["full", "sampled"])
def test_the_loss_and_its_gradient_are_cross_entropys(monkeypatch, tied, softmax):
    monkeypatch.setattr("nextword.model.softmax.rows_per_chunk", lambda weight: 4)
    network = random_network(tied=tied).train()
    loss, _ = loss_of(network, softmax=softmax)
    torch.testing.assert_close(loss, plain_loss(network))
    torch.testing.assert_close(
        gradient(network, loss / 3), gradient(network, plain_loss(network) / 3)
    )


def test_dropout_also_misreads_some_inputs_and_never_a_target():
    network, texts, read = random_network(dropout=0.5), texts_of([[4, 5] * 2000], stream=True), []
    original = network.read
    network.read = lambda batch, state: read.append(batch) or original(batch, state)
    loss_of(network, texts, next(exact_windows(texts)), dropout=0.5)
    # Half of the swaps draw the word that was there.
    misread = read[0].inputs[:, 0] != texts.ids[:-1]
    assert misread.mean() == pytest.approx(0.15 * 0.5 / 2, rel=0.2)
    assert read[0].targets.tolist() == texts.ids[1:].tolist()


def test_padding_never_reaches_the_output_layer():
    assert BATCH.inputs.size == 21
    assert len(random_network().read(BATCH)[0]) == TEXTS.size == 14


@pytest.mark.parametrize("cell", CELLS)
def test_bfloat16_stays_close_to_float32(cell):
    network = random_network(cell, layers=2).train()
    native = torch.ops.mkldnn._is_mkldnn_bf16_supported()
    with torch.backends.mkldnn.flags(native, allow_tf32=None), mixed_precision(CPU, torch.bfloat16):
        loss, state = loss_of(network)
    rough, exact = gradient(network, loss), gradient(network, plain_loss(network))
    assert state.dtype == torch.float32
    assert 0 < (rough - exact).norm() < 0.05 * exact.norm()


def test_a_candidate_is_in_the_set_as_often_as_its_correction_says():
    counts = np.r_[0, 0, 100_000 // np.arange(1, 5000)]
    candidates, random = Candidates(counts), np.random.default_rng(0)
    seen, stated = np.zeros(len(counts)), np.zeros(len(counts))
    for _ in range(1000):
        targets = random.choice(len(counts), 500, p=counts / counts.sum())
        words, log_chance, places = candidates.draw(targets, random)
        assert (words[places] == targets).all()
        seen[words] += 1 / 1000
        stated[words] = np.exp(log_chance)
    seen[PAD] = stated[PAD]
    assert np.abs(seen - stated).max() < 5.5 * np.sqrt(0.25 / 1000)  # standard errors
    assert seen[2000:].mean() == pytest.approx(stated[2000:].mean(), rel=0.01)


def test_smoothing_gives_the_gradient_of_torchs_label_smoothing():
    torch.manual_seed(0)
    parts = [torch.randn(*shape, requires_grad=True) for shape in ((9, 4), (7, 4), (7,))]
    targets, logits = torch.randint(7, (9,)), torch.nn.functional.linear(*parts)
    ours, _ = linear_cross_entropy(*parts, targets, 0.1)
    theirs = torch.nn.CrossEntropyLoss(reduction="sum", label_smoothing=0.1)(logits, targets)
    torch.testing.assert_close(*(torch.autograd.grad(loss, parts) for loss in (ours, theirs)))
