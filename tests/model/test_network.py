import numpy as np
import pytest
import torch
from torch import nn

from nextword.model.cpu_cells import GRU, RNN
from nextword.model.recurrent import LockedDropout, RecurrentStack
from nextword.tokens.texts import Window

from support import CELLS, random_network, texts_of


@pytest.mark.parametrize("steps", [1, 9])
@pytest.mark.parametrize(("ours", "torchs"), [(RNN, nn.RNN), (GRU, nn.GRU)])
def test_the_cpu_cells_give_torchs_outputs_and_gradients(ours, torchs, steps):
    results = []
    for kind in (ours, torchs):
        torch.manual_seed(0)
        layer = kind(5, 7).double()
        inputs = torch.randn(steps, 3, 5, dtype=torch.float64, requires_grad=True)
        state = torch.randn(1, 3, 7, dtype=torch.float64, requires_grad=True)
        outputs, last = layer(inputs, state)
        loss = (outputs * torch.randn_like(outputs)).sum() + last.square().sum()
        results.append([outputs, *torch.autograd.grad(loss, [inputs, state, *layer.parameters()])])
    torch.testing.assert_close(*results)


@pytest.mark.parametrize("cell", CELLS)
def test_a_later_word_never_changes_an_earlier_prediction(cell):
    network = random_network(cell, layers=2)

    def predictions(words):
        batch = texts_of([words]).read(Window(np.array([0]), np.array([len(words) + 1])))
        return network.logits(network.read(batch)[0]).softmax(1)

    one, other = predictions([4, 5, 6, 7, 8]), predictions([4, 5, 6, 9, 8])
    assert torch.equal(one[:4], other[:4])
    assert not torch.allclose(one[4], other[4])
    assert not torch.allclose(one[5], other[5])


@pytest.mark.parametrize("cell", ["gru", "lstm"])
def test_a_gated_cell_starts_with_short_and_long_memories_alike(cell):
    stack = RecurrentStack(cell, 4, 3, layers=1, dropout=0)
    nn.init.zeros_(stack.layers[0].weight_hh_l0)
    _, after = stack(torch.zeros(1, 1, 4), torch.full((1, stack.parts, 1, 3), 1e4))
    odds = np.array([1, 100**0.25, 100])
    assert (after[0, -1, 0] / 1e4).tolist() == pytest.approx(odds / (1 + odds), abs=1e-3)


def test_dropout_uses_one_mask_for_all_steps():
    dropped = LockedDropout(0.5)(torch.ones(5, 4, 50))
    assert set(dropped.unique().tolist()) == {0, 2}
    assert (dropped == dropped[0]).all()


def test_tying_shares_the_embedding_and_untying_reads_the_units():
    tied, untied = random_network(tied=True), random_network(tied=False)
    assert tied.output_layer()[0] is tied.embedding
    assert untied.output_layer()[0].shape == (20, 8)
