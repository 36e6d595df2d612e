"""Refusing a model that cannot fit, before any time is spent on it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import torch

from nextword.project.errors import NextwordError
from nextword.project.params import Run
from nextword.tasks.task import Task
from nextword.tokens.store import Store

BYTES_PER_PARAMETER = 24  # the weight, its gradient and a temporary, AdamW's two, the best so far
BYTES_PER_ACTIVATION = 48  # one unit at one step: its gates and their gradients
CURE = "lower model.units, model.layers, model.embedding, vocab.max_word or train.batch_tokens"


def memory_needed(task: Task, store: Store, run: Run) -> int:
    """In bytes, for one process."""
    with torch.device("meta"):  # its shapes, with no memory behind them
        parameters = task.network(run, store.vocabulary).count_parameters()
    tokens = min(run.batch_tokens, store.train.size)
    activations = tokens * (run.units * run.layers + 2 * run.embedding)
    return parameters * BYTES_PER_PARAMETER + activations * BYTES_PER_ACTIVATION


def check_memory(needed: int, run: Run, device: torch.device) -> None:
    if device.type == "cuda":
        available = torch.cuda.get_device_properties(device).total_memory
    else:
        available, needed = main_memory(), needed * run.processes
    if needed > available:
        raise NextwordError(
            f"this model needs about {needed / 1e9:,.1f} GB, and the "
            f"{device.type} has {available / 1e9:,.1f} GB: {CURE}"
        )


@contextmanager
def explaining_full_gpu() -> Iterator[None]:
    """The estimate cannot know what else is using the GPU."""
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise NextwordError(f"the GPU ran out of memory: {CURE}") from error


def main_memory() -> int:
    total: int = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # a container's limit, if there is one
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total
