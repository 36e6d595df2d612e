"""Where a model runs, and in what precision."""

import re
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

import torch

from nextword.model.gpus import UnusableGpuError, check_gpu, count_gpus
from nextword.project.errors import NextwordError
from nextword.project.params import Device

USE_THE_CPU = "set train.device, or --device, to cpu"
_FLAGS_LOCK = threading.RLock()  # torch's flags belong to the process, not to a thread


def choose_device(wanted: str | torch.device, local_rank: int | None = None) -> torch.device:
    """The device that was asked for, or an error. This changes none of torch's settings.

    A training process takes the GPU of its `local_rank`; otherwise `cuda` is the current GPU.
    """
    named = re.fullmatch(r"auto|cpu(?::0)?|cuda(?::([0-9]+))?", str(wanted))
    if not named:
        raise NextwordError(f"the device is {wanted}, but should be cpu, cuda, cuda:N or auto")
    if named[0].startswith("cpu"):
        return torch.device("cpu")
    try:
        return _gpu(named[0], int(named[1]) if named[1] else local_rank)
    except UnusableGpuError as error:
        raise NextwordError(f"{error}. To do without it, {USE_THE_CPU}") from error


def device_after_training(trained_on: Device) -> torch.device:
    """What this machine has. Changing train.device to suit it would retrain the model."""
    try:
        return torch.device("cpu") if trained_on == "cpu" else _gpu("auto", None)
    except UnusableGpuError as error:
        print(f"using the CPU, as {error}", file=sys.stderr)
        return torch.device("cpu")


def _gpu(wanted: str, index: int | None) -> torch.device:
    """For `auto`, the CPU if there is no GPU at all."""
    count = count_gpus()
    if wanted == "auto" and not count:
        return torch.device("cpu")
    if index is None:
        index = torch.cuda.current_device() if torch.cuda.is_initialized() else 0
    if index >= count:
        fewer = "choose a lower number" if ":" in wanted else "lower train.processes"
        raise NextwordError(
            f"the device is {wanted}, but torch {torch.__version__} finds {count} GPUs "
            f"and {index + 1} or more are needed: {fewer if count else USE_THE_CPU}"
        )
    check_gpu(index)
    return torch.device("cuda", index)


def set_up_for_training(device: torch.device) -> None:
    """Settings of the whole process, so only for one that is nextword's own."""
    if device.type == "cuda":
        torch.cuda.set_device(device)
        torch.backends.cudnn.deterministic = True
        torch.backends.cudnn.allow_tf32 = False  # float32 is to mean float32


def exact_float32(device: torch.device) -> AbstractContextManager[None]:
    """Within the block, a GPU does not round float32 to TF32, as cuDNN does by default."""
    return _without_tf32() if device.type == "cuda" else nullcontext()


@contextmanager
def _without_tf32() -> Iterator[None]:
    backends: Any = torch.backends
    with _FLAGS_LOCK, ExitStack() as restore:
        # The first is the default of the others, which are touched only if they overrule it.
        for flags in (backends.cudnn, backends.cudnn.rnn, backends.cuda.matmul):
            if flags.fp32_precision != "ieee":
                restore.callback(setattr, flags, "fp32_precision", flags.fp32_precision)
                flags.fp32_precision = "ieee"
        yield


def training_dtype(device: torch.device, mixed: bool = True) -> torch.dtype:
    """The type of training's matrix products. Weights and evaluation are always float32."""
    if not mixed:
        return torch.float32
    if device.type == "cuda":
        return torch.float16  # the half type that cuDNN's recurrences take on every GPU
    # oneDNN also claims bf16 on processors where it only emulates it, slowly.
    native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    allowed = getattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: True)  # private
    usable = torch.backends.mkldnn.is_available() and allowed()
    return torch.bfloat16 if native and usable else torch.float32


def mixed_precision(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    return torch.autocast(device.type, dtype, enabled=dtype != torch.float32)


def rows_per_chunk(output_weight: torch.Tensor) -> int:
    """How many targets' logits to hold at once: what suits a CPU's cache, or keeps a GPU busy."""
    logits = 1 << 19 if output_weight.is_cpu else 1 << 27
    return max(256, logits // len(output_weight) // 256 * 256)
