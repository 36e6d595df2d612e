import subprocess
from pathlib import Path

import pytest

from nextword.commands.presets import render
from nextword.project.files import write_json
from nextword.project.params import Params
from nextword.stages import normalize, vocab

from support import sentences


def run_with(bits, **rules):
    """The real data stages, and made-up metrics."""
    Path("a.txt").write_text("\n".join(map(str.title, sentences(400))))
    params = Params.model_validate({"corpus": {"path": "a.txt"}, "normalize": rules})
    Path("params.yaml").write_text(render(params))
    normalize.main(params)
    vocab.main(params)
    write_json(Path("metrics/lstm.json"), {"test_bits_per_char": bits})


@pytest.fixture(autouse=True)
def words_are_committed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_with(2.0)
    git = "git -c user.name=a -c user.email=a@example.org"
    script = f"git init -q . && git add . && {git} commit -qm a"
    subprocess.check_call(f"{script} && git update-ref refs/exps/ab/cd/my-try HEAD", shell=True)


@pytest.mark.parametrize("name", ["HEAD", "my-try", "other"])
def test_a_subword_run_is_set_against_a_revision_an_experiment_or_a_folder(command, name):
    subprocess.check_call(["git", "clone", "-q", ".", "other"])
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
