"""A project that `nextword init` made, and its model at work: in the docs' examples, in MLflow."""

import json
import os
import re
import shutil
import signal
import socket
import urllib.error
import urllib.request

import psutil
import pytest
from ruamel.yaml import YAML

import nextword
from nextword.project.params import Params

from sandbox import COPIED, TINY, Project, accepts, free_port, killed_afterwards, wait_until
from support import ROOT, code_blocks, sentences

pytestmark = pytest.mark.slow
# Their examples need other models, and the tests of those, in tests/commands/, run them.
OTHER_MODELS = ("labels", "translation", "conditions")
DOCS = sorted(page for page in ROOT.glob("docs/*.md") if page.stem not in OTHER_MODELS)
PAGES = [ROOT / "README.md", *DOCS]
# These install, train for minutes or serve. Other tests, and .ci/run, do the same on less text.
ELSEWHERE = re.compile(r"^(make|pip|python -m venv|git|dvc|torchrun|MLFLOW|curl|uv)", re.M)


KEEPS_THE_INDEX = """
import pandas
frame = pandas.DataFrame({"text": ["a", "b"]}, index=[7, 3])
assert served.predict(frame).text.to_dict() == {7: "a", 3: "b"}
"""
RUNS_ITS_OWN_CODE = """
import sys, mlflow
mlflow.set_tracking_uri("sqlite:///mlflow.db")
mlflow.pyfunc.load_model(sys.argv[1]).predict({"text": ["a"]})
print(sys.modules["nextword.inference.api"].__file__)
"""


def examples(language):
    return [block for page in PAGES for block in code_blocks(page, language)]


class Installed(Project):
    """Runs a copy of nextword that lies outside the project, as an installed one does."""

    @property
    def package(self):
        return self.root.parent / "installed/src/nextword"

    def environment(self, **extra):
        return super().environment(**extra) | {"PYTHONPATH": str(self.package.parent)}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Installed(tmp_path_factory.mktemp("init") / "my project")
    for name in COPIED:
        (target := project.root.parent / "installed" / name).parent.mkdir(
            parents=True, exist_ok=True
        )
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, target)
    project.root.mkdir()
    (project.root.parent / "corpus.txt").write_text("\n".join(sentences(9)))
    (project.root / "notes [1].txt").write_text("\n".join(sentences(400)))
    project.run("nextword", "init", ".", "--corpus", "notes [1].txt")
    assert project.run("git", "status", "--porcelain") == ""
    shutil.copy(project.root.parent / "corpus.txt", project.root)
    (project.root / "reviews.csv").write_text("stars,review\n5,A quiet fox\n")
    for section in ("model", "train"):
        project.set(section, TINY[section])
    project.set("models", {"lstm": {"cell": "lstm"}})
    assert {"train@lstm", "report"} <= project.repro()
    return project


@pytest.fixture(scope="module")
def model_uri(project):
    ((run_id,),) = project.query("select run_uuid from runs where name = 'lstm'")
    return f"runs:/{run_id}/model"


def test_init_overwrites_nothing(project):
    assert "already has params.yaml" in project.run("nextword", "init", ".", ok=False)
    assert "does not exist" in project.run("nextword", "init", "new", "--corpus", "no", ok=False)
    assert not (project.root / "new").exists()


def test_a_change_to_the_installed_code_reruns_the_stages_it_affects(project):
    with (project.package / "analysis/memory.py").open("a") as code:
        code.write("# an upgrade\n")
    assert project.repro() == {"analyze@lstm"}


def test_the_python_examples_run(project):
    assert len(examples("python")) >= 5
    (project.root / "examples.py").write_text("\n".join(examples("python")))
    project.run("nextword", "export", "data/models/lstm")
    with (project.root / "examples.py").open("a") as script:
        script.write(KEEPS_THE_INDEX)
    project.run("python", "examples.py")
    assert project.query("select name, version from model_versions") == [("my-model", 1)]


def test_a_logged_model_runs_the_code_that_it_carries(project, model_uri):
    assert "nextword.zip/nextword/" in project.run("python", "-c", RUNS_ITS_OWN_CODE, model_uri)


def test_the_shell_examples_run(project):
    blocks = [block for block in examples("sh") if not ELSEWHERE.search(block)]
    assert len(blocks) >= 4

    project.run("bash", "-euo", "pipefail", "-c", "\n".join(blocks))


@pytest.mark.parametrize("example", examples("yaml"))
def test_the_params_examples_are_valid(example):
    assert Params.model_validate(YAML(typ="safe").load(example)) != Params()


