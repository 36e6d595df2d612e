"""Check the GPU path against the CPU: `python -m nextword.gpu_check`. Needs no DVC or MLflow."""

import copy
import math
import multiprocessing
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np
import torch

from nextword.model.devices import (
    choose_device,
    mixed_precision,
    set_up_for_training,
    training_dtype,
)
from nextword.model.encoder import Architecture
from nextword.model.folder import TrainedModel, load_model, save_model
from nextword.model.gpus import count_gpus
from nextword.model.network import LanguageModel
from nextword.model.predictor import Predictor
from nextword.project.errors import NextwordError, one_line_errors
from nextword.project.params import Cell, Entry, Run
from nextword.synthetic import markov_store
from nextword.tasks.language import LANGUAGE, NextWordLoss
from nextword.tokens.batching import exact_windows
from nextword.tokens.store import Store
from nextword.training.checkpoint import Checkpoint
from nextword.training.loop import train
from nextword.training.process_group import ProcessGroup
from nextword.training.progress import Display


@dataclass(frozen=True)
class Finding:
    what: str
    difference: float  # relative
    tolerance: float

    @property
    def passed(self) -> bool:
        return self.difference <= self.tolerance


def made_up_store() -> Store:
    return markov_store(words=2000, texts=4000, seed=0)[0]


def perplexity(network: LanguageModel, store: Store) -> float:
    return Predictor(network).score(store.valid).perplexity


def check(device: torch.device, runs: list[Run], store: Store) -> Iterator[Finding]:
    set_up_for_training(device)
    for run in runs:
        yield from _one_step(device, run, store)
    with tempfile.TemporaryDirectory() as folder:
        yield from _training(device, runs, store, Path(folder))


def _one_step(device: torch.device, run: Run, store: Store) -> Iterator[Finding]:
    torch.manual_seed(0)
    network = LanguageModel(Architecture.of(run, len(store.vocabulary))).train()
    loss, gradient = _loss_and_gradient(network, store, run, torch.device("cpu"), torch.float32)
    for dtype in dict.fromkeys((torch.float32, training_dtype(device))):
        tolerance = 1e-3 if dtype == torch.float32 else 5e-2
        its_loss, its_gradient = _loss_and_gradient(network, store, run, device, dtype)
        error = float((its_gradient - gradient).norm() / gradient.norm())
        yield Finding(f"{run.cell} loss in {dtype}", abs(its_loss / loss - 1), tolerance / 10)
        yield Finding(f"{run.cell} gradient in {dtype}", error, tolerance)


def _loss_and_gradient(
    network: LanguageModel, store: Store, run: Run, device: torch.device, dtype: torch.dtype
) -> tuple[float, torch.Tensor]:
    network = copy.deepcopy(network).to(device)
    window = next(exact_windows(store.train, 1024, 32))
    with mixed_precision(device, dtype):
        loss, _ = NextWordLoss(network, store, run)(window, None, np.random.default_rng(0))
    gradients = torch.autograd.grad(loss, list(network.parameters()))
    return float(loss.detach()), torch.cat([each.to_dense().flatten().cpu() for each in gradients])


class _Interrupting(Checkpoint):
    """Stops the run as Ctrl-C would, just after a save half-way through."""

    def save(self, snapshot: dict[str, Any]) -> None:
        if snapshot["history"]["step"] >= 50:
            super().save(snapshot)
            raise InterruptedError


def _training(
    device: torch.device, runs: list[Run], store: Store, folder: Path
) -> Iterator[Finding]:
    def trained(run: Run, on: torch.device, checkpoint: Checkpoint | None = None) -> Any:
        return train(
            LANGUAGE, store, run, ProcessGroup(on), Display(run.cell, quiet=True), checkpoint
        )[0]

    scores = []
    for run in runs:
        network = trained(run, device)
        save_model(TrainedModel(network, store.vocabulary), folder / run.cell)
        scores.append(here := perplexity(network, store))
        on_cpu = perplexity(trained(run, torch.device("cpu")), store)
        yield Finding(f"{run.cell} trains as well as on the CPU", abs(here / on_cpu - 1), 0.05)
        path = folder / f"{run.cell}.pt"
        try:
            trained(run, device, _Interrupting(path, every_seconds=0))
            resumed = math.inf
        except InterruptedError:
            resumed = perplexity(trained(run, device, Checkpoint(path)), store)
        yield Finding(f"{run.cell} resumes", abs(resumed / here - 1), 0.01)
    with multiprocessing.get_context("spawn").Pool(1) as process:
        loaded = process.map(_score_without_gpu, [folder / run.cell for run in runs])
    for run, here, there in zip(runs, scores, loaded, strict=True):
        yield Finding(f"{run.cell} scores the same with no GPU", abs(there / here - 1), 1e-4)


def _score_without_gpu(folder: Path) -> float:
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # in time, as this new process has not touched CUDA
    return perplexity(load_model(folder).network, made_up_store())


def main() -> None:
    if not count_gpus():
        raise NextwordError(f"torch {torch.__version__} finds no GPU, so nothing was checked")
    device = choose_device("cuda")
    print(f"{torch.cuda.get_device_name(device)}, torch {torch.__version__}")
    # No dropout: each device would draw its own masks.
    entries = [Entry(cell=cell, layers=2, epochs=2, dropout=0) for cell in get_args(Cell)]
    store = made_up_store()
    runs = [LANGUAGE.settle(entry, store) for entry in entries]
    failures = 0
    for finding in check(device, runs, store):
        failures += not finding.passed
        verdict = "ok" if finding.passed else "FAILED"
        print(
            f"{verdict:<7}{finding.what}: {finding.difference:.1e}, limit {finding.tolerance:.0e}"
        )
    if failures:
        raise NextwordError(f"{failures} checks failed")


if __name__ == "__main__":
    with one_line_errors():
        main()
