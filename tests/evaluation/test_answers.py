from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score

from nextword.corpus.text.spans import Scheme, as_bio, mark_spans, spans_of
from nextword.evaluation.answers import Answers, evaluate_answers
from nextword.evaluation.bootstrap import Bootstrap
from nextword.evaluation.temperature import best_scale, softmax
from nextword.tokens.worded import Worded

BIO = ("B-A", "B-B", "I-A", "I-B", "O")
TAGS = st.sampled_from([*BIO, "E-A", "E-B", "S-A", "S-B"])


def chunks(tags):
    """By conlleval's definition: a table of where one starts, and one of where one ends."""
    found, start, before = set(), None, "O"
    for place, tag in enumerate([*tags, "O"]):
        other_kind = tag[2:] != before[2:]
        if before != "O" and (before[0] in "ES" or tag[0] in "BSO" or other_kind):
            found.add((start, place, before[2:]))
        if tag != "O" and (tag[0] in "BS" or before[0] in "ESO" or other_kind):
            start = place
        before = tag
    return found


@given(st.lists(st.lists(st.tuples(TAGS, TAGS), min_size=1, max_size=6), min_size=1, max_size=5))
def test_span_f1_is_conllevals(texts):
    true, guessed = ([[pair[n] for pair in text] for text in texts] for n in (0, 1))
    hits = sum(len(chunks(a) & chunks(b)) for a, b in zip(true, guessed, strict=True))
    both = sum(len(chunks(tags)) for tags in true + guessed)
    worded = Worded.of(true, [tag for tags in true for tag in as_bio(tags)], BIO)
    guesses = np.array([BIO.index(tag) for tags in guessed for tag in as_bio(tags)])
    found = evaluate_answers("tag", BIO, worded, Answers(guesses, None))
    assert found.figures["f1"] == pytest.approx(2 * hits / max(1, both))
    assert [set(spans_of(tags)) for tags in true] == list(map(chunks, true))


@given(st.lists(st.tuples(st.sampled_from("abcz"), st.integers(0, 3)), min_size=1, max_size=30))
def test_accuracy_and_macro_f1_are_scikit_learns_even_with_a_class_never_trained_on(pairs):
    truth, guesses = zip(*pairs, strict=True)
    worded, labels = Worded.of([["x"]] * len(pairs), truth, tuple("abcd")), tuple("abcd")
    found = evaluate_answers("classify", labels, worded, Answers(np.array(guesses), None))
    guessed = [labels[n] for n in guesses]
    expected = accuracy_score(truth, guessed), f1_score(truth, guessed, average="macro")
    assert (found.figures["accuracy"], found.figures["f1"]) == pytest.approx(expected)


def test_an_f1s_interval_is_that_of_resampled_texts():
    random = np.random.default_rng(0)
    truth, noise = random.integers(3, size=(2, 600))
    guesses = np.where(random.random(600) < 0.7, truth, noise)
    worded = Worded.of([["x"]] * 600, list(map(str, truth)), tuple("012"))
    found = evaluate_answers("classify", tuple("012"), worded, Answers(guesses, None))
    interval = Bootstrap.of(found.metrics[1], {"": found.sums}).interval("")
    draws = random.integers(600, size=(200, 600))
    spread = np.std([f1_score(truth[each], guesses[each], average="macro") for each in draws])
    assert interval.high - interval.low == pytest.approx(3.92 * spread, rel=0.15)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=4), st.integers(0, 999))
def test_the_tags_are_the_best_that_are_well_formed(lengths, seed):
    scheme, bounds = Scheme(BIO), np.cumsum([0, *lengths])
    scores = np.random.default_rng(seed).normal(size=(bounds[-1], scheme.outputs))
    found = scheme.best_tags(scores, bounds).tolist()
    for start, length in zip(bounds, lengths, strict=False):
        rows = np.arange(start, start + length)
        ways = [
            np.array([BIO.index(t) for t in way], int)
            for way in product(BIO, repeat=length)
            if list(way) == as_bio(way)
        ]
        best = max(ways, key=lambda way: length and scores[rows, scheme.to_outputs(way)].sum())
        assert found[start : start + length] == best.tolist()


@pytest.mark.parametrize(
    ("tags", "spans"),
    [
        ("O B-X I-X", True),
        ("O I-X", True),
        ("B I O", True),
        ("U-X L-X B-X", True),
        ("S O N", False),
        ("IN NN", False),
        ("O", False),
    ],
)
def test_only_tags_that_mark_spans_are_taken_so(tags, spans):
    assert mark_spans(tags.split()) == spans


def test_calibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    logits = random.normal(size=(5000, 4)) * 2
    truth = (softmax(logits).cumsum(1) < random.random((5000, 1))).sum(1)
    assert best_scale(3 * logits, truth) == pytest.approx(1 / 3, rel=0.05)
