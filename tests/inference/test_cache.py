import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nextword import Cache
from nextword.inference import cache as module
from nextword.inference.cache import RecentWords

WORDS = st.lists(st.integers(0, 3), min_size=1, max_size=12)


def votes(cache, words):
    features = torch.randn(12, 5, generator=torch.Generator().manual_seed(0))[: len(words)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "CHUNK_TARGETS", 4)
        return features, RecentWords.empty(cache, features).read(features, torch.tensor(words))[1]


@given(words=WORDS, size=st.integers(1, 13))
def test_the_votes_are_the_formulas(words, size):
    features, found = votes(Cache(words=size, sharpness=2.0, bias=0.5, decay=0.7), words)
    for now, target in enumerate(words):
        each = {
            then: math.exp(
                2 * (torch.cosine_similarity(features[now], features[then], 0) - 1) + 0.5
            )
            / (now - then) ** 0.7
            for then in range(max(0, now - size), now)
        }
        assert found.total[now] == pytest.approx(sum(each.values()), rel=1e-4)
        wanted = sum(vote for then, vote in each.items() if words[then] == target)
        assert found.for_target[now] == pytest.approx(wanted, rel=1e-4)


@given(words=WORDS, later=WORDS)
def test_the_cache_cannot_see_the_word_it_predicts_or_any_later_one(words, later):
    """If it could, it would favour whichever word came, and their chances would add up past 1."""
    now, uniform = len(words) - 1, torch.tensor(math.log(5))
    chances = [
        (-votes(Cache(bias=5.0), [*words[:now], word, *later][:12])[1].mixed_losses(uniform)).exp()
        for word in range(5)
    ]
    assert sum(each[now] for each in chances) == pytest.approx(1)
    assert all(each[:now].equal(chances[0][:now]) for each in chances)
