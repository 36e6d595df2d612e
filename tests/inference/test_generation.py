import itertools
from collections import Counter

import pytest
import torch

from nextword import Cache, Decoding, NextwordError
from nextword.model.folder import TrainedModel
from nextword.project.params import GenerateParams
from nextword.stages.generate import continue_prompt

from support import CELLS, at_work, fit, make_store, random_model, random_network, small_run


def texts(model, prompt="", seed=0, **decoding):
    return [each.text for each in model.generate(prompt, Decoding(**decoding), seed).continuations]


@pytest.fixture
def unigram(tmp_path):
    """Writes a, b, c and d in the ratio 4:3:2:1, though it likes the special tokens better."""
    vocabulary = make_store(tmp_path, ["a b c d"], ["a"], ["a"]).vocabulary
    network = random_network(words=8)
    with torch.no_grad():
        network.embedding.zero_()
        network.output_bias.copy_(torch.tensor([9, 9, 1e-9, 9, 4, 3, 2, 1]).log())
    return at_work(TrainedModel(network, vocabulary))


@pytest.mark.parametrize("stream", [False, True])
def test_a_learnt_text_is_finished_through_the_models_own_rules(tmp_path, stream):
    lines = ["one two three four", "five two six"] * 100
    model = at_work(
        fit(make_store(tmp_path, lines, lines, lines, stream=stream), small_run(epochs=4))[0]
    )
    assert texts(model, "One, TWO", temperature=0) == ["One, TWO three four"]
    assert texts(model, "five", samples=5, top_p=0.5) == ["five two six"] * 5
    found = continue_prompt(model, "one", GenerateParams(max_words=2, beams=3, samples=1), 0)
    assert found.labelled == dict.fromkeys(["greedy", "beam", "sample 1"], "one two three …")
    assert model.generate("zebra two zebra").unknown_words == ["zebra"]


@pytest.mark.parametrize(
    ("decoding", "weights"),
    [
        ({}, [4, 3, 2, 1]),
        ({"temperature": 0.5}, [16, 9, 4, 1]),
        ({"temperature": 1e-300}, [1]),
        ({"top_k": 2}, [4, 3]),
        ({"top_k": 99}, [4, 3, 2, 1]),
        ({"top_p": 0.75}, [4, 3, 2]),
        ({"top_p": 1e-300}, [1]),
        ({"top_k": 3, "top_p": 0.75}, [4, 3]),
    ],
)
def test_samples_follow_the_distribution_asked_for(unigram, decoding, weights):
    found = Counter(texts(unigram, samples=10_000, max_words=1, **{"temperature": 1} | decoding))
    expected = {word: 10_000 * w / sum(weights) for word, w in zip("abcd", weights, strict=False)}
    assert found == pytest.approx(expected, abs=200)


def test_a_seed_repeats_and_no_seed_does_not(unigram):
    first, again, other, free, also_free = (texts(unigram, seed=s) for s in (0, 0, 1, None, None))
    assert first == again != other
    assert free != also_free


def test_unk_is_written_only_on_request(unigram):
    assert texts(unigram, temperature=0, max_words=2) == ["a a"]
    assert texts(unigram, temperature=0, max_words=2, allow_unknown=True) == ["<unk> <unk>"]


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("way", [{"samples": 20}, {"temperature": 0}, {"beams": 4, "samples": 4}])
def test_no_run_of_words_is_repeated(unigram, size, way):
    for words in map(str.split, texts(unigram, "a b", no_repeat=size, **way)):
        runs = list(zip(*(words[start:] for start in range(size)), strict=False))
        assert len(set(runs)) == len(runs) >= 2


@pytest.mark.parametrize("cell", CELLS)
def test_a_wide_beam_finds_what_trying_everything_does(tmp_path, cell):
    model = random_model(tmp_path, cell, "a b c")

    def per_word(words):
        surprisals = model.score(" ".join(["a", *words])).surprisals[1:4]
        return sum(surprisals) / len(surprisals)

    every = (words for size in range(4) for words in itertools.product("abc", repeat=size))
    best = [" ".join(["a", *words]) for words in sorted(every, key=per_word)[:5]]
    assert texts(model, "a", beams=100, samples=5, max_words=3) == best


def test_rows_that_end_early_leave_the_others_on_course(tmp_path):
    model = random_model(tmp_path)
    for each in model.generate("a", Decoding(samples=50, top_k=3, max_words=8), 0).continuations:
        context = model.start("a")
        for word in [*each.words, *["<end>"] * each.ended]:
            assert word in [found.word for found in context.predict(3)]
            context.advance(word)


def test_impossible_requests_are_refused(unigram):
    with pytest.raises(NextwordError, match="2 beams cannot give 3 samples"):
        texts(unigram, beams=2, samples=3)
    with pytest.raises(NextwordError, match="samples times max_words is over"):
        texts(unigram, samples=100_000, max_words=100_000)


@pytest.mark.parametrize("tokenizer", ["whitespace", "characters"])
@pytest.mark.parametrize("way", [{"samples": 30}, {"beams": 30, "samples": 30}])
def test_a_placeholder_is_written_only_on_request_and_never_offered(tmp_path, tokenizer, way):
    model = random_model(tmp_path, words="a <number> <url>", tokenizer=tokenizer)
    assert "<" not in "".join(texts(model, "a", **way))
    assert "<number>" in "".join(texts(model, "a", allow_placeholders=True, **way))
    offered = {each.word for each in model.predict("a b@c.org", 99, cache=Cache())}
    assert offered - {" "} == {"a", "<end>"}
