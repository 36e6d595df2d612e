"""Trained classifiers and taggers at work: in Python, by command, in MLflow and in ONNX."""

import csv
import io
import json
import pickle
import shlex
import subprocess
import sys

import mlflow
import numpy as np
import onnxruntime
import pandas as pd
import pyarrow.parquet as pq
import pytest
import torch

import nextword
from nextword.commands.export import export_onnx
from nextword.model.folder import TrainedModel, save_model
from nextword.tracking.model_package import packaged

from labelled_corpora import (
    labelled_store,
    random_labeller,
    reviews,
    run_stages,
    tagged,
    write_conll,
    write_csv,
)
from support import PIPELINE, ROOT, code_blocks, random_model, read_metrics, records, sentences

KIND = "The old fox greets a tall clerk."


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    found = {task: tmp_path_factory.mktemp(task) for task in ("classify", "tag")}
    run_stages(found["classify"], "classify", PIPELINE, lstm={})
    run_stages(found["tag"], "tag", PIPELINE, lstm={}, forward={"bidirectional": False})
    return found


@pytest.fixture
def folder(projects):
    return lambda task, name="lstm": str(projects[task] / "data/models" / name)


def test_the_labels_are_learnt_and_reading_on_helps_where_it_must(projects):
    perfect = {"valid_accuracy": 1, "test_accuracy": 1, "test_f1": 1}
    assert (
        read_metrics(projects["classify"], "lstm")
        == read_metrics(projects["classify"], "ngram")
        == perfect
    )
    assert read_metrics(projects["tag"], "lstm")["test_f1"] == 1
    assert read_metrics(projects["tag"], "forward")["test_f1"] < 0.95
    page = (projects["tag"] / "data/report/report.html").read_text()
    assert all(part in page for part in ("F1 of ngram", "takes for what", 'class="tagged"', "WHOM"))


@pytest.mark.parametrize("name", ["lstm", "ngram"])
def test_a_table_comes_back_with_its_labels_and_other_columns(command, folder, tmp_path, name):
    rows = [("=1+1", KIND, "mine"), ("2", "", "none")]
    path = str(write_csv(tmp_path / "a.csv", rows, ("id", "body", "label")))
    first, empty = records(command("classify", folder("classify", name), path, "--column", "body"))
    assert (first["label"], first["id"], first["input_label"], first["text"]) == (
        "kind",
        "=1+1",
        "mine",
        KIND,
    )
    assert sum(first["probabilities"].values()) == pytest.approx(1, abs=1e-4)
    assert (empty["label"], empty["probability"]) == (None, None)
    table = command("classify", folder("classify", name), path, "--column", "2", "--format", "tsv")
    row = next(csv.DictReader(io.StringIO(table), delimiter="\t"))
    assert (row["id"], float(row["p_kind"])) == ("'=1+1", first["probability"])


@pytest.mark.parametrize("name", ["lstm", "ngram"])
def test_raw_text_is_tagged_with_offsets_into_it(command, folder, tmp_path, name):
    text = "  the  old fox greets a tall clerk today"
    (tmp_path / "a.txt").write_text(f"{text}\n\n")
    found, empty = records(command("tag", folder("tag", name), str(tmp_path / "a.txt")))
    assert [text[start:end] for start, end in found["offsets"]] == found["words"] == text.split()
    assert found["spans"][0] == {"kind": "WHO", "text": "the  old fox", "start": 2, "end": 14}
    assert empty["tags"] == []
    shown = command("tag", folder("tag", name), str(tmp_path / "a.txt"), "--format", "table")
    assert "[a tall clerk WHOM] today" in shown


def test_words_that_come_as_words_stay_as_they_are(command, folder, tmp_path):
    text = "-DOCSTART- O\n\nit's x\nU.S.-made x\n\nthe x\n"
    (tmp_path / "a.conll").write_text(text)
    lines = command("tag", folder("tag"), str(tmp_path / "a.conll")).split("\n")[:6]
    assert [line.split()[:2] for line in lines] == [line.split() for line in text.splitlines()]
    assert [len(line.split()) for line in lines] == [2, 0, 3, 3, 0, 3]
    (tmp_path / "a.jsonl").write_text('{"id": 7, "tokens": ["New York", "it\'s"]}')
    (found,) = records(command("tag", folder("tag"), str(tmp_path / "a.jsonl")))
    assert (found["words"], found["id"]) == (["New York", "it's"], 7)


