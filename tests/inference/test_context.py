import math

import pytest

from nextword import Cache

from support import random_model


@pytest.fixture
def model(tmp_path):
    return random_model(tmp_path)


def as_dict(predictions):
    return {each.word: each.probability for each in predictions}


@pytest.mark.parametrize("cache", [None, Cache(sharpness=1.0, bias=1.0)])
def test_predictions_are_the_whole_distribution_but_unk_in_order(model, cache):
    found = as_dict(model.predict("a b a", top=99, cache=cache))
    unknown = math.exp(-model.score("a b a <unk>", cache).surprisals[3])
    assert set(found) == {"a", "b", "c", "d", "ab", "abc", "<end>"}
    assert sum(found.values()) + unknown == pytest.approx(1)
    assert list(found.values()) == sorted(found.values(), reverse=True)
    assert list(as_dict(model.predict("a b a", top=2, cache=cache))) == list(found)[:2]


def test_a_half_typed_word_is_completed(model):
    every = as_dict(model.predict("c d", top=99))
    total = every["ab"] + every["abc"]
    expected = {"ab": every["ab"] / total, "abc": every["abc"] / total}
    assert as_dict(model.predict("c d AB", complete=True)) == pytest.approx(expected)
    assert as_dict(model.start("c").predict(typed="d-ab")) == pytest.approx(expected)
    assert as_dict(model.predict("c d ", 99, complete=True)) == pytest.approx(every)
    assert model.predict("c d q", complete=True) == []


def test_a_copy_goes_its_own_way(model):
    context = model.start("a", Cache())
    before, copy = context.predict(), context.copy().advance("b c")
    assert context.predict() == before
    assert copy.predict() == model.predict("a b c", cache=Cache()) != before


def test_the_cache_offers_a_word_that_only_the_document_has(model):
    assert model.predict("a zebra b a ze", complete=True) == []
    assert as_dict(model.predict("a zebra b a ze", complete=True, cache=Cache())) == {"zebra": 1}
    assert model.predict("zebra a b ze", complete=True, cache=Cache(words=2)) == []


def test_a_model_of_characters_reads_the_spaces_at_a_parts_edges(tmp_path):
    model = random_model(tmp_path, tokenizer="characters")
    stepwise = model.start("a").advance(" ").advance("b").predict()
    assert as_dict(stepwise) == pytest.approx(as_dict(model.predict("a b")), rel=1e-5)
    space = as_dict(model.predict("a"))[" "]
    assert model.start("a").log_probability(" ") == pytest.approx(math.log(space))
    assert model.generate("a ").continuations[0].text.startswith("a ")


def test_a_word_spelled_end_does_not_hide_the_real_end(tmp_path):
    model = random_model(tmp_path, words="a <end>", strip_punctuation=False)
    found = {each.ends: each.probability for each in model.predict("a") if each.word == "<end>"}
    assert found[True] == pytest.approx(math.exp(-model.score("a").surprisals[1]))
    assert found[False] == pytest.approx(math.exp(-model.score("a <end>").surprisals[1]))


def test_an_unknown_word_has_both_figures_by_either_road(model):
    (_, word, _) = model.score("a zebra").record(words=True)["words"]
    context = model.start("a")
    assert word["spelled_surprisal"] > word["surprisal"] + 10
    assert -context.log_probability("zebra") == pytest.approx(word["spelled_surprisal"], abs=1e-4)
    assert -context.log_probability("zebra", False) == pytest.approx(word["surprisal"], abs=1e-4)
