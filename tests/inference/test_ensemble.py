import math
import shutil
from contextlib import chdir
from types import SimpleNamespace

import pytest

import nextword
from nextword.analysis.findings import Analysis
from nextword.evaluation.held_out import read_evaluation
from nextword.project.layout import outputs_of

from support import PROSE, prose, read_normalized, run_project

RULES = {
    "words": {},
    "stream": {"stream": True},
    "pieces": PROSE,
    "stream of pieces": PROSE | {"stream": True},
}


@pytest.fixture(scope="module", params=RULES)
def run(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    (root / "a.txt").write_text("\n".join(prose(700)))
    entry = {"cell": "gru", "embedding": 8, "units": 8, "epochs": 1, "device": "cpu"}
    run_project(
        root,
        "normalize vocab ngram train evaluate analyze",
        corpus={"path": "a.txt"},
        normalize=RULES[request.param],
        vocab={"max_word": 400},
        analysis={"targets": 9},
        models={"gru": entry},
    )
    with chdir(root):
        mixed = Analysis.model_validate_json(outputs_of("gru").analysis.read_bytes()).mixture
        stage = {
            name: read_evaluation(outputs_of(name).evaluation, "test") for name in ("gru", "ngram")
        }
    return SimpleNamespace(
        data=root / "data",
        stream="stream" in RULES[request.param],
        texts=read_normalized(root / "data/normalized")["test"],
        stage=stage,
        perplexity={f"models/{name}": each.main for name, each in stage.items()}
        | {"mixtures/gru": mixed.test_perplexity},
    )


@pytest.mark.parametrize("folder", ["models/gru", "models/ngram", "mixtures/gru"])
def test_scoring_and_evaluating_give_the_reports_figure(run, folder, monkeypatch):
    monkeypatch.setattr("nextword.inference.scoring.BATCH_CHARACTERS", 200)
    monkeypatch.setattr("nextword.inference.measuring.MIXED_TARGETS", 100)
    model = nextword.load(run.data / folder)
    surprisals = [s for each in model.score_all(run.texts, run.stream) for s in each.surprisals]
    expected = pytest.approx(run.perplexity[folder], rel=1e-5)
    assert math.exp(sum(surprisals) / len(surprisals)) == expected
    assert model.evaluate(run.texts)["perplexity"].value == expected


@pytest.mark.parametrize("name", ["gru", "ngram"])
def test_evaluate_gives_every_figure_of_the_stage(run, name):
    found = nextword.load(run.data / "models" / name).evaluate(run.texts)
    assert {key: each.value for key, each in found.items()} == pytest.approx(
        run.stage[name].figures
    )


@pytest.mark.parametrize("folder", ["models/ngram", "mixtures/gru"])
def test_a_context_agrees_with_scoring_and_it_can_write(run, folder):
    model = nextword.load(run.data / folder)
    context = model.start()
    for each in model.score_all(run.texts[:4], run.stream):
        total = context.log_probability(each.text) + context.advance(each.text).log_probability(
            None
        )
        assert total == pytest.approx(each.ranking_score, abs=1e-3)
        context.end_text()
    (best,) = model.predict("The old", top=1)
    assert math.log(best.probability) == pytest.approx(
        model.start("The old").log_probability(best.word), abs=0.01
    )
    assert model.generate("The old", seed=0).continuations[0].words


def test_a_mixture_moves_with_its_parts_and_refuses_others(run, tmp_path):
    data = shutil.copytree(run.data, tmp_path / "moved")
    assert nextword.load(data / "mixtures/gru").ensemble.ngram_weight > 0
    assert [file.name for file in (data / "mixtures/gru").iterdir()] == ["config.json"]
    label = data / "models/gru/config.json"
    label.write_text(label.read_text() + " ")
    with pytest.raises(nextword.NextwordError, match="was fitted for another gru"):
        nextword.load(data / "mixtures/gru")
    shutil.rmtree(data / "models")
    with pytest.raises(nextword.NextwordError, match="move the three folders together"):
        nextword.load(data / "mixtures/gru")
