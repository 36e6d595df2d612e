from types import SimpleNamespace

import pyarrow as pa
import pytest
import sacrebleu

from nextword.evaluation.translations import evaluate_translations
from nextword.inference.measuring import intervals

from support import prose


def evaluated(truth, guesses, words_a_text=9):
    vocabulary = SimpleNamespace(words_a_text=words_a_text)
    return evaluate_translations(vocabulary, pa.table({"target": truth}), guesses, None)


def test_bleu_and_chrf_are_sacrebleus_and_have_intervals():
    truth = prose(60)
    guesses = [*truth[:15], *prose(44, 1), ""]
    found = intervals(evaluated(truth, guesses))
    assert found["bleu"].value == pytest.approx(sacrebleu.corpus_bleu(guesses, [truth]).score)
    assert found["chrf"].value == pytest.approx(sacrebleu.corpus_chrf(guesses, [truth]).score)
    assert found["accuracy"].value == 0.25
    assert all(each.low < each.value < each.high for each in found.values())


def test_a_script_without_spaces_goes_by_characters():
    truth, guesses = ["今日は天気がとても良いです"], ["今日は天気が良いです"]
    expected = sacrebleu.corpus_bleu(guesses, [truth], tokenize="char").score
    assert evaluated(truth, guesses).main == pytest.approx(expected)
    assert expected > 40


def test_lone_words_are_ranked_by_chrf():
    assert evaluated(["cat"], ["cat"], words_a_text=1).metrics[0].name == "chrf"
