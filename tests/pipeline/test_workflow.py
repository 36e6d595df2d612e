"""One project, used as people use it, with real DVC and MLflow. Each test builds on the last."""

import json
import re
import shutil
import urllib.request
from itertools import pairwise

import pytest

from sandbox import Project, accepts, free_port, killed_afterwards, wait_until
from support import CELLS

pytestmark = pytest.mark.slow

PER_MODEL = ("train", "evaluate", "generate", "analyze")
COMPARED = ("ngram", *CELLS)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("work") / "my project")
    output = project.run(*project.make("repro"))
    assert "Warning" not in output
    ran = set(re.findall(r"Running stage '(.+)'", output))
    shared = {"check", "example", "normalize", "vocab", "ngram", "report", "track"}
    assert ran == shared | {f"{stage}@{name}" for stage in PER_MODEL for name in CELLS}
    return project


def runs(project):
    return sorted(name for (name,) in project.query("select name from runs"))


def diff(project, *revisions):
    return json.loads(project.run("dvc", "metrics", "diff", *revisions, "--json"))


def assert_diff_is_current(project, one, other):
    (metrics,) = diff(project, one, other).values()
    found = metrics["test_perplexity"]
    assert found["old"] == project.metrics(one)["test_perplexity"]
    assert found["new"] == project.metrics(other)["test_perplexity"]


def test_metrics_show_is_the_table(project):
    lines = project.run("dvc", "metrics", "show").splitlines()
    assert max(map(len, lines)) <= 120
    rows = [dict(zip(lines[0].split(), line.split(), strict=True)) for line in lines[1:] if line]
    assert {row["Path"]: float(row["valid_perplexity"]) for row in rows} == {
        f"metrics/{name}.json": project.metrics(name)["valid_perplexity"] for name in COMPARED
    }


def test_models_are_compared_by_name(project):
    assert_diff_is_current(project, "rnn", "gru")
    assert_diff_is_current(project, "gru", "lstm")
    output = project.run(*project.make("compare"))
    assert re.findall(r"(\w+) -> (\w+)", output) == list(pairwise(COMPARED))
    assert all(str(project.metrics(name)["test_perplexity"]) in output for name in COMPARED)


def test_the_curves_are_one_chart_with_a_colour_a_model(project):
    chart = json.loads(project.run("dvc", "plots", "show", "--show-vega", "metrics/curves.csv"))
    assert {point["model"] for point in chart["data"]["values"]} == set(CELLS)
    assert chart["spec"]["encoding"]["color"]["field"] == "model"
    assert (project.root / "metrics/curves.png").read_bytes().startswith(b"\x89PNG")


def test_git_add_stages_none_of_the_users_text(project):
    assert "zesty" in project.corpus.read_text()
    project.commit()
    files = project.run("git", "ls-files").splitlines()
    assert {"dvc.lock", "metrics/lstm.json"} <= set(files)
    assert [file for file in files if file.startswith(("data", "ml"))] == ["data/raw/.gitkeep"]
    project.run("git", "grep", "-q", "zesty", ok=False)


