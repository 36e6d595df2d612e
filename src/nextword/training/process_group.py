"""The processes that train one model. Usually there is one; torchrun starts more."""

import logging
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, distributed, nn

from nextword.model.devices import choose_device, set_up_for_training
from nextword.project.errors import NextwordError
from nextword.project.params import Device, Entry


@dataclass(frozen=True)
class ProcessGroup:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def is_main(self) -> bool:
        """The main process alone prints, writes files and reads the clock."""
        return self.rank == 0

    def replicate(self, module: nn.Module) -> nn.Module:
        """Make backward passes average their gradients over the group."""
        if self.size == 1:
            return module
        # The argument has a new name, which the torch that older GPUs need does not know.
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            return nn.parallel.DistributedDataParallel(module, broadcast_buffers=False)

    def sum(self, *values: Tensor | float) -> list[float]:
        total = torch.tensor([float(value) for value in values], dtype=torch.float64)
        if self.size > 1:
            distributed.all_reduce(total)
        return total.tolist()

    def gather(self, value: Any) -> list[Any]:
        """Every process's value, by rank."""
        values = [value] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, value)
        return values


@contextmanager
def join_group(wanted: Device) -> Iterator[ProcessGroup]:
    device = choose_device(wanted, int(os.environ.get("LOCAL_RANK", 0)))
    if not distributed.is_torchelastic_launched():
        yield ProcessGroup(device)
        return
    set_up_for_training(device)  # NCCL works on the current GPU
    try:
        distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
        yield ProcessGroup(device, distributed.get_rank(), distributed.get_world_size())
    except RuntimeError as error:
        if isinstance(error, distributed.DistError) or re.search("(?i)gloo|nccl", str(error)):
            # NCCL gives its reason last, so all is kept but the C++ stack.
            reason = str(error).partition("Exception raised from")[0]
            raise NextwordError(f"the training processes cannot work together: {reason}") from error
        raise
    distributed.destroy_process_group()


def needs_launch(entry: Entry) -> bool:
    return entry.processes > 1 and not distributed.is_torchelastic_launched()


def launch(entry: Entry) -> None:
    """Run this same command again under torchrun, on this machine alone."""
    from torch.distributed import run as torchrun
    from torch.distributed.elastic.multiprocessing import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

    most = 2 * (os.cpu_count() or 1)
    if choose_device(entry.device, entry.processes - 1).type == "cpu" and entry.processes > most:
        raise NextwordError(
            f"train.processes is {entry.processes}, but at most {most} suit this CPU"
        )
    os.environ.setdefault(
        "OMP_NUM_THREADS", str(max(1, torch.get_num_threads() // entry.processes))
    )
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    logging.disable(logging.ERROR)  # a process that fails says why itself
    place = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    try:
        torchrun.run(
            torchrun.parse_args([*place, f"--nproc-per-node={entry.processes}", *sys.argv])
        )
    except ChildFailedError as error:
        raise NextwordError("a training process failed; see above") from error
    except SignalException as error:
        raise KeyboardInterrupt from error
