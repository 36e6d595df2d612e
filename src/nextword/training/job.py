"""Training a project's entries: from its params and tokens to a model and a record on disk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from nextword.model.devices import training_dtype
from nextword.model.folder import TrainedModel, save_model
from nextword.project.code import describe_code
from nextword.project.errors import NextwordError
from nextword.project.files import digest, write_json
from nextword.project.layout import CHECKPOINTS, TOKENS, real_root
from nextword.project.params import Params, Run
from nextword.tasks.registry import TASKS
from nextword.tasks.task import Batches, Task
from nextword.tokens.store import Store, training_data_hash
from nextword.training.checkpoint import Checkpoint
from nextword.training.history import History
from nextword.training.loop import train
from nextword.training.process_group import ProcessGroup
from nextword.training.progress import Display
from nextword.training.record import TrainingRecord


@dataclass(frozen=True)
class Job:
    params: Params
    task: Task
    store: Store[Any]
    data_hash: str
    group: ProcessGroup

    @classmethod
    def load(cls, params: Params, group: ProcessGroup) -> Job:
        task = TASKS[params.task]
        return cls(params, task, task.load_store(TOKENS), training_data_hash(TOKENS), group)

    def run(self, name: str) -> Run:
        return self.task.settle(self.params.entry(name), self.store)

    def batches(self, name: str) -> Batches:
        return self.task.batches(self.store, self.run(name))

    def checkpoint_path(self, name: str) -> Path:
        return (
            real_root() / CHECKPOINTS / f"{run_key(self.run(name), self.data_hash, self.group)}.pt"
        )

    def device(self, name: str) -> str:
        dtype = training_dtype(self.group.device, self.params.entry(name).mixed_precision)
        return f"{self.group.device.type}, {str(dtype).removeprefix('torch.')}"

    def train_and_save(
        self, name: str, display: Display, checkpoint: Checkpoint, model: Path, record: Path
    ) -> History:
        """The main process alone writes, and the record last."""
        run = self.run(name)
        network, history = train(self.task, self.store, run, self.group, display, checkpoint)
        found = TrainingRecord(
            data_hash=self.data_hash,
            parameters=network.count_parameters(),
            device=self.device(name),
            tokens=history.tokens,
            seconds=round(history.seconds, 2),
            estimated_seconds=history.estimated_seconds,
            run=run,
            left_to_auto=self.params.entry(name).left_to_auto,
            unit=history.unit,
            step_tokens=self.batches(name).step_targets,
            fit=history.fit,
            curve=history.curve,
            key=checkpoint.path.stem,
        )
        if self.group.is_main:
            save_model(TrainedModel(network, self.store.vocabulary, self.task.name), model)
            write_json(record, found.model_dump())
        return history

    def check_agreement(self, name: str) -> None:
        if len(set(self.group.gather((self.run(name).model_dump_json(), self.data_hash)))) > 1:
            raise NextwordError("the machines have different params or tokens: pull on each")


def run_key(run: Run, data_hash: str, group: ProcessGroup) -> str:
    """A hash of all that decides the weights."""
    setup = f"{torch.__version__} {np.__version__} {group.device.type} {group.size}"
    return digest(run.model_dump_json(), data_hash, setup, describe_code("train"))[:20]
