"""Trained translators at work: in Python, by command and in MLflow."""

import pickle

import mlflow
import numpy as np
import pandas as pd
import pytest
import torch

import nextword
from nextword.corpus.normalized import read_table
from nextword.corpus.text.codec import END
from nextword.tracking.model_package import packaged

from labelled_corpora import write_csv
from paired_corpora import TINY, foreign, pairs, write_parallel
from support import (
    PIPELINE,
    TRAINING,
    read_metrics,
    records,
    run_examples,
    run_project,
)

TEXT = "the old fox greets a tall clerk"
CORPUS = {"path": "pairs", "column": "xx", "target": "en"}


def translators(folder, stages, models, rows=None, **more):
    write_parallel(folder / "pairs", rows or pairs(700))
    return run_project(folder, stages, task="translate", corpus=CORPUS, models=models, **more)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    models = {"lstm": TINY, "textbook": TINY | {"attention": False, "epochs": 2}}
    return translators(tmp_path_factory.mktemp("translate"), PIPELINE, models)


@pytest.fixture(scope="module")
def model(project):
    return nextword.load(project / "data/models/lstm")


def test_it_is_learnt_and_reported(project):
    found = {name: read_metrics(project, name) for name in ("lstm", "textbook", "ngram")}
    assert list(found["ngram"]) == ["valid_bleu", "test_bleu", "test_chrf", "test_accuracy"]
    assert found["lstm"]["test_bleu"] > 90 > found["ngram"]["test_bleu"] > 20
    assert found["lstm"]["test_perplexity"] < found["textbook"]["test_perplexity"]
    page = (project / "data/report/report.html").read_text()
    assert all(part in page for part in ("BLEU of textbook", "Where lstm looks", "quokka"))
    assert not any(b"quokka" in file.read_bytes() for file in (project / "metrics").iterdir())


@pytest.mark.parametrize("name", ["lstm", "ngram"])
def test_evaluate_gives_the_stages_figures(project, command, tmp_path, name):
    folder, test = project / "data/models" / name, read_table(project / "data/normalized", "test")
    sides = test["text"].to_pylist(), test["target"].to_pylist()
    write_parallel(tmp_path, list(zip(*sides, strict=True)))
    files = str(tmp_path / "corpus.xx"), "--target", str(tmp_path / "corpus.en")
    (row,) = records(command("evaluate", str(folder), *files))
    in_python = nextword.load(folder).evaluate(*sides)
    for key in ("bleu", "chrf", "accuracy"):
        expected = pytest.approx(read_metrics(project, name)[f"test_{key}"], abs=0.006)
        assert (row[key], in_python[key].value) == (expected, expected)


def test_the_baseline_gives_the_most_similar_sources_target(project):
    pair = read_table(project / "data/normalized", "train").to_pylist()[4]
    baseline = nextword.load(project / "data/models/ngram")
    assert baseline.translate(pair["text"] + "o").translation == pair["target"]


@pytest.mark.parametrize("beams", [1, 4])
def test_a_batch_gives_what_each_text_gives_alone(model, beams):
    texts = [source for source, _ in pairs(12, seed=5)] + ["", "eht", "xof xof xof xof"]
    together = list(model.translate_all(texts, beams))
    assert together == [model.translate(text, beams) for text in texts]
    assert together[12].translation == ""


def test_a_name_and_a_detail_are_copied(model):
    assert str(model.translate(foreign(f"{TEXT} with Жук"))) == f"{TEXT} with Жук"
    assert str(model.translate(foreign(f"{TEXT} with Vujoxiqa"))) == f"{TEXT} with Vujoxiqa"


@pytest.mark.parametrize(
    ("source", "target"),
    [("whitespace", "same"), ("characters", "whitespace"), ("whitespace", "characters")],
)
def test_each_side_has_its_own_tokens(tmp_path, source, target):
    rules = {"tokenizer": source, "target_tokenizer": target}
    rows = [(" ".join(a.split()[:3]), " ".join(b.split()[:3])) for a, b in pairs(300)]
    rows += [(f"htiw {b.split()[-1]}", f"with {b.split()[-1]}") for _, b in pairs(400)[::4]]
    entry = TINY | {"cell": "gru", "epochs": 14}
    translators(tmp_path, TRAINING, {"gru": entry}, rows, normalize=rules)
    model = nextword.load(tmp_path / "data/models/gru")
    assert model.vocabulary.source.rules.tokenizer == source
    assert str(model.translate("eht xof dlo")) == "the old fox"
    if target != "characters":
        assert str(model.translate("htiw Vujoxiqa")) == "with Vujoxiqa"


def test_a_model_that_never_ends_is_stopped_by_its_sources_length(project):
    model = nextword.load(project / "data/models/lstm")
    with torch.no_grad():
        model.translating.predictor.bias[END] = -1e4
    short, long = (len(str(model.translate("xof " * n)).split()) for n in (2, 40))
    assert 5 < short < 20 < 50 < long < 130


def test_the_command_keeps_lines_parallel_and_a_tables_columns(project, command, tmp_path):
    folder, lines = str(project / "data/models/lstm"), tmp_path / "in.txt"
    lines.write_bytes(f"{foreign(TEXT)}\r\n\r\n{foreign(TEXT)}".encode())
    assert command("translate", folder, str(lines), "--greedy") == f"{TEXT}\n\n{TEXT}\n"
    table = str(write_csv(tmp_path / "a.csv", [(7, foreign(TEXT))], ("id", "xx")))
    (row,) = records(command("translate", folder, table, "--format", "jsonl"))
    assert row == {"translation": TEXT, "text": foreign(TEXT), "id": "7"}


def test_mistakes_get_one_line(project, command, model, tmp_path):
    folder = str(project / "data/models/lstm")
    (tmp_path / "long.txt").write_text("a " * 6000)
    assert "over 10,000" in command("translate", folder, str(tmp_path / "long.txt"), status=1)
    assert "use translate, not generate" in command("generate", folder, status=1)
    assert "cannot be exported" in command("export", folder, str(tmp_path / "a.onnx"), status=1)
    assert "or pipe them in" in command("translate", folder, f"{TEXT} " * 20, status=1)
    assert "file as --target" in command("evaluate", folder, str(tmp_path / "long.txt"), status=1)
    for options in (["--beams", "0"], ["--greedy", "--beams", "3"]):
        assert "--beams" in command("translate", folder, *options, status=2)
    with pytest.raises(nextword.NextwordError, match="beams is 0"):
        model.translate(TEXT, beams=0)


def test_it_embeds_and_goes_to_another_process(model):
    vectors = np.array(list(model.embed_all([foreign(TEXT), "", "eht xof"])))
    assert np.allclose(vectors[2], model.embed("eht xof"), atol=1e-5)
    assert vectors.any(1).tolist() == [True, False, True]
    assert str(pickle.loads(pickle.dumps(model)).translate(foreign(TEXT))) == TEXT


def test_mlflow_serves_it(project):
    with packaged(project / "data/models/lstm", "run", None) as folder:
        served = mlflow.pyfunc.load_model(str(folder))
        found = served.predict(pd.DataFrame({"text": [foreign(TEXT), ""]}), {"beams": 2})
    assert found["translation"].tolist() == [TEXT, ""]


def test_the_docs_examples_run(project, command, monkeypatch):
    monkeypatch.chdir(project)
    write_parallel(project, pairs(12, seed=3), "test")
    run_examples("translation.md", command, ".de", ".xx")
