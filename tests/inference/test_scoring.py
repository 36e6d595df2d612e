import itertools
import math
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextword import Cache, NextwordError
from nextword.evaluation.next_words import evaluate_next_words

from support import (
    CELLS,
    at_work,
    fit,
    make_store,
    random_model,
    sentences,
    small_run,
    write_normalized,
)

LINES = st.lists(
    st.lists(st.sampled_from(["a", "B", "ab", "zz", "<unk>", "?"]), max_size=9).map(" ".join),
    max_size=9,
)
CACHE = Cache(words=5, sharpness=2.0, bias=0.0)


@pytest.fixture(scope="module", params=[False, True], ids=["independent", "stream"])
def model(request, tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("model"), layers=2, stream=request.param)


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("stream", [False, True])
def test_the_totals_add_up_to_the_evaluate_stages(tmp_path, monkeypatch, cell, stream):
    monkeypatch.setattr("nextword.inference.scoring.BATCH_CHARACTERS", 40)
    model, lines = random_model(tmp_path, cell, stream=stream), ["a b zz", "c", "d " * 70 + "a"] * 4
    folder = write_normalized(tmp_path / "held", lines, lines, lines, stream=stream)
    stage = evaluate_next_words(model.ensemble.predictor.score, model.vocabulary, folder, "test")
    found = list(model.score_all(lines, carry=stream))
    assert sum(len(each.surprisals) for each in found) == stage.total("targets")
    total = sum(each.log_probability for each in found)
    assert math.exp(-total / stage.total("targets")) == pytest.approx(stage.main, rel=1e-6)
    bits = -sum(each.ranking_score for each in found) / math.log(2)
    assert bits / stage.total("characters") == pytest.approx(
        stage.figures["bits_per_char"], rel=1e-6
    )


@given(lines=LINES)
def test_each_line_gets_its_own_row_whatever_is_round_it(model, lines):
    found = list(model.score_all(lines))
    assert [each.text for each in found] == lines
    for each in found:
        assert each.surprisals == pytest.approx(model.score(each.text).surprisals, abs=1e-5)


@pytest.mark.parametrize("cache", [None, CACHE])
@given(lines=LINES)
def test_a_context_a_word_at_a_time_agrees_with_scoring_in_bulk(model, cache, lines):
    context = model.start(cache=cache)
    for each in model.score_all(lines, model.vocabulary.rules.stream, cache):
        total = context.log_probability(each.text) + context.advance(each.text).log_probability(
            None
        )
        expected = each.ranking_score if each.words else each.log_probability
        assert total == pytest.approx(expected, abs=1e-4)
        context.end_text()


def test_scoring_does_not_wait_for_the_end_of_its_input(model):
    assert next(model.score_all(itertools.repeat("a b" + " " * 1000))).words == ["a", "b"]


def test_unknown_words_do_not_let_nonsense_outrank_a_real_sentence(tmp_path):
    # Many training words are <unk>, so that it is the likeliest word of all.
    lines = sentences(300) + ["<unk> <unk> <unk>"] * 300
    model = at_work(fit(make_store(tmp_path, lines, lines[:9], lines[:9]), small_run())[0])
    real = model.score("the old fox greets a tall judge")
    for nonsense in map(model.score, ["xqz vrk pfft", "<unk> <unk> <unk>"]):
        assert nonsense.unknown == [True] * 3
        assert nonsense.log_probability > real.log_probability
        assert nonsense.ranking_score < real.ranking_score == real.log_probability


@pytest.mark.parametrize("junk", ["@#$% ^*() !!!", "😀😀😀", "<div></div>", "----------"])
def test_junk_that_the_rules_strip_away_does_not_outrank_words(model, junk):
    assert model.score(junk).words == []
    assert model.score(junk).ranking_score < model.score("a b c").ranking_score


def test_with_a_cache_an_unknown_word_is_cheap_the_second_time(model):
    again, other = (model.score(f"a zebra a {word}", CACHE) for word in ("zebra", "zebar"))
    assert again.log_probability == other.log_probability
    assert again.ranking_score > other.ranking_score + 10


def test_a_model_that_has_been_used_can_be_sent_to_another_process(model):
    assert model.score("a b") == pickle.loads(pickle.dumps(model)).score("a b")


def test_misuse_is_named(tmp_path):
    model = random_model(tmp_path)
    with pytest.raises(NextwordError, match="no state to carry"):
        model.score_all(["a"], carry=True)
    with pytest.raises(NextwordError, match="takes many texts"):
        model.score_all("a b")
    with pytest.raises(NextwordError, match="over 1,000,000 characters"):
        model.score("a" * 1_000_001)
    with pytest.raises(NextwordError, match="should be a string, not nan"):
        list(model.score_all(["a", math.nan]))
    with pytest.raises(NextwordError, match="not valid Unicode"):
        model.score("caf\udce9")
