"""Models train ahead of their stages, on a machine that is said to have two cores."""

import json
import re
import shutil
from itertools import takewhile

import psutil
import pytest

from sandbox import Project, all_gone, killed_afterwards, wait_until

pytestmark = pytest.mark.slow
TWO_CORES = {"OMP_NUM_THREADS": "2"}
NAMES = ("first", "short", "long")
STAGES = [f"train@{name}" for name in NAMES]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    models = {
        "first": {"cell": "rnn"},
        "short": {"cell": "gru"},
        "long": {"cell": "lstm", "epochs": 8, "dropout": 0.1, "seq_len": 4},
    }
    project = Project.create(tmp_path_factory.mktemp("side") / "a", models=models)
    for stage in ("check", "normalize", "vocab"):
        project.stage(stage)
    return project


def weights(project, name):
    return (project.root / f"data/models/{name}/weights.safetensors").read_bytes()


def ahead_of(dvc):
    """Paused once it has started them, so that they get a core however busy the machine is."""
    next(line for line in dvc.stdout if "go ahead with" in line)
    (stage,) = psutil.Process(dvc.pid).children()
    stage.suspend()
    wait_until(lambda: all("nice" not in each.name() for each in stage.children()))
    return stage, {each.cmdline()[-2]: each for each in stage.children()}


def test_a_run_is_taken_over_at_any_point_and_ends_with_the_same_bytes(project):
    often = TWO_CORES | {"NEXTWORD_CHECKPOINT_SECONDS": "0.05"}
    checkpoints = project.root / ".nextword/checkpoints"
    with killed_afterwards(project.start("dvc", "repro", "-s", *STAGES, **often)) as dvc:
        stage, ahead = ahead_of(dvc)
        assert [each.nice() for each in ahead.values()] == [19, 19]
        ahead["long"].suspend()
        all_gone([ahead["short"]])
        before = set(checkpoints.glob("*.pt"))
        ahead["long"].resume()
        wait_until(lambda: set(checkpoints.glob("*.pt")) != before)
        ahead["long"].suspend()
        stage.resume()
        output = "".join(takewhile(lambda line: "long: training on" not in line, dvc.stdout))
        wait_until(lambda: list(checkpoints.glob("*.wanted")))
        ahead["long"].resume()
        output += dvc.stdout.read()
    assert "short: it was trained ahead" in output
    assert re.search(r"long: resuming from step \d+, at \d\d?%", output)
    together = [weights(project, name) for name in NAMES[1:]]

    shutil.rmtree(checkpoints)
    for name in NAMES[1:]:
        assert "resuming" not in project.stage("train", name, **TWO_CORES)
    assert [weights(project, name) for name in NAMES[1:]] == together


def test_only_what_is_out_of_date_goes_ahead_and_it_ends_with_dvc(project):
    project.stage("train", "short", **TWO_CORES)
    shutil.rmtree(project.root / ".nextword/checkpoints")
    project.set("models.first.seed", 1)
    project.set("models.long.epochs", 10_000)
    with killed_afterwards(project.start("dvc", "repro", "-s", STAGES[0], **TWO_CORES)) as dvc:
        stage, ahead = ahead_of(dvc)
        assert list(ahead) == ["long"]
        stage.resume()
        assert dvc.wait() == 0
        all_gone(ahead.values())


def test_a_slow_starter_is_not_started_twice_and_its_record_follows_the_params(project):
    project.set("models.first.seed", 2)
    project.set("models.short.seed", 2)
    project.set("models.long.epochs", 1)
    with killed_afterwards(project.start("dvc", "repro", "-s", *STAGES[:2], **TWO_CORES)) as dvc:
        stage, ahead = ahead_of(dvc)
        ahead["long"].suspend()
        stage.resume()
        stage, again = ahead_of(dvc)
        assert not again
        ahead["long"].resume()
        all_gone([ahead["long"]])
        stage.resume()
        assert dvc.wait() == 0
    project.set("models.long.epochs", 1.0)
    project.set("models.long.learning_rate", 0.008)
    assert "it was trained ahead" in project.stage("train", "long", **TWO_CORES)
    record = json.loads((project.root / "data/training/long.json").read_text())
    assert "learning_rate" not in record["left_to_auto"]
    assert "weight_decay" in record["left_to_auto"]
