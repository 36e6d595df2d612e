"""The training loop, for every task, cell, device and number of processes."""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import torch

from nextword.model.devices import mixed_precision, set_up_for_training, training_dtype
from nextword.model.encoder import Encoder
from nextword.model.folder import TrainedModel
from nextword.model.inheritance import inherit
from nextword.project.params import Run
from nextword.tasks.task import Task
from nextword.tokens.store import Store
from nextword.training.capacity import check_memory, memory_needed
from nextword.training.checkpoint import Checkpoint
from nextword.training.history import History
from nextword.training.monitor import Monitor
from nextword.training.optimizer import Optimizer, schedule
from nextword.training.process_group import ProcessGroup
from nextword.training.progress import Display


def train(
    task: Task,
    store: Store[Any],
    run: Run,
    group: ProcessGroup,
    display: Display,
    checkpoint: Checkpoint | None = None,
    parent: TrainedModel | None = None,
) -> tuple[Encoder, History]:
    """Return the network as it was after its best epoch."""
    network, batches = _new_network(task, store, run, group.device), task.batches(store, run)
    dtype = training_dtype(group.device, run.mixed_precision)
    optimizer = Optimizer(network, run, dtype)
    history = History(
        run=run,
        epoch_tokens=batches.epoch_targets,
        uniform_loss=batches.uniform_loss,
        unit=batches.unit,
        tokens_a_unit=batches.targets_a_unit,
    )
    monitor = Monitor(history, network, optimizer, group, display, checkpoint)
    state, history = monitor.resume(), monitor.history
    if not history.step:
        if parent:
            inherit(network, store.vocabulary, parent)
        else:
            task.initialize(network, store)
        monitor.end_start()
    loss_of = group.replicate(task.loss(network, store, run))

    while not history.finished:
        network.train()
        epoch = batches.shuffled(np.random.default_rng([run.seed, history.epoch]))
        for examples in islice(epoch, history.step_in_epoch, None):
            if history.step_in_epoch and history.done >= 1:
                break
            random = _seed_step(run.seed, history.step, group)
            network.set_dropout(history.dropout)
            with mixed_precision(group.device, dtype):
                loss, state = loss_of(examples.share(group.rank, group.size), state, random)
            # A fixed divisor gives every target the same weight, however full its batch.
            loss_per_target = loss * group.size / batches.step_targets
            gradient_norm = optimizer.step(loss_per_target, schedule(history.step, history.done))
            monitor.end_step(loss, gradient_norm, examples.size, state)
        share = task.validate(network.eval(), store, group.rank, group.size)
        monitor.end_epoch(task.metric(store.vocabulary), share)

    network.load_state_dict(monitor.best_weights)
    network.eval().fold_affixes()
    seen = task.validate(network, replace(store, valid=store.train), group.rank, group.size)
    train_loss, targets = group.sum(seen.get("loss", 0), seen.get("targets", 0))
    history.end_run(train_loss / targets)
    task.finish(network, store)
    return network, history


def _new_network(task: Task, store: Store[Any], run: Run, device: torch.device) -> Encoder:
    check_memory(memory_needed(task, store, run), run, device)
    set_up_for_training(device)
    torch.manual_seed(run.seed)
    return task.network(run, store.vocabulary).to(device)


def _seed_step(seed: int, step: int, group: ProcessGroup) -> np.random.Generator:
    """A step's randomness follows from its number, so a resumed run draws what it would have."""
    random = np.random.default_rng([seed, step, group.rank, 1])
    # Of this device alone: torch.manual_seed visits every kind, which is slow for each step.
    reseed = (
        torch.cuda.manual_seed
        if group.device.type == "cuda"
        else torch.default_generator.manual_seed
    )
    reseed(int(random.integers(2**63)))
    return random