def test_mlflow_serves_all_three_tasks_and_refuses_bad_requests(project, model_uri):
    port, model = free_port(), nextword.load(project.root / "data/models/lstm")

    def post(body):
        url, kind = f"http://127.0.0.1:{port}/invocations", {"Content-Type": "application/json"}
        try:
            with urllib.request.urlopen(urllib.request.Request(url, body.encode(), kind)) as answer:
                return json.load(answer)["predictions"]
        except urllib.error.HTTPError as refusal:
            return f"{refusal.code} {refusal.read().decode()}"

    def ask(*texts, **params):
        return post(
            json.dumps({"dataframe_records": [{"text": t} for t in texts], "params": params})
        )

    serve = f"mlflow models serve -m {model_uri} --env-manager local -p {port}".split()
    with killed_afterwards(
        project.start(*serve, MLFLOW_TRACKING_URI="sqlite:///mlflow.db")
    ) as server:
        next(line for line in server.stdout if "startup complete" in line)
        wait_until(lambda: accepts(port))
        texts = ["the old fox", "", "007", "NA"]
        assert ask(*texts, words=True) == [each.record(True) for each in model.score_all(texts)]
        (found,) = ask("the o", task="predict", complete=True)
        assert found == {"next_words": [{"word": "old", "probability": 1, "ends": False}]}
        (found,) = ask("the zebra", task="generate", samples=2, seed=3, temperature=1)
        expected = model.generate("the zebra", nextword.Decoding(samples=2, temperature=1), 3)
        assert found["continuations"] == [each.text for each in expected.continuations]
        assert found["unknown_prompt_words"] == ["zebra"]
        assert (
            "next_words"
            in post(re.search(r"curl .*? -d '(.*?)'", "".join(examples("sh")), re.DOTALL)[1])[0]
        )
        for refusal, cause in [
            (ask("a", task="sing"), "task is 'sing'"),
            (ask("a", task="generate", temperature=-1.0), "temperature is -1.0"),
            (ask("a", task="generate", samples=99_999), "words at most"),
            (ask("a", task="predict", top=0), "top is 0"),
            (ask("a", None), ""),
            (post('{"dataframe_records": [{"words": "a"}]}'), "text"),
            (post("{"), "JSON"),
        ]:
            assert refusal.startswith("400")
            assert cause in refusal
        assert len(ask("a")) == 1


LIVE = {"NEXTWORD_LIVE_SECONDS": "0", "NEXTWORD_CHECKPOINT_SECONDS": "0.05"}
TRAIN = ("python", "stages/train.py", "lstm")
NEWEST = "(select run_uuid from runs order by start_time desc limit 1)"


def test_curves_appear_while_a_run_trains_and_none_is_doubled_after_a_kill(project):
    def steps():
        curve = f"select step from metrics where key = 'curve/clipped' and run_uuid = {NEWEST}"
        return sorted(step for (step,) in project.query(curve))

    def newest():
        return project.query(f"select run_uuid, status from runs where run_uuid = {NEWEST}")[0]

    project.set("train.epochs", 3)
    before = newest()
    with killed_afterwards(project.start(*TRAIN, **LIVE)) as stage:
        next(line for line in stage.stdout if "epoch 1 of 3" in line)
        stage.send_signal(signal.SIGSTOP)  # a long run, without the wait
        wait_until(lambda: newest() != before and steps(), every=0.1)
        run_id, status = newest()
        assert status == "RUNNING"
    wait_until(lambda: newest() == (run_id, "KILLED"), every=0.1)
    project.repro()
    assert newest() == (run_id, "FINISHED")
    record = json.loads((project.root / "data/training/lstm.json").read_text())
    assert steps() == [point["step"] for point in record["curve"]]
    duration = project.query(f"select end_time - start_time from runs where run_uuid = {NEWEST}")
    assert duration == [(round(1000 * record["seconds"]),)]


def test_training_ends_while_a_silent_server_still_holds_its_follower(project):
    project.set("train.epochs", 4)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        server = {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        patience = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "600"}
        with killed_afterwards(project.start(*TRAIN, **LIVE, **server, **patience)) as stage:
            next(line for line in stage.stdout if "epoch 1 of 4" in line)
            stage.send_signal(signal.SIGSTOP)
            (follower,) = psutil.Process(stage.pid).children()
            with silent.accept()[0]:
                stage.send_signal(signal.SIGCONT)
                assert stage.wait(60) == 0
                assert follower.is_running()
                os.kill(follower.pid, signal.SIGKILL)
