"""Dynamic evaluation: the model learns from what it has scored, and from nothing else."""

import json
import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import nextword
from nextword.corpus.normalized import read_table
from nextword.model.adapter import LARGEST_MOVE, STRETCH, Adapter
from nextword.project.files import digest
from nextword.project.mix import Adaptation

from support import PIPELINE, random_model, read_metrics, records, run_project, sentences

WORDS = "a b c d ab abc".split()


@pytest.fixture(scope="module", params=[False, True], ids=["texts", "stream"])
def model(request, tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("model"), stream=request.param)


def random_texts(seed, count=12):
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(WORDS, random.integers(1, 25))) for _ in range(count)]


def surprisals(model, texts, **options):
    found = model.score_all(texts, model.rules.stream, adapt=True, **options)
    return [each for scored in found for each in scored.surprisals]


@settings(max_examples=20)
@given(seed=st.integers(0, 1000), place=st.integers(0, 99))
def test_no_score_depends_on_its_own_word_or_on_later_ones(model, seed, place):
    """If one peeked, the chances of all the words that could stand there would not add up to 1."""
    random = np.random.default_rng(seed)
    before, chances = list(random.choice(WORDS, place)), []
    for word in [*WORDS, "unknown", None]:
        after = [] if word is None else [word, *random.choice(WORDS, 50)]
        chances.append(math.exp(-surprisals(model, [" ".join(before + after)])[place]))
    assert sum(chances) == pytest.approx(1, abs=1e-4)


def test_it_learns_and_the_model_stays_as_it_was(model):
    text = " ".join(["abc d a"] * 100)
    plain, adapted = model.score(text), model.score(text, adapt=True)
    assert adapted.surprisals[:STRETCH] == pytest.approx(plain.surprisals[:STRETCH], abs=1e-4)
    assert sum(adapted.surprisals[-50:]) < 0.8 * sum(plain.surprisals[-50:])
    assert (model.score(text), model.score(text, adapt=True)) == (plain, adapted)


def test_batches_and_a_context_give_the_same_scores(model):
    texts, cache = random_texts(0), nextword.Cache(words=20)
    expected = pytest.approx(surprisals(model, texts, cache=cache), abs=1e-3)
    scorer = model.scorer(model.rules.stream, cache, adapt=True)
    assert [each for text in texts for each in scorer.score([text])[0].surprisals] == expected
    context, found = model.start(cache=cache, adapt=True), []
    for text in texts:
        for word in text.split():
            context.copy().advance("d " * 40)  # what a branch learns stays with it
            found.append(-context.log_probability(word))
            context.advance(word)
        found.append(-context.log_probability(None))
        context.end_text()
    assert found == expected


@pytest.mark.parametrize("rate", [1, 1e9])
def test_no_rate_can_make_it_diverge(model, rate):
    trained = model.ensemble.predictor
    features = torch.randn(1, trained.weight.shape[1]).expand(STRETCH, -1)
    adapter = Adapter.of(trained, model.vocabulary.counts, Adaptation(rate=rate))
    for step in range(300):
        adapter, losses = adapter.read(features, torch.full((STRETCH,), 4 + step % 3))
        assert losses.max() < 6 * LARGEST_MOVE


def test_the_pipeline_fits_it_where_asked_and_shows_it_beside_the_plain_figure(tmp_path, command):
    (tmp_path / "corpus.txt").write_text("\n".join(sorted(sentences(900), key=lambda t: t[3:])))
    values = {"normalize": {"stream": True}, "analysis": {"adapt": True}}
    models = {"gru": {"cell": "gru", "embedding": 16, "units": 16, "epochs": 1, "device": "cpu"}}
    run_project(tmp_path, PIPELINE, corpus={"path": "corpus.txt"}, models=models, **values)
    analysis = json.loads((tmp_path / "data/analysis/gru.json").read_text())
    adapted, before = analysis["adapted"], digest(tmp_path / "data")
    assert adapted["unmixed_test_perplexity"] < read_metrics(tmp_path, "gru")["test_perplexity"]
    assert (
        "Test alone | Test mixed | Test adapting"
        in (tmp_path / "metrics/comparison.md").read_text()
    )
    mixture, test = str(tmp_path / "data/mixtures/gru"), tmp_path / "data/normalized/test.parquet"
    rows = records(command("evaluate", mixture, str(test), "--adapt"))
    expected = [analysis["mixture"]["test_perplexity"], adapted["test_perplexity"]]
    assert [row["perplexity"] for row in rows[:2]] == pytest.approx(expected, abs=2e-3)
    rows = records(command("score", mixture, str(test), "--adapt", "--carry"))
    assert len(rows) == len(read_table(test.parent, "test"))
    loss, targets = (sum(row[key] for row in rows) for key in ("log_probability", "targets"))
    assert math.exp(-loss / targets) == pytest.approx(expected[1], abs=2e-3)
    assert digest(tmp_path / "data") == before
    baseline = str(tmp_path / "data/models/ngram")
    assert "only a network" in command("score", baseline, str(test), "--adapt", status=1)