@pytest.mark.parametrize("task", ["classify", "tag"])
def test_evaluate_on_the_test_split_equals_the_stage(command, projects, folder, task):
    names = ["ngram", "forward" if task == "tag" else "lstm"]
    test = str(projects[task] / "data/normalized/test.parquet")
    *figures, pair = records(command("evaluate", *(folder(task, name) for name in names), test))
    for name, found in zip(names, figures, strict=True):
        expected = read_metrics(projects[task], name)
        assert (found["accuracy"], found["f1"]) == (expected["test_accuracy"], expected["test_f1"])
    assert pair["metric"] == ("f1" if task == "tag" else "accuracy")


def test_evaluate_reads_any_labelled_file_as_python_does(command, folder, tmp_path):
    rows = [(text, "COLD ") for text, _ in reviews(40, 5)]
    (found,) = records(
        command("evaluate", folder("classify"), str(write_csv(tmp_path / "a.csv", rows)))
    )
    in_python = nextword.load(folder("classify")).evaluate(*zip(*rows, strict=True))
    share = np.mean([label == "cold" for _, label in reviews(40, 5)])
    assert found["accuracy"] == in_python["accuracy"].value == share
    path = str(write_conll(tmp_path / "a.conll", texts := tagged(40, 5)))
    (found,) = records(command("evaluate", folder("tag", "forward"), path))
    in_python = nextword.load(folder("tag", "forward")).evaluate(*zip(*texts, strict=True))
    assert found["f1_low"] == pytest.approx(in_python["f1"].low, abs=1e-5)


def test_labels_that_the_model_does_not_have_are_not_scored_as_mistakes(folder):
    with pytest.raises(nextword.NextwordError, match=r"\(0, 1\) are none of the model's \(cold, "):
        nextword.load(folder("classify")).evaluate(sentences(4), [0, 1, 0, 1])


def test_a_folders_files_are_classified_whole_and_by_name(command, folder, tmp_path):
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text(f"{KIND}\n" * 3)
    found = records(command("classify", folder("classify"), str(tmp_path)))
    assert [(each["file"][-5:], each["label"]) for each in found] == [
        ("a.txt", "kind"),
        ("b.txt", "kind"),
    ]


@pytest.fixture
def language(tmp_path):
    model = random_model(tmp_path, words=" ".join(sentences(30)), layers=2)
    save_model(TrainedModel(model.ensemble.predictor.network, model.vocabulary), tmp_path / "lm")
    return str(tmp_path / "lm")


@pytest.mark.parametrize("task", ["classify", "tag", "language"])
def test_vectors_are_the_same_in_every_file(command, folder, language, tmp_path, monkeypatch, task):
    monkeypatch.setattr("nextword.commands.given_file.BATCH_CHARACTERS", 200)
    model, texts = (
        language if task == "language" else folder(task),
        [*sentences(20), "", " ".join(sentences(9))],
    )
    path = str(write_csv(tmp_path / "a.csv", enumerate(texts), ("id", "text")))
    expected = np.array(list(map(nextword.load(model).embed, texts)))
    for name in ("v.npy", "v.parquet"):
        assert "wrote 22 vectors" in command("embed", model, path, "-o", str(tmp_path / name))
    table, printed = (
        pq.read_table(tmp_path / "v.parquet").to_pydict(),
        records(command("embed", model, path)),
    )
    for found in (
        np.load(tmp_path / "v.npy"),
        table["vector"],
        [each["vector"] for each in printed],
    ):
        np.testing.assert_allclose(found, expected, atol=1e-5)
    assert (table["id"][-1], expected[20].any(), expected[0].all()) == ("21", False, True)
    assert "add --force" in command("embed", model, path, "-o", str(tmp_path / "v.npy"), status=1)


def test_a_language_models_vector_is_a_mean_over_its_words(language):
    model, text = nextword.load(language), " ".join(sentences(3))
    ids = torch.tensor([model.vocabulary.opening, *model.vocabulary.to_ids(text)])
    with torch.no_grad():
        both, _ = model.ensemble.predictor.network.encode(ids[:, None], None)
    np.testing.assert_allclose(model.embed(text), both[1:, 0].mean(0), atol=1e-5)


def test_the_wrong_command_names_the_right_one(command, folder, language, tmp_path):
    (path := tmp_path / "a.txt").write_text("a b")
    for name, model, cure in [
        ("score", folder("classify"), "a classifier, so use classify, not score"),
        ("generate", folder("tag"), "a tagger, so use tag, not generate"),
        ("predict", folder("tag", "ngram"), "a tagger, so use tag, not predict"),
        ("tag", folder("classify"), "a classifier, so use classify, not tag"),
        (
            "classify",
            language,
            "a language model, so use score or predict or generate, not classify",
        ),
    ]:
        assert command(name, model, str(path), status=1) == f"error: this model is {cure}\n"
    assert "no vectors" in command("embed", folder("tag", "ngram"), str(path), status=1)


