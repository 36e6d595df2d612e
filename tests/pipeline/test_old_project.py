"""A project of commit 62cac96 is upgraded, rerun, shared and put under CI. Each test builds on the
last."""

import re

import pytest
from ruamel.yaml import YAML

from sandbox import Project, Upgraded

pytestmark = pytest.mark.slow
MY_STAGE = """\
  mine:
    cmd: ${python} -c "import nextword"
    deps: [data/example, "${src}/model", data/models/lstm]

plots:
"""
LOAD = """
import mlflow
mlflow.set_tracking_uri("sqlite:///mlflow.db")
print(mlflow.pyfunc.load_model("models:/my-model/1").predict({"text": ["the fox"]}).columns)
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.released(tmp_path_factory.mktemp("old"), "62cac96")
    pipeline = project.root / "dvc.yaml"
    pipeline.write_text(pipeline.read_text().replace("plots:\n", MY_STAGE))
    project.set("models", {"lstm": {"cell": "lstm"}})
    return project


def artifacts(project):
    files = (project.root / "mlartifacts").rglob("*")
    return {file: file.read_bytes() for file in files if file.is_file()}


def run_step(clone, name, **options):
    """One `run:` block of the project's workflow, as GitHub starts it for a pull request."""
    workflow = YAML().load(clone.root / ".github/workflows/nextword.yml")
    (step,) = [s for s in workflow["jobs"]["check"]["steps"] if s.get("name", "").startswith(name)]
    github = {
        "BASE": "origin/base",
        "GITHUB_EVENT_NAME": "pull_request",
        "GITHUB_STEP_SUMMARY": str(clone.root.parent / "summary.md"),
    }
    return clone.run("bash", "-eo", "pipefail", "-c", step["run"], **github | options)


def clone_of(project, name):
    project.commit()
    project.run("git", "clone", "-q", ".", f"../{name}")
    return Upgraded(project.root.with_name(name))


def test_until_it_is_upgraded_dvc_stops_with_one_line(project):
    output = project.run("dvc", "repro", ok=False)
    assert len(re.findall(r"^error: .*run `nextword upgrade`", output, re.MULTILINE)) == 1
    assert output.count("Running stage") == 1


def test_it_then_retrains_and_keeps_its_runs_and_its_registered_model(project):
    runs = "select run_uuid, name, status, lifecycle_stage from runs"
    old_runs, old_metrics = set(project.query(runs)), set(project.query("select * from metrics"))
    old_files = artifacts(project)
    project.run("nextword", "upgrade")
    assert {"normalize", "train@lstm", "report", "mine"} <= project.repro()
    assert sorted(run[1] for run in set(project.query(runs)) - old_runs) == ["lstm", "ngram"]
    assert old_runs < set(project.query(runs))
    assert old_metrics < set(project.query("select * from metrics"))
    assert old_files.items() < artifacts(project).items()
    assert "ranking_score" in project.run("python", "-c", LOAD)


def test_the_workflow_says_that_the_corpus_is_missing(project):
    output = run_step(clone_of(project, "bare"), "Get the corpus", ok=False)
    assert "data/raw/corpus.txt does not exist" in output
    assert "::error::The corpus is missing" in output


def test_the_corpus_travels_and_the_workflow_fails_a_worse_model(project):
    text = (project.root / "data/raw/corpus.txt").read_bytes()
    readme = (project.root / "README.md").read_text()
    recipe = re.findall(r"```sh\n(.*?)```", readme, re.DOTALL)[-1].replace("my-text", "corpus")
    project.run("bash", "-ec", recipe.replace("s3://my-bucket/my-project", "../remote"))
    project.run("git", "grep", "-q", "heron", "HEAD", ok=False)
    project.run("git", "branch", "base")
    assert "Passed" in run_step(project, "Check", GITHUB_EVENT_NAME="push", BASE="0" * 40)
    project.set("vocab.max_word", 8)
    clone = clone_of(project, "runner")
    run_step(clone, "Get the corpus")
    for copy in (project.root / "data/raw", clone.root / "shared-corpus"):
        assert (copy / "corpus.txt").read_bytes() == text
    assert "from before an edit to vocab" in run_step(clone, "Check", ok=False)
    assert "Running stage 'train@lstm'" in run_step(clone, "Reproduce")
    run_step(clone, "Check", ok=False)
    assert re.search(r"\| lstm .* WORSE \|", (clone.root.parent / "summary.md").read_text())
