"""A translator's project, and one that starts from it, with real DVC, MLflow and torchrun."""

import shutil

import pytest

from paired_corpora import TINY, pairs, write_parallel
from sandbox import Project

pytestmark = pytest.mark.slow


def test_from_parallel_files_to_a_checked_translator_and_its_child(tmp_path):
    project = Project.create(tmp_path / "project")
    write_parallel(project.root / "data/raw/pairs", pairs(300))
    project.run("nextword", "preset", "translate", "--column", "xx", "--target", "en")
    project.set("models", {"lstm": TINY | {"epochs": 6, "processes": 2}})
    project.repro()
    assert project.metrics("lstm")["test_bleu"] > project.metrics("ngram")["test_bleu"]
    logged = {key for (key,) in project.query("select key from latest_metrics")}
    assert {"test_bleu", "test_chrf", "curve/valid_bleu"} <= logged
    project.commit()
    assert "test bleu" in project.run("nextword", "check", "--against", "HEAD")

    project.set("models", {"lstm": {"cell": "lstm", "epochs": 1}})
    project.run(*project.make("repro", "START_FROM=data/models/lstm"))
    assert "| parent " in (project.root / "metrics/comparison.md").read_text()
    assert len(project.query("select value from tags where key = 'ancestry'")) == 1
    assert project.repro("train@lstm") == set()
    (parent,) = (project.root / "data/raw/parents").iterdir()
    shutil.copytree(project.root / "data/models/lstm", parent, dirs_exist_ok=True)
    assert "train@lstm" in project.repro("train@lstm")