@pytest.mark.parametrize("name", ["lstm", "ngram"])
def test_a_model_that_has_worked_can_go_to_another_process(folder, name):
    model = nextword.load(folder("tag", name))
    assert model.tag(KIND) == pickle.loads(pickle.dumps(model)).tag(KIND)


@pytest.mark.parametrize("task", ["classify", "tag"])
def test_a_served_model_answers_as_python_does(projects, folder, task):
    model, texts = nextword.load(folder(task)), pd.DataFrame({"text": [KIND, ""]})
    with packaged(projects[task] / "data/models/lstm", "run", None) as package:
        served = mlflow.pyfunc.load_model(str(package))
    assert served.predict(texts).to_dict("records")[0] == getattr(model, task)(KIND).record()
    if task == "tag":
        words = [["New York", "fox"], ["a"]]
        for count in (1, 2):
            found = served.predict(pd.DataFrame({"words": words[:count]}))
            assert found["words"].tolist() == words[:count]
    vectors = served.predict(texts, {"task": "embed"})["vector"]
    np.testing.assert_allclose(vectors[0], model.embed(KIND), atol=1e-5)


ALONE = """
import json, sys
sys.path.insert(0, "m.text.zip")
import onnxruntime
from nextword_text import Exported

model = Exported(onnxruntime.InferenceSession("m.onnx"))
answer = getattr(model, model.task)
print(json.dumps([[answer(text), model.embed(text).tolist()] for text in json.load(sys.stdin)]))
assert not {"nextword", "torch", "pydantic"} & set(sys.modules)
"""


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("classify", {"cell": "rnn", "pooling": "last", "layers": 2, "connection": "dense"}),
        ("classify", {"cell": "lstm", "pooling": "max"}),
        ("tag", {"cell": "gru", "layers": 2, "connection": "highway"}),
    ],
)
def test_onnx_answers_the_same_without_nextword(tmp_path, task, settings):
    model = random_labeller(labelled_store(tmp_path, task), task, seq_len=20, **settings)
    export_onnx(model, tmp_path / "m.onnx")
    texts = [KIND, "", "x", "<b>Mail</b> a@b.org, Zoë’s 😀", " ".join(sentences(9))]
    output = subprocess.check_output(
        [sys.executable, "-c", ALONE], cwd=tmp_path, input=json.dumps(texts), text=True
    )
    for text, (answer, vector) in zip(texts, json.loads(output), strict=True):
        np.testing.assert_allclose(vector, model.embed(text), atol=1e-4)
        if task == "tag":
            own = model.tag(text)
            assert answer == [
                [*place, tag] for place, tag in zip(own.offsets, own.tags, strict=True)
            ]
        else:
            assert answer == pytest.approx(model.classify(text).probabilities, abs=1e-4)


def test_a_language_models_vectors_can_be_had_from_onnx(language, tmp_path):
    model, text = nextword.load(language), sentences(1)[0]
    export_onnx(model, tmp_path / "m.onnx", vectors=True)
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    state, found = np.zeros((2, 2, 1, 8), np.float32), []
    for id in [model.vocabulary.opening, *model.vocabulary.to_ids(text)]:
        vector, state = session.run(None, {"word": np.array([id]), "state": state})
        found.append(vector[0])
    np.testing.assert_allclose(np.mean(found[1:], 0), model.embed(text), atol=1e-5)


def test_the_docs_examples_run(command, projects, monkeypatch, capsys):
    page, rows = ROOT / "docs/labels.md", reviews(20)
    for line in [*code_blocks(page, "sh")[1].splitlines()[1:], "nextword export data/models/lstm"]:
        arguments = shlex.split(line.partition(">")[0])[1:]
        monkeypatch.chdir(folder := projects["tag" if arguments[0] == "tag" else "classify"])
        for name in ("reviews.csv", "labelled.csv"):
            write_csv(folder / name, rows, ("review", "stars"))
        write_conll(folder / "test.conllu", tagged(3))
        (folder / "notes.txt").write_text(KIND)
        assert command(*arguments)
    exec("\n".join(code_blocks(page, "python")), {})
    assert "'kind':" in capsys.readouterr().out
