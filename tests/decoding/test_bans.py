import re

import pytest

from nextword import Decoding, NextwordError
from nextword.project.params import VocabParams

from support import PROSE, at_work, fit, make_store, random_model, small_run

LINES = [
    f"{opening} {word}{ending}"
    for opening in ("Oh", "Well")
    for word in ["darn"] * 4 + ["DARN", "darning", "darning", "new york", "new hat", "socks"]
    for ending in ("!", "'s it.", " now.")
] * 8
BANNED = ["Darn", "New  York"]
FORBIDDEN = re.compile(r"\bdarn\b|\bnew york\b", re.IGNORECASE)


@pytest.fixture(scope="module", params=["whitespace", "nltk", "subwords", "characters"])
def model(request, tmp_path_factory):
    limits = VocabParams(max_word=300, min_count=1)
    rules = PROSE | {"tokenizer": request.param}
    store = make_store(
        tmp_path_factory.mktemp("store"), LINES, LINES[:9], LINES[:9], limits, **rules
    )
    return at_work(fit(store, small_run(epochs=3, learning_rate=0.01))[0])


def texts(model, prompt="", **decoding):
    return [each.text for each in model.generate(prompt, Decoding(**decoding), 0).continuations]


@pytest.mark.parametrize(
    "way",
    [
        {"samples": 200},
        {"temperature": 0},
        {"beams": 6, "samples": 6},
        {"max_words": 7, "samples": 50},
    ],
)
def test_a_banned_word_or_phrase_is_never_written(model, way):
    assert any(map(FORBIDDEN.search, texts(model, "Oh ", **way)))
    assert not any(map(FORBIDDEN.search, texts(model, "Oh ", banned=BANNED, **way)))


def test_a_longer_word_and_the_prompts_own_are_left_alone(model):
    assert any("darning" in text for text in texts(model, banned=BANNED, samples=200))
    assert texts(model, "Oh darn", banned=BANNED, temperature=0) != ["Oh darn"]


def test_nor_is_one_suggested(model):
    by_letter = model.vocabulary.rules.tokenizer == "characters"
    for text in ("Oh dar", "Oh new yor") if by_letter else ("Oh", "Oh new"):
        for banned in ([], BANNED):
            offered = [
                text + " " * (not by_letter) + each.word
                for each in model.predict(text, 3, banned=banned)
            ]
            assert (len(offered), any(map(FORBIDDEN.search, offered))) == (3, not banned)


@pytest.mark.parametrize(
    "way", [{"samples": 2}, {"temperature": 0}, {"beams": 2}, {"top_k": 2, "top_p": 0.5}]
)
def test_with_every_word_banned_a_text_is_empty(tmp_path, way):
    assert set(texts(random_model(tmp_path, words="a b"), banned=["a", "b"], **way)) == {""}


def test_however_many_forms_a_banned_word_has_the_list_is_full(tmp_path):
    forms = [f"darn{a}{b}" for a in "!?.,;:()*&%" for b in "!?.,;:()*&%"]
    model = random_model(tmp_path, words=" ".join([*forms, "a", "b", "c"]), strip_punctuation=False)
    offered = model.predict("a", 4, banned=["darn"])
    assert sorted(each.word for each in offered) == ["<end>", "a", "b", "c"]
    assert offered == sorted(offered, key=lambda each: -each.probability)


def test_in_a_script_without_spaces_a_word_is_banned_wherever_it_stands(tmp_path):
    model = random_model(tmp_path, words="甲乙丙", tokenizer="characters")
    assert "甲乙" in "|".join(texts(model, samples=50))
    assert "甲乙" not in "|".join(texts(model, samples=50, banned=["甲乙"]))


def test_one_string_is_not_taken_for_a_list_of_its_letters(tmp_path):
    with pytest.raises(NextwordError, match="should be a list"):
        random_model(tmp_path).predict(banned="darn")


@pytest.mark.parametrize("way", [{"samples": 100}, {"temperature": 0}, {"beams": 4, "samples": 4}])
def test_another_word_is_written_and_not_a_banned_one_cut_short(model, way):
    written = texts(model, "Oh ", banned=["darn", "darning"], **way)
    assert sum("dar" in text.lower() for text in written) <= 0.05 * len(written)
