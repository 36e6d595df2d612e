"""`nextword check`, on real splits and real git revisions. Most metrics are made up."""

import json
import shutil
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from nextword.cli import main
from nextword.project.files import write_json
from nextword.project.git import git
from nextword.project.layout import LOCK, PARAMS, TEST_SKETCH, outputs_of
from nextword.project.params_file import load_params
from nextword.stages import ngram, normalize, vocab

from sandbox import Project, commit_here
from support import sentences


@pytest.fixture
def check(monkeypatch, capsys):
    def run(*options, against="HEAD"):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["nextword", "check", "--against", against, *options])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().out

    return run


def prepare(texts=None, models=("lstm",), **sections):
    Path("corpus.txt").write_text("\n".join(texts or map(str.title, sentences(1000))))
    values = {"corpus": {"path": "corpus.txt"}, "models": {m: {"cell": "lstm"} for m in models}}
    write_json(PARAMS, values | sections)
    normalize.main(load_params(PARAMS))
    vocab.main(load_params(PARAMS))


def score(name, bits=None, **metrics):
    write_json(outputs_of(name).metrics, metrics or {"test_bits_per_char": bits})


def verdicts(table):
    rows = [line.strip("| ").split("|") for line in table.splitlines()[2:] if line[:1] == "|"]
    return {row[0].strip(): row[-1].strip() for row in rows}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """In a subfolder of its repository."""
    (tmp_path / "repository/my project").mkdir(parents=True)
    git("init", "-q", str(tmp_path / "repository"))
    monkeypatch.chdir(tmp_path / "repository/my project")
    prepare()
    score("ngram", 3.0)
    score("lstm", 2.0)
    commit_here()


@pytest.mark.parametrize(
    ("bits", "options", "status"),
    [(1.5, [], 0), (2.019, [], 0), (2.021, [], 1), (2.021, ["--tolerance", "2"], 0)],
)
def test_it_fails_past_the_tolerance_committed_or_not(check, bits, options, status):
    score("lstm", bits)
    uncommitted = check(*options)
    assert uncommitted[0] == status
    assert verdicts(uncommitted[1]) == {"ngram": "ok", "lstm": "WORSE" if status else "ok"}
    assert f"{50 * (bits - 2):+.2f}%" in uncommitted[1]
    commit_here()
    assert check(*options, against="HEAD^")[0] == status


def test_a_smaller_vocabulary_lowers_perplexity_and_fails(check):
    def measure(**sections):
        prepare(**sections)
        ngram.main(load_params(PARAMS))
        return json.loads(outputs_of("ngram").metrics.read_text())["test_perplexity"]

    whole = measure()
    commit_here()
    assert measure(vocab={"max_word": 8}) < whole
    status, table = check()
    assert (status, verdicts(table)["ngram"]) == (1, "WORSE")


@pytest.mark.parametrize("metric", ["test_f1", "test_bleu", "test_accuracy"])
def test_another_task_is_judged_by_its_main_metric_where_higher_is_better(check, metric):
    score("lstm", **{"test_accuracy": 0.5, metric: 0.5})
    assert check()[0] == 3
    commit_here()
    score("lstm", **{"test_accuracy": 0.1, metric: 0.6})
    assert check()[0] == 0
    score("lstm", **{"test_accuracy": 0.9, metric: 0.4})
    assert check()[0] == 1


def test_a_figure_that_is_no_number_fails(check):
    outputs_of("lstm").metrics.write_text('{"test_bits_per_char": NaN}')
    assert check()[0] == 1


def test_added_and_removed_models_are_listed_and_stale_files_ignored(check):
    prepare(models=["lstm", "old"])
    for name in ("old", "my_new_", "stale"):
        score(name, 1.0)
    commit_here()
    prepare(models=["lstm", "my_new_"])
    for name in ("old", "my_new_", "stale"):
        score(name, 9.0)
    status, table = check()
    expected = {"ngram": "ok", "lstm": "ok", r"my_new\_": "added", "old": "removed"}
    assert (status, verdicts(table)) == (0, expected)


def test_an_empty_comparison_does_not_pass(check):
    prepare(models=["renamed"])
    score("renamed", 9.0)
    status, output = check()
    assert (status, "none of the present networks" in output) == (3, True)
    git("rm", "-rq", "--cached", ".")
    git("-c", "user.name=a", "-c", "user.email=", "commit", "-qm", "Before the project")
    status, output = check()
    assert (status, "HEAD has no metrics" in output) == (3, True)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"texts": sentences(1050)}, None),
        ({"normalize": {"tokenizer": "characters"}}, None),
        ({"normalize": {"placeholders": False}}, None),  # this corpus has nothing to hide
        ({"texts": sentences(1000, seed=1)}, "of their texts in common"),
        ({"texts": sentences(3000)}, "of their texts in common"),
        ({"normalize": {"lowercase": False}}, "other rules (lowercase)"),
    ],
)
def test_it_says_when_the_data_differ_too_much(check, change, reason):
    prepare(**change)
    status, output = check()
    assert status == (3 if reason else 0)
    assert (reason or "Passed") in output


def test_the_sketch_quotes_nothing():
    assert set(" ".join(sentences(100)).split()).isdisjoint(TEST_SKETCH.read_text().split('"'))


def test_a_mistake_gets_one_line(check, tmp_path, monkeypatch):
    assert "git knows no revision 'nope': name a branch" in check(against="nope")[0]
    assert "should be a percentage" in check("--tolerance", "nan")[0]
    outputs_of("lstm").metrics.write_text("<<<<<<< HEAD")
    assert check()[0] == "error: metrics/lstm.json is damaged in the workspace"
    outputs_of("lstm").metrics.unlink()
    assert "no metrics of lstm yet" in check()[0]
    commit_here()
    git("clone", "-q", "--depth=1", (tmp_path / "repository").as_uri(), str(tmp_path / "shallow"))
    monkeypatch.chdir(tmp_path / "shallow")
    assert "there is no params.yaml here" in check()[0]
    monkeypatch.chdir("my project")
    assert "this clone is shallow" in check(against="HEAD^")[0]
    shutil.rmtree("../.git")
    assert "no git repository" in check()[0]


def test_a_revision_with_no_sketch_is_known_by_its_lock(check, tmp_path, monkeypatch):
    def prepare_with(**rules):
        params = load_params(PARAMS)
        params = params.model_copy(update={"normalize": params.normalize.model_copy(update=rules)})
        normalize.main(params)
        vocab.main(params)

    monkeypatch.chdir(Project.released(tmp_path, "62cac96").root)
    assert check()[0] == 0
    prepare_with()
    assert r"other rules (placeholders, strip_punctuation)" in check()[1]
    prepare_with(placeholders=False, strip_punctuation="delete")
    assert check()[0] == 0
    score("gru", 99.0)
    assert check()[0] == 1
    lock = YAML().load(LOCK)
    for dependency in lock["stages"]["normalize"]["deps"]:
        dependency["md5"] = "another corpus"
    YAML().dump(lock, LOCK)
    status, output = check()
    assert (status, "no telling how much" in output) == (3, True)


def test_metrics_from_before_an_edit_do_not_pass(check):
    used = {"params.yaml": {"models.lstm": {"cell": "lstm"}}}
    write_json(LOCK, {"stages": {"train@lstm": {"params": used}}})
    assert check()[0] == 0
    write_json(PARAMS, json.loads(PARAMS.read_text()) | {"models": {"lstm": {"cell": "gru"}}})
    assert "from before an edit to models.lstm: run `dvc repro`" in check()[0]
