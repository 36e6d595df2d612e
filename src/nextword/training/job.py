"""Training a project's entries: from its params and tokens to a model and a record on disk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from nextword.model.devices import training_dtype
from nextword.model.folder import TrainedModel, ancestry_through, load_model, save_model
from nextword.project.code import describe_code
from nextword.project.errors import NextwordError
from nextword.project.files import digest, write_json
from nextword.project.layout import CHECKPOINTS, TOKENS, real_root
from nextword.project.params import Params, Run
from nextword.project.task_settings import is_used
from nextword.tasks.registry import TASKS
from nextword.tasks.task import Batches, Task
from nextword.tokens.ancestry import Ancestor
from nextword.tokens.parents import locate_parent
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

    def left_to_auto(self, name: str) -> list[str]:
        keys = self.params.entry(name).left_to_auto
        return [key for key in keys if is_used(self.task.name, "train", key)]

    def batches(self, name: str) -> Batches:
        return self.task.batches(self.store, self.run(name))

    def checkpoint_path(self, name: str) -> Path:
        run = self.run(name)
        start = digest(locate_parent(run.start_from)) if run.start_from else ""
        key = run_key(run, self.data_hash + start, self.group)
        return real_root() / CHECKPOINTS / f"{key}.pt"

    def device(self, name: str) -> str:
        dtype = training_dtype(self.group.device, self.params.entry(name).mixed_precision)
        return f"{self.group.device.type}, {str(dtype).removeprefix('torch.')}"

    def train_and_save(
        self, name: str, display: Display, checkpoint: Checkpoint, model: Path, record: Path
    ) -> History:
        """The main process alone writes, and the record last."""
        run, parent = self.run(name), None
        ancestry: tuple[Ancestor, ...] = ()
        if run.start_from:
            parent = load_model(folder := locate_parent(run.start_from))
            ancestry = ancestry_through(parent, folder)
            display.say(f"starting from {run.start_from}")
        network, history = train(
            self.task, self.store, run, self.group, display, checkpoint, parent
        )
        found = TrainingRecord(
            data_hash=self.data_hash,
            parameters=network.count_parameters(),
            device=self.device(name),
            tokens=history.tokens,
            seconds=round(history.seconds, 2),
            estimated_seconds=history.estimated_seconds,
            run=run,
            left_to_auto=self.left_to_auto(name),
            unit=history.unit,
            step_tokens=self.batches(name).step_targets,
            fit=history.fit,
            curve=history.curve,
            key=checkpoint.path.stem,
        )
        if self.group.is_main:
            save_model(
                TrainedModel(network, self.store.vocabulary, self.task.name, ancestry), model
            )
            write_json(record, found.model_dump())
        return history

    def check_agreement(self, name: str) -> None:
        if len(set(self.group.gather((self.run(name).model_dump_json(), self.data_hash)))) > 1:
            raise NextwordError("the machines have different params or tokens: pull on each")


def run_key(run: Run, data_hash: str, group: ProcessGroup) -> str:
    """A hash of all that decides the weights."""
    setup = f"{torch.__version__} {np.__version__} {group.device.type} {group.size}"
    return digest(run.model_dump_json(), data_hash, setup, describe_code("train"))[:20]
