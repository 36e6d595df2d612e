"""A model of subwords speaks in whole words."""

import math

import numpy as np
import pytest

from nextword import Cache, Decoding
from nextword.corpus.text.codec import END
from nextword.evaluation.next_words import evaluate_next_words
from nextword.project.params import VocabParams
from nextword.tokens.openings import usual_openings
from nextword.tokens.store import load_store

from support import PROSE, at_work, fit, make_store, prose, prose_store, small_run


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("data", numbered=False)


@pytest.fixture(scope="module")
def model(folder):
    return at_work(fit(prose_store(folder), small_run(epochs=4, learning_rate=0.01))[0])


def following(model, text):
    ids = [model.vocabulary.opening, *model.vocabulary.to_ids(text)]
    cursor = model.ensemble.advance(np.array(ids)[:, None], None)
    return model.ensemble.logits(cursor)[0].double().softmax(0).numpy()


def test_perplexity_is_per_word_in_the_stage_and_in_scoring(model, folder):
    texts, predictor = prose(40, 2), model.ensemble.predictor
    stage = evaluate_next_words(predictor.score, model.vocabulary, folder / "normalized", "test")
    found = list(model.score_all(texts))
    assert [each.words for each in found] == [text.split() for text in texts]
    assert stage.total("targets") == sum(len(text.split()) + 1 for text in texts)
    assert -sum(each.log_probability for each in found) == pytest.approx(stage.sums["loss"].sum())
    assert (stage.figures["unknown_rate"], 0 < stage.figures["accuracy"] < 1) == (0, True)


def test_a_word_pays_for_its_own_end_and_not_for_the_last_words(model):
    starts = [
        w.startswith((" ", "<0x0A>")) or id == END for id, w in enumerate(model.vocabulary.words)
    ]
    (fox,) = model.vocabulary.to_ids("fox")
    before, after = following(model, "The old"), following(model, "The old fox")
    expected = before[fox] / before[starts].sum() * after[starts].sum()
    assert model.score("The old fox, said").surprisals[2] > -math.log(expected) + 1
    assert model.score("The old fox greets").surprisals[2] == pytest.approx(
        -math.log(expected), abs=1e-3
    )


@pytest.mark.parametrize("cache", [None, Cache(sharpness=2.0, bias=0.0)])
def test_a_context_a_word_at_a_time_adds_up_to_the_score(model, cache):
    context, total = model.start(cache=cache), 0
    for part in ["The old", "fox", ",", "said Zoë", ";", "\nBade didn't", "."]:
        total += context.log_probability(part)
        context.advance(part)
    whole = model.score("The old fox, said Zoë;\nBade didn't.", cache)
    assert total + context.log_probability(None) == pytest.approx(whole.log_probability, abs=1e-3)


@pytest.mark.parametrize("text", ["", "The old", "A tall fox greets a sailor, said"])
def test_predictions_are_the_likeliest_whole_words_with_their_true_probabilities(model, text):
    context, found = model.start(text), model.predict(text, top=8)
    assert len(found) == 8
    assert sum(each.probability for each in found) <= 1
    for each in found:
        assert each.ends or each.word == "\n" or each.word.replace("'", "").isalpha()
        true = context.log_probability(None if each.ends else each.word)
        assert math.log(each.probability) == pytest.approx(true, abs=2e-3)
    known = {word.strip("“”!,.;()") for line in prose(100) for word in line.split()}
    least = found[-1].probability * 1.1  # a beam may miss one that is barely likelier
    for word in known - {each.word for each in found}:
        assert math.exp(context.log_probability(word)) <= least


def test_a_half_typed_word_is_completed_even_a_new_one(model):
    def completed(text):
        return [each.word for each in model.predict(text, top=3, complete=True)]

    assert completed("The old quo")[0] == "quokka"
    assert completed("“Th")[0] == "The"
    assert completed("A fox;\nBadekilo did")[0] == "didn't"
    names = completed("The old fox greets a tall judge, said Bade")
    assert [name[:4] for name in names] == ["Bade"] * 3
    assert len(model.vocabulary.to_ids(names[0])) > 1
    assert all(word.startswith("Zoë") for word in completed("said Zoë") or [""])
    assert model.predict("The old ", complete=True) == model.predict("The old")
    assert 0.9 < sum(each.probability for each in model.predict("The old s", 20, True)) <= 1.0001


@pytest.mark.parametrize("way", [{"samples": 40}, {"beams": 5, "samples": 5}])
@pytest.mark.parametrize("prompt", ["  the  OLD", "“The old ", "A tall fo"])
def test_a_prompt_comes_back_as_typed_and_its_last_word_stays_whole(model, prompt, way):
    for each in model.generate(prompt, Decoding(max_words=4, **way), 0).continuations:
        added = each.text.removeprefix(prompt)
        assert added != each.text
        assert added[:1] != " " if prompt.endswith(" ") else not added[:1].isalpha()
        assert each.ended or len(each.words) >= 4 >= len(added.split()) - 1


def test_samples_have_capitals_punctuation_and_line_breaks(model):
    texts = [each.text for each in model.generate("", Decoding(samples=60), 0).continuations]
    assert sum(text[0].isupper() or text[0] == "“" for text in texts) > 55
    assert any(";\n" in text for text in texts)
    assert not any(wrong in text for text in texts for wrong in (" ,", "\n ", "<", "▁"))


@pytest.mark.parametrize("way", [{"samples": 30}, {"beams": 3}])
def test_no_repeat_counts_words_not_pieces(model, way):
    for each in model.generate("The old", Decoding(no_repeat=1, **way), 0).continuations:
        words = [word.strip("“”!,.;()").lower() for word in each.text.split()]
        assert len(set(filter(None, words))) == len(list(filter(None, words)))


def test_prompts_are_whole_words_from_the_corpus(model, folder):
    prompts = usual_openings(load_store(folder / "tokens").valid, model.vocabulary)
    assert len(prompts) == 3
    assert all(any(text.startswith(f"{each} ") for text in prose(40, 1)) for each in prompts)


def test_no_space_is_assumed_after_an_opening_quote_or_at_the_end_of_a_line(model):
    best = model.predict("“", top=2)
    assert {each.word for each in best} == {"A", "The"}
    assert sum(each.probability for each in best) > 0.8
    assert model.start("“").log_probability(best[0].word) == pytest.approx(
        math.log(best[0].probability), abs=0.01
    )
    assert model.predict("The old fox greets a tall judge;", top=1)[0].word == "\n"


def test_in_a_script_without_spaces_the_last_piece_may_be_half_of_another(tmp_path):
    lines = ["曹操。", "曹操！", "甲曹丕"] * 100 + ["曹操。"] * 200
    store = make_store(tmp_path, lines, lines[:9], lines[:9], VocabParams(max_word=300), **PROSE)
    model = at_work(fit(store, small_run())[0])
    assert len(store.vocabulary.split("曹")) >= len(store.vocabulary.split("曹操"))
    assert model.predict("曹", top=1, complete=True)[0].word == "曹操"
    assert model.generate("曹", Decoding(temperature=0)).continuations[0].text == "曹操。"
