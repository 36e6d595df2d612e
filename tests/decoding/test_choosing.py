import numpy as np
import pytest
import torch

from nextword import Decoding
from nextword.corpus.text.codec import END
from nextword.decoding.choosing import BLOCK, choose


@pytest.mark.parametrize("words", [BLOCK, BLOCK + 1, 2 * BLOCK, 3 * BLOCK - 5])
@pytest.mark.parametrize("top_p", [1, 0.6])
def test_draws_from_many_words_follow_their_probabilities(words, top_p):
    allowed = {4: 0.1, BLOCK // 2: 0.2, words - 2: 0.3, words - 1: 0.4}
    logits = torch.full((5001, words), -torch.inf)
    logits[1:, list(allowed)] = torch.tensor(list(allowed.values())).log()
    ended, *drawn = choose(logits, Decoding(temperature=1, top_p=top_p), np.random.default_rng(0))
    expected = allowed if top_p == 1 else {words - 2: 3 / 7, words - 1: 4 / 7}
    found = {id: count / 5000 for id, count in enumerate(np.bincount(drawn)) if count}
    assert (ended, found) == (END, pytest.approx(expected, abs=0.025))
