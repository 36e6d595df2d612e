"""A classifier's and a tagger's projects, with real DVC, MLflow and torchrun."""

import json

import pytest
import torch

from nextword.project.params_file import load_params
from nextword.tasks.registry import TASKS
from nextword.training.checkpoint import Checkpoint
from nextword.training.loop import train
from nextword.training.process_group import ProcessGroup
from nextword.training.progress import Display

from labelled_corpora import SMALL, labelled_store, reviews, run_stages, write_csv
from sandbox import Project
from support import CPU, small_run


def test_from_a_table_to_tracked_and_checked_classifiers(tmp_path):
    project = Project.create(tmp_path / "project")
    rows = [(n, text, label) for n, (text, label) in enumerate(reviews(500))]
    write_csv(project.root / "data/raw/reviews.csv", rows, ("id", "review", "stars"))
    project.run("nextword", "preset", "classify", "--corpus", "data/raw/reviews.csv")
    assert not {"tied:", "beams:", "lowercase:"} & set(
        (project.root / "params.yaml").read_text().split()
    )
    project.set("models", {"gru": SMALL | {"cell": "gru"}})
    output = project.run(*project.make("repro", "COLUMN=review", "TARGET=stars"))
    assert "validation accuracy 100.0%" in output
    assert "test_f1" in project.run("dvc", "metrics", "diff", "ngram", "gru", "--all")
    logged = {key for (key,) in project.query("select key from latest_metrics")}
    assert {"test_f1", "test_accuracy", "curve/valid_accuracy"} <= logged
    project.commit()
    verdict = project.run("nextword", "check", "--against", "HEAD")
    assert "test accuracy" in verdict
    assert "Passed" in verdict
    assert "Test F1" in project.run("nextword", "compare", "HEAD")
    assert not any(b"quokka" in file.read_bytes() for file in (project.root / "metrics").iterdir())


def test_init_takes_a_preset_and_a_target(command, tmp_path):
    options = "--corpus", str(write_csv(tmp_path / "a.csv", reviews(5))), "--target", "2"
    assert "no preset clasify" in command(
        "init", str(tmp_path / "no"), "--preset", "clasify", status=1
    )
    assert not (tmp_path / "no").exists()
    command("init", str(tmp_path / "new"), "--preset", "classify", *options)
    params = load_params(tmp_path / "new/params.yaml")
    assert (params.task, params.corpus.target, params.entry("gru").bidirectional) == (
        "classify",
        2,
        True,
    )


@pytest.mark.slow
@pytest.mark.parametrize("task", ["classify", "tag"])
def test_two_processes_learn_it_too(tmp_path, task):
    project = Project.create(tmp_path / "project", task=task, generate={})
    run_stages(project.root, task, "normalize vocab", lstm={})
    project.set("models", {"lstm": SMALL | {"cell": "lstm", "processes": 2, "seq_len": 8}})
    project.stage("train", "lstm")
    curve = json.loads((project.root / "data/training/lstm.json").read_text())["curve"]
    assert next(iter(curve[-1]["valid_figures"].values())) > 0.95


class Interrupting(Checkpoint):
    def save(self, snapshot):
        if snapshot["history"]["step"] == 27:
            super().save(snapshot)
            raise InterruptedError


@pytest.mark.parametrize("task", ["classify", "tag"])
def test_a_resumed_run_ends_with_the_same_weights(tmp_path, task):
    def weights(checkpoint):
        run = small_run(**SMALL | {"dropout": 0.2}, bidirectional=True)
        found = train(
            TASKS[task], store, run, ProcessGroup(CPU), Display("", quiet=True), checkpoint
        )
        return found[0].state_dict()

    store, path = labelled_store(tmp_path, task), tmp_path / "run.pt"
    with pytest.raises(InterruptedError):
        weights(Interrupting(path, every_seconds=0))
    torch.testing.assert_close(weights(Checkpoint(path)), weights(None), rtol=0, atol=0)
