"""Real kills, full disks and several processes."""

import json
import os
import shutil
import signal
import sys

import psutil
import pytest

from sandbox import Project, all_gone, killed_afterwards, wait_until

pytestmark = pytest.mark.slow
OFTEN = {"NEXTWORD_CHECKPOINT_SECONDS": "0.02"}
EVERY_STEP = {"NEXTWORD_CHECKPOINT_SECONDS": "0"}
REPRO = ("dvc", "repro", "-s", "-f", "train@lstm")
TRAIN = ("python", "stages/train.py", "lstm")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    models = {"lstm": {"cell": "lstm", "epochs": 3, "dropout": 0.1, "seq_len": 4}}
    project = Project.create(tmp_path_factory.mktemp("faults") / "a", models=models)
    project.stage("check")
    project.stage("normalize")
    project.stage("vocab")
    return project


@pytest.fixture(autouse=True)
def no_checkpoints(project):
    for path in checkpoints(project, "*"):
        path.unlink()


@pytest.fixture(scope="module")
def unbroken(project):
    project.run(*TRAIN)
    return result(project)


def result(project):
    record = json.loads((project.root / "data/training/lstm.json").read_text())
    weights = (project.root / "data/models/lstm/weights.safetensors").read_bytes()
    return weights, record["curve"], record["tokens"]


def checkpoints(project, pattern="*.pt"):
    return list((project.root / ".nextword/checkpoints").glob(pattern))


def wait_for_a_new_checkpoint(project):
    def stamps():
        return [path.stat().st_mtime_ns for path in checkpoints(project)]

    before = stamps()
    wait_until(lambda: stamps() != before)


def test_a_run_killed_again_and_again_ends_with_the_same_bytes(project, unbroken):
    # Only DVC is killed: the stage must notice and stop, not finish behind its back.
    with killed_afterwards(project.start(*REPRO, **EVERY_STEP)) as dvc:
        wait_for_a_new_checkpoint(project)
        stage = psutil.Process(dvc.pid).children()
        dvc.kill()
        all_gone(stage)
    assert not (project.root / "data/models/lstm").exists()

    with killed_afterwards(project.start(*TRAIN, **EVERY_STEP)) as stage:
        wait_for_a_new_checkpoint(project)
        while stage.poll() is None:  # until it is caught in the middle of a write
            wait_until(lambda: checkpoints(project, ".*.partial"))
            stage.send_signal(signal.SIGSTOP)
            os.waitpid(stage.pid, os.WUNTRACED)
            if checkpoints(project, ".*.partial"):
                break
            stage.send_signal(signal.SIGCONT)
    assert checkpoints(project, ".*.partial")

    with killed_afterwards(project.start(*TRAIN, **OFTEN)) as stage:
        next(line for line in stage.stdout if "epoch 1 of 3" in line)
        stage.send_signal(signal.SIGINT)
        assert stage.stdout.read().endswith("interrupted\n")

    assert "resuming from step" in project.run(*REPRO)
    assert result(project) == unbroken
    assert checkpoints(project, ".*.partial") == []


def test_a_model_trained_by_hand_can_be_committed_to_dvc(project):
    shutil.rmtree(project.root / "data/code")
    project.run(*TRAIN)
    project.run("dvc", "commit", "-f", "train@lstm")
    project.stage("check")
    assert project.repro("-s", "train@lstm") == set()


def test_a_full_disk_is_one_line_and_leaves_no_part_of_an_output(project):
    # A limit on file size makes writes fail part-way, as a full disk does.
    def limited(*command, **env):
        return project.run("sh", "-c", 'ulimit -f 4; exec "$@"', "-", *command, ok=False, **env)

    before = sorted(project.root.glob("data/**/*"))
    assert "error: could not write data/normalized" in limited("python", "stages/normalize.py")
    assert "error: could not write data/tokens" in limited("python", "stages/vocab.py")
    assert "File too large" in limited(*TRAIN, **OFTEN).splitlines()[-1]
    assert sorted(project.root.glob("data/**/*")) == before
    assert checkpoints(project, "*.pt*") == []


def test_two_processes_resume_to_the_same_bytes_and_match_one(project, unbroken):
    project.set("train.processes", 2)
    try:
        project.run(*TRAIN)
        together = result(project)
        with killed_afterwards(project.start(*REPRO, **OFTEN)) as dvc:
            wait_for_a_new_checkpoint(project)
            processes = psutil.Process(dvc.pid).children(recursive=True)
            assert len(processes) == 3
            os.killpg(dvc.pid, signal.SIGKILL)
            all_gone(processes)
        assert "resuming from step" in project.run(*REPRO)
    finally:
        project.set("train.processes", 1)
    assert result(project) == together
    assert together[0] != unbroken[0]
    perplexities = [curve[-1]["valid_perplexity"] for _, curve, _ in (together, unbroken)]
    assert perplexities[0] == pytest.approx(perplexities[1], rel=0.03)


REPLICAS = """
import sys, numpy, safetensors.torch, torch
from pathlib import Path
from nextword.project.params import Entry
from nextword.synthetic import markov_store
from nextword.tasks.language import LANGUAGE
from nextword.training import loop, process_group, progress

store, _ = markov_store(words=20, texts=40, seed=0)
seen = numpy.zeros(store.train.size, int)
read = type(store.train).read
def counting(texts, window):
    if texts is store.train and torch.is_grad_enabled():
        for start, length in zip(window.starts, window.lengths):
            seen[start : start + length] += 1
    return read(texts, window)
type(store.train).read = counting

with process_group.join_group("cpu") as us:
    run = LANGUAGE.settle(Entry(cell="gru", embedding=8, units=8, epochs=1, seq_len=16), store)
    network, _ = loop.train(LANGUAGE, store, run, us, progress.Display("", quiet=True))
    one, other = us.gather(safetensors.torch.save(network.state_dict()))
    shares = us.gather(seen)
    assert one == other
    assert (sum(shares) == 1).all()
    assert 0 < shares[1].sum() < shares[0].sum()
    print("agreed")
"""


def test_under_torchrun_replicas_agree_and_uneven_shards_use_each_token_once(project):
    """Long texts get batches of one row, which leave the second process nothing to do."""
    (project.root / "replicas.py").write_text(REPLICAS)
    place = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    output = project.run(
        "torchrun", *place, "--nproc-per-node=2", "replicas.py", GLOO_SOCKET_IFNAME=loopback
    )
    assert output.count("agreed") == 2
