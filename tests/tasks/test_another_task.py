"""A second task, written here alone, goes through the real stages: does a text have a fox in it?"""

import json
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import nextword
from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.metrics import ACCURACY
from nextword.model.encoder import Encoder
from nextword.project.layout import TOKENS
from nextword.project.params import Params
from nextword.tasks.registry import TASKS
from nextword.tasks.task import Baseline, Batches, Task
from nextword.tokens.store import load_texts
from nextword.tokens.texts import Window

from support import sentences, small_run


class Classifier(Encoder):
    def __init__(self, shape):
        super().__init__(shape)
        self.head = nn.Linear(self.recurrent.width, 2)

    def forward(self, ids):
        return self.head(self.recurrent(self.embed(ids), None)[0].amax(0))


@dataclass
class Chosen:
    numbers: np.ndarray

    @property
    def size(self):
        return len(self.numbers)

    def share(self, rank, processes):
        return Chosen(self.numbers[rank::processes])


def labelled(texts, vocabulary, numbers=slice(None)):
    window = Window(texts.bounds[:-1][numbers], np.diff(texts.bounds)[numbers])
    ids = torch.from_numpy(texts.read(window).inputs)
    return ids, (ids == vocabulary.ids["fox"]).any(0).long()


class Loss(nn.Module):
    def __init__(self, network, store, run):
        super().__init__()
        self.network, self.store = network, store

    def forward(self, chosen, state, random):
        ids, labels = labelled(self.store.train, self.store.vocabulary, chosen.numbers)
        return nn.functional.cross_entropy(self.network(ids), labels, reduction="sum"), None


def batches(store, run):
    count = len(store.train.bounds) - 1
    return Batches(
        count, 8, lambda random: map(Chosen, np.array_split(random.permutation(count), 70))
    )


@torch.no_grad()
def measure(network, vocabulary, normalized, split):
    ids, labels = labelled(load_texts(TOKENS, split, vocabulary), vocabulary)
    logits = network(ids)
    losses = nn.functional.cross_entropy(logits, labels, reduction="none").numpy()
    correct = (logits.argmax(1) == labels).double().numpy()
    sums = {"loss": losses, "correct": correct, "targets": correct**0, "seen": correct * 0}
    return Evaluation((ACCURACY,), sums, losses)


def validate(network, store, rank, processes):
    sums = measure(network, store.vocabulary, None, "valid").sums
    return {name: each[rank::processes].sum() for name, each in sums.items()}


def baseline(store, params):
    def never(ids):
        return torch.tensor([1.0, 0.0]).expand(ids.shape[1], 2)

    return Baseline(
        1, store.train.size, partial(measure, never, store.vocabulary), lambda path: None
    )


FOX = Task(
    name="fox",
    metric=ACCURACY,
    settle=lambda entry, store: small_run(**entry.model_dump(exclude=entry.left_to_auto)),
    network=Classifier,
    initialize=lambda network, store: None,
    batches=batches,
    loss=Loss,
    validate=validate,
    finish=lambda network, store: None,
    evaluate=lambda model, *split: measure(model.network, model.vocabulary, *split),
    baseline=baseline,
)


def test_it_is_trained_resumed_compared_and_reported(tmp_path, monkeypatch, capsys):
    def stage(name, *model):
        import_module(f"nextword.stages.{name}").main(params, *model)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(TASKS, FOX.name, FOX)
    monkeypatch.setenv("NEXTWORD_CHECKPOINT_SECONDS", "0.01")
    Path("a.txt").write_text("\n".join(sentences(600)))
    entry = {"cell": "gru", "embedding": 8, "units": 8, "learning_rate": 0.02, "device": "cpu"}
    params = Params.model_validate({"corpus": {"path": "a.txt"}, "models": {"gru": entry}})
    for name in ("normalize", "vocab"):
        stage(name)
    params = params.model_copy(update={"task": "fax"})
    with pytest.raises(nextword.NextwordError, match="should be one of: language, fox"):
        stage("ngram")
    params = params.model_copy(update={"task": "fox"})
    stage("ngram")
    weights = []
    for _ in range(2):
        stage("train", "gru")
        weights.append(Path("data/models/gru/weights.safetensors").read_bytes())
    for name in ("evaluate", "generate", "analyze"):
        stage(name, "gru")
    stage("report")
    stage("track")

    output = capsys.readouterr().out
    assert "resuming from step" in output
    assert weights[0] == weights[1]
    assert json.loads(Path("metrics/gru.json").read_text()) == {
        "valid_accuracy": 1,
        "test_accuracy": 1,
    }
    assert "gru is the best, with a test accuracy of 100.0%." in output
    assert "points higher than ngram, and that holds" in output
    assert "gru: logged a new MLflow run" in output
    assert "Perplexity" not in Path("data/report/report.html").read_text()
    with pytest.raises(nextword.NextwordError, match="is a model for the task fox, not language"):
        nextword.load("data/models/gru")
