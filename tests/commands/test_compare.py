from pathlib import Path

import pytest

from nextword.project.files import write_json
from nextword.project.git import git

from sandbox import commit_here
from support import run_project, sentences


def run_with(bits, **rules):
    """The real data stages, and made-up metrics."""
    Path("a.txt").write_text("\n".join(map(str.title, sentences(400))))
    run_project(Path(), "normalize vocab", corpus={"path": "a.txt"}, normalize=rules)
    write_json(Path("metrics/lstm.json"), {"test_bits_per_char": bits})


@pytest.fixture(autouse=True)
def words_are_committed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_with(2.0)
    git("init", "-q")
    commit_here()
    git("update-ref", "refs/exps/ab/cd/my-try", "HEAD")


@pytest.mark.parametrize("name", ["HEAD", "my-try", "other"])
def test_a_subword_run_is_set_against_a_revision_an_experiment_or_a_folder(command, name):
    git("clone", "-q", ".", "other")
    run_with(1.9, tokenizer="subwords")
    title, _, row = command("compare", name).splitlines()[-3:]
    assert f"{name} (whitespace) | the workspace (subwords)" in title
    assert row.replace(" ", "") == "|lstm|2.0000|1.9000|-5.0%|"


def test_runs_on_other_text_are_not_compared(command):
    run_with(1.0, tokenizer="subwords", lowercase=False)
    assert "normalised by other rules (lowercase)" in command("compare", "HEAD", status=1)


def test_metrics_from_before_a_run_that_stopped_part_of_the_way_are_refused(command):
    def text(md5):
        return [{"path": "data/normalized", "md5": md5}]

    stages = {"normalize": {"outs": text("new")}, "evaluate@lstm": {"deps": text("old")}}
    write_json(Path("dvc.lock"), {"stages": stages})
    assert "no metrics of its present params and data" in command("compare", "HEAD", status=1)
