from collections import Counter

import pytest
import torch

from nextword.inference.generation import continue_prompt
from nextword.model.folder import TrainedModel
from nextword.project.params import GenerateParams

from support import fit, make_store, random_network, small_run


@pytest.mark.parametrize("stream", [False, True])
def test_greedy_finishes_a_learnt_text_through_the_models_own_rules(tmp_path, stream):
    texts = ["one two three four", "five two six"] * 100
    model, _ = fit(make_store(tmp_path, texts, texts, texts, stream=stream), small_run(epochs=4))
    assert continue_prompt(model, "One, TWO", GenerateParams(), 0).greedy == "one two three four"
    assert continue_prompt(model, "five", GenerateParams(), 0).greedy == "five two six"
    assert continue_prompt(model, "one", GenerateParams(max_words=2), 0).greedy == "one two three …"
    assert continue_prompt(model, "zebra two", GenerateParams(), 0).unknown_words == ["zebra"]


def test_sampling_is_seeded_follows_the_tempered_softmax_and_writes_no_special_token(tmp_path):
    vocabulary = make_store(tmp_path, ["a b"], ["a"], ["a"]).vocabulary
    network = random_network(words=6)
    with torch.no_grad():
        network.embedding.zero_()
        network.output_bias.copy_(torch.tensor([9, 9, 9, 9, 2, 1]).log())
    params = GenerateParams(samples=1000, max_words=1, temperature=0.5)
    first, again, other = (
        continue_prompt(TrainedModel(network, vocabulary), "", params, seed) for seed in (0, 0, 1)
    )
    assert first == again != other
    assert Counter(first.sampled) == pytest.approx({"a …": 800, "b …": 200}, abs=40)
