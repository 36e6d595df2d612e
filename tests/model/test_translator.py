from itertools import product

import pytest
import torch

from nextword.corpus.text.codec import PAD, START
from nextword.model.encoder import Architecture
from nextword.model.translator import TranslatorNetwork

from support import CELLS, CONNECTIONS

SHAPES = [
    *({"cell": cell, "attention": on} for cell, on in product(CELLS, (True, False))),
    *({"layers": 2, "connection": connection} for connection in CONNECTIONS),
    {"bidirectional": False},
]
SOURCES = torch.tensor([[START, 4, 5, 6, 7], [START, 8, 4, PAD, PAD]]).T
TARGETS = torch.tensor([[START, 9, 5, 4], [START, 6, 6, 7]]).T


def network_of(**changes):
    torch.manual_seed(0)
    shape = {"cell": "lstm", "layers": 1, "bidirectional": True} | changes
    sizes = {"words": 12, "source_words": 10, "embedding": 6, "units": 8, "gate": 4}
    return TranslatorNetwork(Architecture(**shape | sizes, tied=True, dropout=0)).eval()


def written(network, sources, targets):
    source, state = network.read_source(sources)
    return network.write(targets, state, source)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_padding_and_later_words_change_nothing(shape):
    network = network_of(**shape)
    together, _, weights = written(network, SOURCES, TARGETS)
    source, state = network.read_source(SOURCES[:3, 1:])
    for step, ids in enumerate(TARGETS[:, 1:].split(1)):
        alone, state, _ = network.write(ids, state, source)
        torch.testing.assert_close(alone[0, 0], together[step, 1])
    assert not weights[1, :, 3:].any()
    torch.testing.assert_close(weights.sum(2), torch.ones(2, 4))


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_every_weight_learns(shape):
    network = network_of(**shape).train()
    network.logits(written(network, SOURCES, TARGETS)[0])[..., 4].sum().backward()
    assert [name for name, each in network.named_parameters() if each.grad is None] == []


def test_without_attention_the_first_state_is_all_that_the_decoder_gets():
    network = network_of(attention=False)
    source, state = network.read_source(SOURCES)
    other, _ = network.read_source(SOURCES.flip(1))
    features = [network.write(TARGETS, state, each)[0] for each in (source, other)]
    assert torch.equal(*features)
    assert not torch.allclose(written(network, SOURCES.flip(1), TARGETS)[0], features[0])
