"""Experiments, edits and mistakes, in a project with one model so that reruns are short."""

import json
import shutil
import socket

import pytest

from sandbox import Project

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.create(
        tmp_path_factory.mktemp("edits") / "a", models={"rnn": {"cell": "rnn"}}
    )
    project.repro()
    project.commit()
    return project


@pytest.fixture(autouse=True)
def undo_edits(project):
    yield
    project.run("git", "checkout", "-q", ".")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        (
            "generate.temprature",
            1,
            "generate.temprature is not a setting (did you mean temperature?)",
        ),
        ("corpus.path", "data/raw/nope.txt", "there is: my corpus.txt"),
    ],
)
def test_a_mistake_stops_dvc_before_any_work(project, key, value, message):
    project.set(key, value)
    output = project.run("dvc", "repro", "-f", ok=False)
    assert [message in line for line in output.splitlines() if line.startswith("error:")] == [True]
    assert output.count("Running stage") == 1


def test_a_server_that_never_answers_is_given_up_on(project):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        uri = f"http://127.0.0.1:{silent.getsockname()[1]}"
        script = "import nextword.tracking.connection as t, runpy; t.CONTACT_SECONDS = 1; "
        script += "runpy.run_path('stages/track.py', run_name='__main__')"
        output = project.run("python", "-c", script, ok=False, MLFLOW_TRACKING_URI=uri)
    assert "no answer in 1 s. The models and metrics are saved" in output


def test_an_experiment_in_a_copy_finds_the_corpus_and_leaves_the_workspace_alone(project):
    before = project.metrics("rnn"), project.run("git", "rev-parse", "rnn")
    output = project.run("dvc", "exp", "run", "--temp", "-n", "wide", "-S", "model.units=20")
    assert "rnn: logged a new MLflow run" in output
    assert sorted(project.query("select name from runs")) == [("ngram",), ("rnn",), ("rnn (wide)",)]
    assert (project.metrics("rnn"), project.run("git", "rev-parse", "rnn")) == before
    assert len(list((project.root / "mlartifacts").rglob("samples.txt"))) == 2
    changes = json.loads(project.run("dvc", "metrics", "diff", "HEAD", "wide", "--json"))
    assert changes["metrics/rnn.json"]["test_perplexity"]["diff"] != 0


def test_an_experiment_on_seq_len_does_not_rebuild_the_vocabulary(project):
    before = project.metrics("rnn")
    output = project.run(
        "dvc", "exp", "run", "-S", "train.seq_len=4", "-S", "train.weight_decay=1e-5"
    )
    assert "Stage 'vocab' didn't change" in output
    assert "Running stage 'train@rnn'" in output
    assert project.metrics("rnn") != before


def test_a_copied_project_keeps_its_mlflow_artifacts_to_itself(project):
    copy = Project(shutil.copytree(project.root, project.root.with_name("copy")))
    copy.run("python", "-c", "from nextword.tracking.database import *; follow_move()")
    folders = [uri for (uri,) in copy.query("select artifact_uri from runs")]
    assert {uri.startswith((copy.root / "mlartifacts").as_uri()) for uri in folders} == {True}


def test_the_baselines_and_the_analysis_settings_retrain_nothing(project):
    project.set("ngram.max_tokens", 1000)
    project.set("analysis.targets", 50)
    assert project.repro("report") == {"ngram", "analyze@rnn", "report"}
    assert (
        "ngram counted only 1,000 of the" in (project.root / "data/report/report.html").read_text()
    )


def test_an_edit_to_the_corpus_is_noticed_and_a_new_test_text_retrains_nothing(project):
    project.repro("evaluate@rnn")
    with project.corpus.open("a") as corpus:
        corpus.write("\none more text 8")  # its hash puts it in the test split
    assert project.repro("evaluate@rnn") == {"normalize", "vocab", "evaluate@rnn"}
