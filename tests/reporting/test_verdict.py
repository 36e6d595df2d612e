"""No verdict that the figures cannot bear. The losses are made up, so the right one is known."""

from types import SimpleNamespace

import numpy as np
import pytest

from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.metrics import PERPLEXITY, UNKNOWN_RATE
from nextword.project.params import NormalizeParams
from nextword.reporting import verdict
from nextword.reporting.evidence import weigh
from nextword.reporting.results import Results
from nextword.tokens.overlap import seen_targets

from support import texts_of

RULES = NormalizeParams()
ROWS = np.random.default_rng(0).integers(4, 1000, (300, 19)).tolist()
TRAIN, FRESH = ROWS[:200], ROWS[200:]
NEAR_COPIES = [[*row[:-2], 4, 5] for row in TRAIN]


def judged(held_out, valid, test=None, unknown=0.0):
    """`valid` and `test` give each model's loss on each held-out text."""

    def evaluation(losses):
        ones = np.ones(len(held_out))
        seen = seen_targets(texts_of(TRAIN), texts_of(held_out), 1).reshape(-1, 20).sum(1)
        sums = {"targets": 20 * ones, "words": ones, "unknown": unknown * ones, "seen": seen}
        return Evaluation((PERPLEXITY, UNKNOWN_RATE), sums | {"loss": 20 * ones * losses}, None)

    ngram, *networks = (
        SimpleNamespace(
            name=name,
            valid=evaluation(valid[name]),
            test=evaluation((test or valid)[name]),
            training=SimpleNamespace(tokens=1),
        )
        for name in valid
    )
    results = Results(ngram, networks)
    evidence = weigh(results, RULES)
    return "\n".join([verdict.headline(evidence), *verdict.findings(results, evidence, 1)])


def test_a_clean_lead_holds_and_the_overlap_is_still_shown():
    found = judged(FRESH, {"ngram": 3, "lstm": 2})
    assert found.startswith("lstm is the best, with a test perplexity of 7.4.")
    assert "Training has seen 0.0% of the validation text and 0.0% of the test" in found


@pytest.mark.parametrize("copies", [TRAIN, NEAR_COPIES])
def test_there_is_no_verdict_on_text_that_training_has_seen(copies):
    found = judged(copies, {"ngram": 1, "lstm": 2})
    assert found.startswith("No verdict: training has seen")
    assert "holds" not in found


@pytest.mark.parametrize(
    ("copies", "lstm"), [(50, 2), (5, 2.9)], ids=["large", "small but decisive"]
)
def test_the_verdict_rests_on_the_unseen_texts(copies, lstm):
    found = judged(TRAIN[:copies] + FRESH, {"ngram": [0] * copies + [3] * 100, "lstm": lstm})
    figure = f"a test perplexity of {np.exp(lstm):.1f} on text that training has not seen"
    assert found.startswith(f"lstm is the best, with {figure}")
    assert f"has seen {copies / (copies + 100):.1%}" in found


def test_there_is_no_verdict_on_mostly_unknown_words():
    found = judged(FRESH, {"ngram": 3, "rnn": 2}, unknown=0.9)
    assert found.startswith("No verdict: 90% of the held-out words are unknown")
    assert "normalize.tokenizer to characters" in found


def test_validation_chooses_and_the_test_split_only_reports():
    found = judged(FRESH, {"ngram": 4, "gru": 2, "lstm": 3}, {"ngram": 4, "gru": 3, "lstm": 2})
    assert found.startswith(
        "gru leads on validation, with a test perplexity of 20.1, but lstm does"
    )
    assert "lower than gru on the test split, but not on validation" in found
