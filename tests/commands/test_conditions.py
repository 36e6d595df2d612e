"""A language model that is given a label."""

import math
import shutil
from itertools import product
from unittest.mock import Mock

import mlflow
import onnx
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException

import nextword
from nextword.corpus.conditions import find_condition
from nextword.corpus.normalized import SPLITS, read_table
from nextword.reporting.served import Served
from nextword.tracking.model_package import packaged

from labelled_corpora import write_csv
from support import PIPELINE, TRAINING, read_metrics, records, run_examples, run_project, sentences

ENTRY = {"cell": "gru", "embedding": 16, "units": 24, "epochs": 4, "device": "cpu"}
OPENINGS = {"Abraham Lincoln": "fourscore", "Grant": "furthermore"}


def rows(count=600):
    """Only the label tells which word a text opens with."""
    labels = [*OPENINGS] * (count // 2)
    return [(f"{OPENINGS[k]} {text}", k) for k, text in zip(labels, sentences(count), strict=True)]


def run(folder, stages, table, condition="who", **more):
    write_csv(folder / "corpus.csv", table, ("speech", "who"))
    corpus = {"path": "corpus.csv", "column": "speech", "condition": condition} | more.pop(
        "corpus", {}
    )
    return run_project(folder, stages, corpus=corpus, models={"gru": ENTRY}, **more)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    untidy = [
        (text, label.upper() if n % 7 == 0 else label) for n, (text, label) in enumerate(rows())
    ]
    return run(tmp_path_factory.mktemp("given"), PIPELINE, [*untidy, ("the fox", "")])


@pytest.fixture(scope="module")
def model(project):
    return nextword.load(project / "data/models/gru")


def test_the_splits_are_the_same_and_the_label_is_no_target(project, tmp_path):
    plain = run(tmp_path, "normalize vocab ngram", [*rows(), ("the fox", "")], None)
    for split in SPLITS:
        ours, theirs = (read_table(each / "data/normalized", split) for each in (project, plain))
        assert ours["text"] == theirs["text"]
    assert read_metrics(project, "ngram") == read_metrics(plain, "ngram")


def test_it_writes_and_scores_in_the_manner_of_each(model, project, command):
    assert model.conditions == tuple(OPENINGS)
    text = "fourscore the old fox greets a tall clerk"
    fitting, none, other = (model.score(text, condition=k) for k in ("lincoln", None, "Grant"))
    assert math.exp(-fitting.surprisals[0]) > 0.9 > math.exp(-none.surprisals[0]) > 0.1
    assert math.exp(-other.surprisals[0]) < 0.1
    folder = str(project / "data/models/gru")
    assert command("generate", folder, "--condition", "Grant", "--greedy").startswith("furthermore")
    assert records(command("predict", folder, "--condition", "Lincoln"))[0]["word"] == "fourscore"
    assert "Given each label" in (project / "data/report/report.html").read_text()


def test_each_texts_own_label_gives_the_stages_figure(model, project, command, tmp_path):
    test = read_table(project / "data/normalized", "test").to_pylist()
    expected = pytest.approx(read_metrics(project, "gru")["test_perplexity"], abs=1e-3)
    scored = [model.score(row["text"], condition=row["condition"]) for row in test]
    loss, targets = sum(-s.log_probability for s in scored), sum(len(s.surprisals) for s in scored)
    assert math.exp(loss / targets) == expected
    columns = [[row[key] for row in test] for key in ("text", "condition")]
    assert model.evaluate(*columns)["perplexity"].value == expected
    assert model.evaluate(columns[0])["perplexity"].value > math.exp(loss / targets) * 1.03
    table = str(write_csv(tmp_path / "a.csv", zip(*columns, strict=True), ("speech", "who")))
    output = command(
        "evaluate", str(project / "data/models/gru"), table, "--condition-column", "who"
    )
    assert records(output)[0]["perplexity"] == expected


def test_a_mixture_takes_one_too(project):
    mixture = nextword.load(project / "data/mixtures/gru").given("Grant")
    assert mixture.predict(top=1)[0].word == "furthermore"


def test_an_unknown_label_lists_the_known_ones(project, command):
    folder = str(project / "data/models/gru")
    error = command("generate", folder, "--condition", "Nero", status=1)
    assert error == "error: the condition 'Nero' should be one of: Abraham Lincoln, Grant\n"
    error = command("evaluate", folder, "-", "--condition", "who", status=1)
    assert "a column of labels is --condition-column" in error
    baseline = str(project / "data/models/ngram")
    assert "takes no condition" in command("generate", baseline, "--condition", "Grant", status=1)
    with pytest.raises(nextword.NextwordError, match=r"one of: John Adams, Quincy Adams$"):
        find_condition("adams", ["Grant", "John Adams", "Quincy Adams"])


@pytest.mark.parametrize("stream", [False, True])
def test_each_sentence_keeps_its_rows_label(tmp_path, stream):
    table = [(f"{text}. ... {text.title()} again.", label) for text, label in rows(200)]
    more = {"corpus": {"sentences": True}, "normalize": {"stream": stream}}
    found = read_table(run(tmp_path, "normalize", table, **more) / "data/normalized", "train")
    assert len(found) > 300
    assert all(row["text"].startswith(OPENINGS[row["condition"]]) for row in found.to_pylist())


def test_plain_files_are_labelled_by_their_names(tmp_path):
    (tmp_path / "books").mkdir()
    for seed, name in enumerate(("austen", "twain")):
        (tmp_path / f"books/{name}.txt").write_text("\n".join(sentences(100, seed)))
    run_project(tmp_path, "normalize", corpus={"path": "books", "condition": "file"})
    found = read_table(tmp_path / "data/normalized", "train")["condition"]
    assert set(found.to_pylist()) == {"austen", "twain"}


def test_the_docs_examples_run(project, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(project / "data/models/gru", "data/models/lstm")
    (tmp_path / "corpus.txt").write_text("the old fox\n")
    write_csv(tmp_path / "speeches.csv", rows(4), ("speech", "president"))
    run_examples("conditions.md", command)


def test_a_column_of_labels_is_matched_whole_in_any_case(model):
    texts = [text for text, _ in rows(20)]
    by_label = model.given("Grant").given("lincoln").evaluate(texts)["perplexity"].value
    found = model.evaluate(texts, ["abraham lincoln"] * 20)["perplexity"].value
    assert found == pytest.approx(by_label)
    for other in ("Nero", "Lincoln"):
        with pytest.raises(nextword.NextwordError, match=f"'{other}' should be one of"):
            model.evaluate(texts, ["Grant", other] * 10)
        with pytest.raises(MlflowException, match=f"'{other}' should be one of"):
            Served(model).predict(pd.DataFrame({"text": ["a"], "condition": [other]}))


@pytest.mark.parametrize("other", ["4.5", "-4", "4-5", "1/4", "under 4"])
def test_a_number_is_never_taken_for_a_label_that_it_is_part_of(other):
    assert find_condition(4.0, ["1", "4", other]) == "4"
    with pytest.raises(nextword.NextwordError, match="should be one of: 1, "):
        find_condition(4, ["1", other])


def test_an_address_as_a_label_stays_private_and_can_be_given(tmp_path):
    table = [(text, f"{label.split()[-1]}@example.org") for text, label in rows(200)]
    run(tmp_path, TRAINING, table)
    files = [file for file in (tmp_path / "data").rglob("*") if file.is_file()]
    assert not any(b"example.org" in file.read_bytes() for file in files)
    model = nextword.load(tmp_path / "data/models/gru")
    assert model.predict(top=1, condition="grant@example.org")[0].word == "furthermore"


def test_served_rows_of_mixed_labels_come_back_in_order_and_are_scored_a_label_at_a_time(model):
    texts, labels = zip(*rows(20), strict=True)
    expected = [model.score(t, condition=k).perplexity for t, k in zip(texts, labels, strict=True)]
    watched = Mock(wraps=model, task=model.task, conditions=model.conditions)
    found = Served(watched).predict(pd.DataFrame({"text": texts, "condition": labels}))
    assert found.perplexity.tolist() == pytest.approx(expected, abs=1e-3)
    assert watched.given.call_count == len(OPENINGS)


def test_an_apostrophe_matches_however_it_is_typed():
    assert find_condition("l'été", ["Grant", "L’été"]) == "L’été"
    assert find_condition("o'neill", ["Grant", "speaker_O'Neill"]) == "speaker_O'Neill"


@pytest.mark.slow
def test_mlflow_takes_a_label_for_all_texts_or_for_each(project, model):
    texts, labels = ["fourscore the fox"] * 4, ["Grant", "abraham lincoln", "Grant", None]
    expected = [model.score(texts[0], condition=label).perplexity for label in labels]
    with packaged(project / "data/models/gru", "run", None) as folder:
        served = mlflow.pyfunc.load_model(str(folder))
    for given, none in product((pd.DataFrame, dict), ("", "N/A")):
        found = served.predict(given({"text": texts, "condition": [*labels[:3], none]}))
        assert found.perplexity.tolist() == pytest.approx(expected, abs=1e-3)
    found = served.predict(pd.DataFrame({"text": texts, "condition": labels}))
    assert found.perplexity.tolist() == pytest.approx(expected, abs=1e-3)
    with pytest.raises(MlflowException, match="the condition '4' should be one of"):
        served.predict(pd.DataFrame({"text": texts, "condition": 4}))
    for plain in ({"text": texts}, pd.DataFrame({"text": texts})):
        found = served.predict(plain, {"condition": "Grant"})
        assert found.perplexity.tolist() == pytest.approx(expected[:1] * 4, abs=1e-3)


@pytest.mark.slow
def test_an_export_says_which_label_it_has(project, command, tmp_path):
    path = str(tmp_path / "a.onnx")
    command("export", str(project / "data/models/gru"), path, "--condition", "lincoln")
    metadata = {each.key: each.value for each in onnx.load(path).metadata_props}
    assert metadata["condition"] == "Abraham Lincoln"