def test_make_ui_serves_whole_runs(project):
    port = free_port()

    def get(path, body=None):
        data = body and json.dumps(body).encode()
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}/{path}", data, headers)
        return urllib.request.urlopen(request, timeout=60).read().decode()

    with killed_afterwards(project.start(*project.make("ui", f"PORT={port}"))) as server:
        next(line for line in server.stdout if "startup complete" in line)
        wait_until(lambda: accepts(port))
        found = json.loads(get("api/2.0/mlflow/runs/search", {"experiment_ids": ["1"]}))["runs"]
        assert sorted(run["info"]["run_name"] for run in found) == sorted(COMPARED)
        name, run_id = found[0]["info"]["run_name"], found[0]["info"]["run_id"]
        data = {
            kind: {i["key"]: i["value"] for i in items} for kind, items in found[0]["data"].items()
        }
        assert project.metrics(name).items() <= data["metrics"].items()
        assert (data["params"]["units"], data["params"]["vocab.max_word"]) == ("12", "50000")
        assert data["tags"]["mlflow.source.git.commit"] in project.run("git", "rev-list", "HEAD")
        assert len(data["tags"]["nextword.data_hash"]) == 64
        curve = (
            f"metrics/get-history?run_id={run_id}&metric_key=curve/train_perplexity&max_results=99"
        )
        assert len(json.loads(get(f"api/2.0/mlflow/{curve}"))["metrics"]) > 20
        assert "the old" in get(f"get-artifact?path=samples.txt&run_uuid={run_id}")
        assert "<h1>" in get(f"get-artifact?path=report.html&run_uuid={run_id}")
        uri = f"http://127.0.0.1:{port}"
        output = project.stage("track", MLFLOW_TRACKING_URI=uri)
        assert output.count("already in MLflow") == 4


def test_a_forced_rerun_keeps_the_users_file_and_repeats_every_byte(project):
    weights = project.root / "data/models/gru/weights.safetensors"
    before = project.corpus.read_bytes(), weights.read_bytes()
    assert project.repro("-f", "train@gru") == {"example", "normalize", "vocab", "train@gru"}
    assert (project.corpus.read_bytes(), weights.read_bytes()) == before


def test_a_prompt_reruns_no_training_and_adds_no_run(project):
    project.set("generate.prompts", ["a sleepy heron"])
    assert project.repro() == {"report", *(f"generate@{name}" for name in CELLS)}
    assert runs(project) == sorted(COMPARED)
    logged = list((project.root / "mlartifacts").rglob("samples.txt"))
    assert ["a sleepy heron" in path.read_text() for path in logged] == [True] * 3
    assert project.repro() == set()


def test_a_dead_server_fails_tracking_alone_and_a_deleted_store_is_rebuilt(project):
    uri = f"http://me:secret@127.0.0.1:{free_port()}"
    output = project.run("dvc", "repro", ok=False, MLFLOW_TRACKING_URI=uri)
    assert re.search(r"could not log to MLflow at http://127.0.0.1:\d+: .*refused", output)
    assert "secret" not in output
    (project.root / "mlflow.db").unlink()
    shutil.rmtree(project.root / "mlartifacts")
    assert project.repro() == set()
    assert runs(project) == sorted(COMPARED)


def test_one_models_units_and_a_fourth_entry_rerun_those_alone(project):
    project.commit()
    before = project.metrics("gru")["test_perplexity"]
    project.set("models.gru.units", 20)
    project.set("models.deep", {"cell": "lstm", "layers": 2})
    stages = {f"{stage}@{name}" for stage in PER_MODEL for name in ("gru", "deep")}
    assert project.repro() == {"report", *stages}
    changes = diff(project)
    assert set(changes) == {"metrics/gru.json", "metrics/deep.json"}
    assert changes["metrics/gru.json"]["test_perplexity"]["old"] == before
    assert_diff_is_current(project, "gru", "deep")
    assert runs(project) == ["deep", "gru", "gru", "lstm", "ngram", "rnn"]
    assert "| deep " in (project.root / "metrics/comparison.md").read_text()


def test_a_second_clone_pulls_the_models_from_a_remote(project):
    project.run("dvc", "remote", "add", "-d", "shared", str(project.root.parent / "remote"))
    project.commit()
    project.run("dvc", "push")
    clone = Project(project.root.parent / "clone")
    project.run("git", "clone", "-q", ".", str(clone.root))
    clone.run("dvc", "pull")
    for path in ("data/models/deep/weights.safetensors", "data/tokens/train.parquet"):
        assert (clone.root / path).read_bytes() == (project.root / path).read_bytes()
    shutil.copy(project.corpus, clone.corpus)
    assert clone.repro("report") == {"example"}
